"""The line search and the optimiser, against brute force and sacreBLEU."""

from fractions import Fraction
from itertools import combinations, pairwise, product

import numpy as np
import pytest
import sacrebleu

from sgcl.errors import UserError
from sgcl.mert import Lists, Options, read_lists, read_weights, rerank, tune
from sgcl.mert.judging import Judge
from sgcl.mert.search.line_search import Direction, along_each_axis, best_step, error_surface
from sgcl.mert.search.objective import objective
from sgcl.metrics.scorer import bleu_from_statistics

CORPUS_SCORE = {"bleu": sacrebleu.corpus_bleu, "chrf": sacrebleu.corpus_chrf, "ter": sacrebleu.corpus_ter}


def random_lists(rng, integers=False, sentences=5, most_candidates=6):
    """Candidates that garble their reference to different degrees, with three random features."""
    numbers, candidates, references = [], [], []
    for sentence in range(sentences):
        words = [f"w{number}" for number in rng.integers(50, size=rng.integers(4, 12))]
        references.append(" ".join(words))
        for _ in range(rng.integers(1, most_candidates + 1)):
            errors = rng.uniform(0, 0.6)
            candidates.append(" ".join(rng.choice(["x", ""]) if rng.random() < errors else word for word in words))
            numbers.append(sentence)
    shape = (len(candidates), 3)
    return Lists(numbers, candidates, rng.integers(-2, 3, shape) if integers else rng.normal(size=shape)), references


def pool_of(lists, references):
    return Judge(references, Options()).pool(lists)


def with_features(lists, features):
    return Lists(lists.sentences, lists.texts, features)


def bleu_under(pool, scores):
    winners = [max(range(first, end), key=scores.__getitem__) for first, end in pairwise(pool.lists.offsets)]
    return bleu_from_statistics(pool.statistics[winners].sum(axis=0))


def brute_force_surface(pool, intercepts, slopes):
    """Rerank between every two neighbouring crossings of any two lines, in exact arithmetic."""
    lines = [(Fraction(a), Fraction(b)) for a, b in zip(intercepts, slopes, strict=True)]
    crossings = {
        (one[0] - other[0]) / (other[1] - one[1])
        for first, end in pairwise(pool.lists.offsets)
        for one, other in combinations(lines[first:end], 2)
        if one[1] != other[1]
    }
    edges = sorted(crossings) or [0]
    steps = [edges[0] - 1, *((left + right) / 2 for left, right in pairwise(edges)), edges[-1] + 1]
    return {float(step): bleu_under(pool, [a + step * b for a, b in lines]) for step in steps}


@pytest.mark.parametrize("integers", [False, True], ids=["reals", "integers with ties"])
def test_the_line_search_equals_brute_force(integers):
    rng = np.random.default_rng(0)
    for _ in range(100):
        pool = pool_of(*random_lists(rng, integers))
        features = pool.lists.features
        intercepts = features @ rng.integers(-2, 3, 3)
        slopes = features @ rng.integers(-1, 2, 3) if integers else features @ rng.normal(size=3)
        expected = brute_force_surface(pool, intercepts, slopes)

        thresholds, bleus = error_surface(pool, intercepts, Direction(slopes, pool.lists.offsets))
        assert bleus[np.searchsorted(thresholds, list(expected))] == pytest.approx(list(expected.values()))
        step, bleu = best_step(thresholds, bleus)
        assert bleu == pytest.approx(max(expected.values()))
        assert bleu_under(pool, intercepts + step * slopes) == pytest.approx(bleu)


@pytest.mark.parametrize(
    "thresholds, bleus, step, bleu",
    [
        pytest.param([0.2, 0.6], [1, 2, 1], 0.4, 2, id="the middle"),
        pytest.param([-0.4, -0.2, 0.5, 0.7], [1, 2, 1, 2, 1], -0.3, 2, id="the nearest of equals"),
        pytest.param([0.25], [1, 2], 0.75, 2, id="unbounded above"),
        pytest.param([-0.25], [2, 1], -0.75, 2, id="unbounded below"),
        pytest.param([0.25, 5000], [1, 2, 1], 0.75, 2, id="huge"),
        pytest.param([0.3, 0.1 + 0.2], [1, 9, 2], 0.8, 2, id="thresholds apart by rounding"),
        pytest.param([1e16], [1, 9], 0, 1, id="slopes apart by rounding"),
        pytest.param([], [1], 0, 1, id="flat"),
    ],
)
def test_where_the_step_lands(thresholds, bleus, step, bleu):
    assert best_step(np.array(thresholds), np.array(bleus)) == pytest.approx((step, bleu))


