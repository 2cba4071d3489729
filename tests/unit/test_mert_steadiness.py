"""Refinements, bags and cross-validation."""

import logging

import numpy as np
import pytest
import sacrebleu
from numba import njit

from sgcl.mert import Lists, Options, rerank, tune, tune_with_decoder
from sgcl.mert.search import optimiser
from sgcl.mert.search.line_search import Direction, error_surface
from sgcl.mert.search.optimiser import compile_search
from sgcl.mert.tuning import held_out_winners
from tests.unit.test_mert import pool_of, random_lists


def telling_lists(seed, sentences, noise=0):
    """The second feature tells good candidates, if dimly. All others are noise."""
    rng = np.random.default_rng(seed)
    lists, references = random_lists(rng, sentences=sentences, most_candidates=10)
    lists.features[:, 1] += [0.3 * (len(text.split()) - 2 * text.count("x")) for text in lists.texts]
    if noise:
        lists = Lists(
            lists.sentences, lists.texts, np.hstack([lists.features, rng.normal(size=(len(lists.texts), noise))])
        )
    return lists, references


def bleu_of(lists, references, weights):
    return sacrebleu.corpus_bleu(rerank(lists, weights), [references]).score


def test_without_refinements_the_weights_are_those_of_the_first_release():
    tuned = tune(*telling_lists(0, 40), options=Options(refinements=0))
    assert tuned.weights == pytest.approx([0.3008939895, 0.6821507707, 0.0169552398], abs=1e-9)


def test_refinements_never_lose_and_mostly_gain():
    gains = []
    for seed in range(6):
        given = telling_lists(seed, 40, noise=4)
        plain, refined = (tune(*given, options=Options(restarts=4, refinements=n, folds=0)) for n in (0, None))
        gains.append(refined.bleu_after - plain.bleu_after)
    assert min(gains) >= 0 and np.median(gains) > 0


def test_on_long_lists_restarts_on_samples_reach_what_restarts_on_all_sentences_do(monkeypatch):
    given, limits = telling_lists(0, 600, noise=3), {"fixed": {"1": 0.1}, "folds": 0}
    whole = tune(*given, options=Options(refinements=0, **limits))
    monkeypatch.setattr(optimiser, "_SAMPLED_CANDIDATES", 100)
    first, again = (tune(*given, options=Options(threads=threads, **limits)) for threads in (1, 3))
    assert first.weights.tolist() == again.weights.tolist() != whole.weights.tolist() and first.weights[0] == 0.1
    assert first.bleu_after == bleu_of(*given, first.weights) == pytest.approx(whole.bleu_after, abs=0.3)


def test_counting_a_sentence_twice_is_like_listing_it_twice():
    lists, references = telling_lists(0, 12)
    counts = np.array([2, 0, 1, 3, 0, 0, 1, 1, 2, 0, 1, 0])
    drawn = np.repeat(np.arange(12), counts)
    rows = np.concatenate([np.flatnonzero(lists.sentences == sentence) for sentence in drawn])
    sentences = np.repeat(np.arange(len(drawn)), np.diff(lists.offsets)[drawn])
    copies = Lists(sentences, [lists.texts[row] for row in rows], lists.features[rows])
    pools = pool_of(lists, references)._replace(counts=counts * 1.0), pool_of(copies, [references[n] for n in drawn])
    found = []
    for pool in pools:
        scores, slopes = pool.lists.features.T[:2]
        thresholds, bleus = error_surface(pool, scores, Direction(slopes, pool.lists.offsets))
        found.append([pool.quality(scores), *bleus[np.searchsorted(thresholds, np.linspace(-5, 5, 99))]])
    assert found[0] == pytest.approx(found[1]) and len(set(found[0])) > 5


def test_bags_do_better_on_unseen_sentences_and_vary_less():
    unseen = telling_lists(99, 600, noise=8)
    scores = {0: [], 10: []}
    for seed in range(8):
        given = telling_lists(seed, 30, noise=8)
        for bags, found in scores.items():
            tuned = tune(*given, options=Options(bags=bags, restarts=4, folds=0))
            assert tuned.bleu_after == bleu_of(*given, tuned.weights) == pytest.approx(tuned.score_after)
            found.append(bleu_of(*unseen, tuned.weights))
    assert np.mean(scores[10]) > np.mean(scores[0]) and np.std(scores[10]) < np.std(scores[0])


def test_bags_keep_every_bound_at_any_number_of_threads():
    given = telling_lists(0, 30)
    limits = {"fixed": {"1": 0.1}, "bounds": {"2": (0.3, 0.7)}, "bags": 6}
    first, again = (tune(*given, options=Options(threads=threads, **limits)) for threads in (1, 3))
    assert first.weights[0] == 0.1 and 0.3 <= first.weights[1] <= 0.7 and len(first.score_by_start) == 6
    assert first.weights.tolist() == again.weights.tolist() and first.bleu_cross_validated == again.bleu_cross_validated


def test_each_sentence_is_reranked_by_weights_that_have_not_seen_it():
    lists, references = telling_lists(0, 11)
    seen = []

    def tune_on(counts):
        seen.append(counts)
        return np.eye(3)[len(seen) - 1]

    winners = held_out_winners(pool_of(lists, references), tune_on, Options(folds=3))
    assert np.sum(seen, axis=0).tolist() == [2] * 11
    for sentence, fold in enumerate(np.argmin(seen, axis=0)):
        assert winners[sentence] == lists.winners(np.eye(3)[fold])[sentence]


@pytest.mark.parametrize("bags", [0, 4])
@pytest.mark.parametrize("looped", [False, True], ids=["on lists", "around a decoder"])
def test_cross_validation_sees_through_features_that_are_noise(bags, looped):
    rng, options, gains = np.random.default_rng(0), Options(restarts=0, bags=bags), []
    for _ in range(6):
        lists, references = random_lists(rng, sentences=50, most_candidates=10)
        lists = Lists(lists.sentences, lists.texts, rng.normal(size=(len(lists.texts), 20)))
        pool = pool_of(lists, references)
        chance = np.mean([pool.quality(scores) for scores in rng.normal(size=(50, len(lists.texts)))])
        if looped:
            result = tune_with_decoder(
                lambda *_, found=lists: found, references, np.ones(20), options, rescoring=["20"]
            )
        else:
            result = tune(lists, references, options=options)
        assert result.bleu_cross_validated == pytest.approx(result.score_cross_validated)
        gains.append(
            [(result.best.bleu if looped else result.bleu_after) - chance, result.bleu_cross_validated - chance]
        )
    tuned, cross_validated = np.mean(gains, axis=0)
    assert abs(cross_validated) < tuned / 3


@pytest.mark.parametrize(("sentences", "folds"), [(1, 5), (10, 0)])
def test_without_two_folds_there_is_no_estimate(sentences, folds):
    assert tune(*telling_lists(0, sentences), options=Options(folds=folds)).bleu_cross_validated is None


def test_compiling_is_named_once_and_only_when_it_happens(caplog, monkeypatch):
    compile_search()
    with caplog.at_level(logging.INFO):
        compile_search.__wrapped__()
        assert not caplog.records
        # Functions that numba has not seen stand in for the line search without its cache.
        monkeypatch.setattr(optimiser, "error_surface", lambda *_: (njit(lambda: 1)(), njit(lambda: 2)()))
        compile_search.__wrapped__()
    assert caplog.text.count("compiling the line search") == 1
