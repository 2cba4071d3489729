"""When tuned weights are kept, and how lines of several sentences are tuned on."""

import numpy as np
import pytest
import sacrebleu

from sgcl.mert import Lists, Options, rerank
from sgcl.mert.judging import Judge
from sgcl.mert.kbest.sentence_lists import SentenceLists
from sgcl.mert.verdict import tune_against
from sgcl.results.tunings import read_outcome
from sgcl.runtime.atomic import write_json
from tests.unit.test_mert import random_lists
from tests.unit.test_mert_steadiness import telling_lists


def verdict_on(lists, references, baseline=None, **options):
    start = np.eye(len(lists.labels))[0]
    found = SentenceLists(lists, np.arange(lists.sentence_count))
    return tune_against(baseline or rerank(lists, start), found, references, start, Options(restarts=2, **options))


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
def test_a_feature_that_knows_something_wins_and_its_gain_is_foretold(metric):
    score = {"bleu": sacrebleu.corpus_bleu, "chrf": sacrebleu.corpus_chrf}[metric]
    verdict, (lists, references) = verdict_on(*telling_lists(0, 300), metric=metric), telling_lists(1, 1000)
    before, after = (score(rerank(lists, weights), [references]).score for weights in ([1, 0, 0], verdict.weights))
    assert verdict.is_better and 0 < verdict.gains[metric].low < after - before < verdict.gains[metric].high


def test_features_that_are_noise_are_seldom_kept():
    kept = 0
    for seed in range(12):
        lists, references = random_lists(rng := np.random.default_rng(seed), sentences=60)
        noise = Lists(lists.sentences, lists.texts, rng.normal(size=(len(lists.texts), 10)))
        kept += verdict_on(noise, references).is_better
    assert kept <= 2


def test_a_baseline_that_the_lists_cannot_reach_stays():
    lists, references = telling_lists(0, 100)
    verdict = verdict_on(lists, references, baseline=references)
    assert not verdict.is_better and verdict.gains["bleu"].high < 0


def test_a_single_sentence_shows_no_gain():
    assert not verdict_on(Lists([0, 0], ["x", "a b c d"], [[1, 0], [0, 1]]), ["a b c d"]).is_better


def test_bleu_is_not_won_at_the_cost_of_chrf():
    """One candidate has the reference's short words, and the other its long ones, each with a wrong letter."""
    rng, texts, references = np.random.default_rng(0), [], []
    for _ in range(60):
        words = ["".join(rng.choice(list("abcdefgh"), 12)) for _ in range(4)]
        references.append(" ".join([*words, "m + k +"]))
        texts += [" ".join([*(word + "x" for word in words), "m + x x"]), "m + k + m + k +"]
    lists = Lists(np.arange(120) // 2, texts, np.tile(np.eye(2), (60, 1)))
    honest, gamed = (sacrebleu.corpus_bleu(texts[first::2], [references]).score for first in (0, 1))
    assert gamed > honest + 10
    verdict = verdict_on(lists, references)
    assert not verdict.is_better and rerank(lists, verdict.weights) == texts[::2]


def test_the_sentences_of_a_line_add_up_to_it():
    references = ["a b c d . e f g h .", "i j k l"]
    texts = ["a x c d . e f x h .", "a b c d . e f x h .", "a x c d . e f x h .", "a x c d . e f g h y .", "i j k l"]
    found = SentenceLists(Lists([0, 0, 1, 1, 2], texts, [[1], [2], [10], [20], [5]]), np.array([0, 0, 1]))
    judge = Judge(references, Options())
    expected = judge.statistics(np.arange(2), ["a b c d . e f g h y .", "i j k l"])
    assert found.summed(found.statistics(judge)[[1, 3, 4]]).tolist() == expected.tolist()
    assert found.by_line().features.ravel().tolist() == [11, 12, 11, 21, 5]
    assert rerank(found.by_line(), [-1]) == [texts[0], texts[4]]


def test_an_earlier_tuning_steers_its_only_search_by_its_weights(tmp_path):
    stored = {"format": 1, "weights": {"A0": 1}, "best_single_system": "a", "falls_back": False}
    write_json(tmp_path / "weights.json", stored | {"bleu_before": 1, "bleu_after": 2})
    outcome = read_outcome(tmp_path / "weights.json")
    assert outcome.searches.model_dump() == {"beam": 0, "steering": [{"A0": 1}], "samples": 0}
    assert outcome.in_words() == "Validation BLEU goes from 1.00 to 2.00."