@pytest.mark.parametrize("metric", CORPUS_SCORE)
def test_the_objective_equals_sacrebleu_even_without_matches(metric):
    lists, references = random_lists(np.random.default_rng(0), sentences=40, most_candidates=1)
    for text, reference in [
        *zip(lists.texts, references, strict=True),
        *((t, "a b c") for t in ("", "x x x x", "a b c")),
    ]:
        judge = Judge([reference], Options(metric=metric))
        pool = judge.pool(Lists([0], [text], [[0]]))
        expected = CORPUS_SCORE[metric]([text], [[reference]]).score
        assert judge.reported(objective(pool.formula, pool.statistics[0])) == pytest.approx(expected)


def test_the_first_of_tied_candidates_wins():
    features = [[0, 1], [2, 0], [1, 1], [5, 5], [-3, 0], [-1, 0], [-1, 0]]
    assert rerank(Lists([0, 0, 0, 1, 2, 2, 2], "abcdefg", features), [1, 1]) == ["b", "d", "f"]


@pytest.mark.parametrize(
    "sentences, features, weights, complaint",
    [
        ([0, 0], [[1], [np.nan]], [1], "must be finite"),
        ([1, 1], [[1], [2]], [1], "each needs a candidate"),
        ([0, 0, 0], [[1], [2]], [1], "each candidate needs"),
        ([0, 0], [[1], [2]], [1, 1], "1 finite weights"),
        ([0, 0], [[1], [2]], [np.inf], "1 finite weights"),
    ],
)
def test_malformed_lists_are_refused(sentences, features, weights, complaint):
    with pytest.raises(UserError, match=complaint):
        rerank(Lists(sentences, ["a", "b"], features), weights)


@pytest.mark.parametrize("metric", CORPUS_SCORE)
@pytest.mark.parametrize("integers", [False, True], ids=["reals", "integers with ties"])
def test_tuning_never_loses_and_sacrebleu_agrees_on_the_reranked_lists(integers, metric):
    rng, better = np.random.default_rng(0), min if metric == "ter" else max
    for seed in range(15):
        lists, references = random_lists(rng, integers)
        start = np.eye(3)[seed % 3]
        tuned = tune(
            lists, references, start, Options(metric=metric, seed=seed, restarts=2, random_directions=seed % 2)
        )
        before, after = (CORPUS_SCORE[metric](rerank(lists, one), [references]).score for one in (start, tuned.weights))
        assert (tuned.score_before, tuned.score_after) == pytest.approx((before, after))
        assert tuned.score_after == better(tuned.score_before, *tuned.score_by_start)
        assert tuned.bleu_after == sacrebleu.corpus_bleu(rerank(lists, tuned.weights), [references]).score
        assert np.abs(tuned.weights).sum() == pytest.approx(1)


def test_tuning_ends_where_no_axis_gains():
    rng = np.random.default_rng(0)
    for _ in range(10):
        lists, references = random_lists(rng, sentences=8)
        tuned = tune(lists, references, options=Options(restarts=0))
        for slopes in lists.features.T:
            surface = brute_force_surface(pool_of(lists, references), lists.features @ tuned.weights, slopes)
            assert max(surface.values()) == pytest.approx(tuned.bleu_after)


def test_the_seed_decides_the_result_and_the_threads_do_not():
    lists, references = random_lists(np.random.default_rng(0), sentences=60)
    first, again, other = (
        tune(lists, references, options=Options(seed=seed, threads=threads, random_directions=2, refinements=12))
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    )
    assert first.weights.tolist() == again.weights.tolist()
    assert first.score_by_start == again.score_by_start != other.score_by_start
    assert len(first.score_by_start) == 21


def test_scale_and_constant_features_change_nothing():
    lists, references = random_lists(np.random.default_rng(0), sentences=60)
    almost_constant = np.resize([0.3, 0.1 + 0.2], len(lists.texts))
    plain = np.column_stack([lists.features, np.zeros((len(lists.texts), 2))])
    scaled = np.column_stack([lists.features * [1e5, 1, 1e-5] - [20, 0.5, 0], lists.sentences, almost_constant])
    expected, tuned = (tune(with_features(lists, features), references, np.eye(5)[0]) for features in (plain, scaled))
    assert tuned.bleu_after > tuned.bleu_before
    assert tuned.score_by_start == expected.score_by_start
    assert tuned.weights[3:].tolist() == [0, 0]


