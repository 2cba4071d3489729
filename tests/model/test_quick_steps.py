"""What makes the steps of `auto` cheap and its start quick. Packed gradients are compared with fairseq elsewhere."""

import json
from itertools import chain
from pathlib import Path

import pytest

from tests.model.tiny_corpus import PAIRS, write_tiny_corpus


@pytest.fixture(scope="module")
def answers(tmp_path_factory, model_python):
    corpus = write_tiny_corpus(tmp_path_factory.mktemp("corpus"))
    output = model_python(Path(__file__).parent / "scripts/check_quick_steps.py", corpus / "binarized")
    return json.loads(output.splitlines()[-1])


def test_joined_pairs_stay_aligned_and_each_is_there_once(answers):
    assert sorted(answers["order"]) == list(range(PAIRS)) and len(answers["joined"]) < 0.85 * PAIRS
    waiting = iter(answers["order"])
    for joined in answers["joined"]:
        source, target = [], []
        while len(source) < len(joined["source"]) - 1:
            more_source, more_target = answers["pairs"][next(waiting)]
            source, target = source + more_source.split(), target + more_target.split()
        assert joined == {
            "source": [*source, "</s>"],
            "previous": ["</s>", *target],
            "target": [*target, "</s>"],
            "positions": list(range(len(target) + 1)),
        }
    assert not list(waiting)


def test_mixed_batches_hold_each_pair_once_and_are_about_full(answers):
    assert sorted(chain(*answers["batches"])) == list(range(5000))
    assert 1700 < min(answers["batch_tokens"]) < max(answers["batch_tokens"]) < 2100


def test_sampled_words_estimate_the_whole_softmax(answers):
    sampled = answers["sampled"]
    assert sampled["estimates"] == pytest.approx(sampled["exact"], rel=2e-3)
    assert sampled["words"] == 456 and sampled["of_a_small_vocabulary"] is None


def test_the_first_heads_begin_by_looking_at_their_neighbours(answers):
    assert answers["offsets_seen"] == [-1, 1]


def test_a_subword_learns_from_those_that_share_its_ngrams_and_from_no_others(answers):
    moves = answers["moves"]
    own = moves.pop(answers["learner"])["move"]
    related = [one["move"] for one in moves if one["is_related"]]
    assert related and all(own < move < 0 for move in related)
    assert {one["move"] for one in moves if not one["is_related"]} == {0}