@pytest.mark.parametrize("random_directions", [0, 3])
def test_fixed_weights_stay_and_bounded_ones_stay_inside(random_directions):
    rng = np.random.default_rng(0)
    for _ in range(10):
        lists, references = random_lists(rng, sentences=20)
        options = Options(fixed={"1": 2.5}, bounds={"2": (-0.5, 0.25)}, random_directions=random_directions)
        tuned = tune(lists, references, [2.5, 0, 0], options)
        assert tuned.weights[0] == 2.5 and -0.5 <= tuned.weights[1] <= 0.25
        assert tuned.bleu_after > tuned.bleu_before


def test_given_scores_are_maximised_in_the_order_of_the_input():
    lists = Lists([1, 0, 1, 0], ["c", "a", "d", "b"], [[1, 0], [1, 0], [0, 1], [0, 1]])
    tuned = tune(lists, None, [1, 0], scores=[0.1, 0.5, 0.9, 0.4])
    assert rerank(lists, tuned.weights) == ["b", "d"] and tuned.bleu_after is None
    assert (tuned.score_before, tuned.score_after) == pytest.approx((0.3, 0.65))


@pytest.mark.parametrize("sentences", [[0, 0], [0, 1]], ids=["identical candidates", "one candidate each"])
def test_with_nothing_to_choose_the_start_stays(sentences):
    lists = Lists(sentences, ["a b c d x", "a b c d e"], [[-20, 5], [-20, 5]])
    tuned = tune(lists, ["a b c d e"] * lists.sentence_count, [3, -1])
    assert tuned.weights.tolist() == [0.75, -0.25]
    assert tuned.bleu_after == tuned.bleu_before < 100


def test_an_unbounded_interval_does_not_collapse_the_weights(caplog):
    lists = Lists([0, 0], ["a b c x e", "a b c d e"], [[5, -20], [6, -21]], ["Words0", "Model0"])
    tuned = tune(lists, ["a b c d e"], [0, 1])
    assert tuned.bleu_after == pytest.approx(100) and np.abs(tuned.weights).min() > 0.25
    assert not caplog.text
    tune(lists, ["a b c d e"], [1, 0.001])
    assert "collapsed onto the feature 'Words0'" in caplog.text


def test_the_surface_and_the_oracle_are_what_reranking_gives():
    lists, references = random_lists(np.random.default_rng(0), sentences=4, most_candidates=4)
    pool, weights = pool_of(lists, references), np.array([0.5, -0.3, 0.2])
    for name, weight, bleu in along_each_axis(pool, weights):
        moved = np.where(np.array(lists.names) == name, weight, weights)
        assert bleu == pytest.approx(bleu_under(pool, lists.features @ moved))
    choices = product(*(range(first, end) for first, end in pairwise(lists.offsets)))
    best = max(bleu_from_statistics(pool.statistics[list(rows)].sum(axis=0)) for rows in choices)
    assert pool.oracle(lists.winners(weights)) == pytest.approx(best)


@pytest.mark.parametrize(
    ("name", "lists", "references", "before", "theirs"),
    [
        ("moses-regression", "nbest.1.gz", "reference", 20.40, 30.43),
        ("zmert", "cand_database.txt", "ref.*", 44.29, 51.15),
    ],
)
def test_tuning_matches_moses_and_zmert(shared_data, name, lists, references, before, theirs):
    folder = shared_data / "mert" / name
    lists = read_lists(folder / lists)
    streams = [path.read_text(encoding="utf-8").splitlines() for path in folder.glob(references)]
    start = [0.1, 0.2, -0.1] if name == "zmert" else read_weights(folder / "INIT", lists.labels)
    by_sentence = list(zip(*streams, strict=True))
    runs = [tune(lists, by_sentence, start, Options(tokenize="none", seed=seed, folds=0)) for seed in range(1, 9)]
    assert runs[0].bleu_before == pytest.approx(before, abs=0.005)
    assert min(run.bleu_after for run in runs) >= theirs - 0.005
