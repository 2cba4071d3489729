import gzip
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
import sacrebleu

from sgcl.mert import Pool, best_candidates, optimise
from sgcl.mert.line_search import Direction, best_step, error_surface
from sgcl.mert.objective import bleu_of_each
from sgcl.metrics.scorer import Scorer, bleu_from_statistics

SCORER = Scorer("en")


def random_lists(rng, sentences, most_candidates):
    """Candidates that garble their reference to different degrees, a reference for each, and offsets."""
    candidates, references, offsets = [], [], [0]
    for _ in range(sentences):
        words = [f"w{number}" for number in rng.integers(50, size=rng.integers(4, 12))]
        for _ in range(rng.integers(1, most_candidates + 1)):
            errors = rng.uniform(0, 0.6)
            garbled = [rng.choice(["x", ""]) if rng.random() < errors else word for word in words]
            candidates.append(" ".join(garbled))
            references.append((" ".join(words),))
        offsets.append(len(candidates))
    return candidates, references, offsets


def random_pool(rng, integers, sentences=5, most_candidates=6):
    candidates, references, offsets = random_lists(rng, sentences, most_candidates)
    shape = (len(candidates), 3)
    features = rng.integers(-2, 3, shape) if integers else rng.normal(size=shape)
    return Pool(features, SCORER.statistics(candidates, references), offsets)


def bleu_under(pool, scores):
    winners = [max(range(first, end), key=scores.__getitem__) for first, end in pairwise(pool.offsets)]
    return bleu_from_statistics(pool.statistics[winners].sum(axis=0))


def brute_force_surface(pool, intercepts, slopes):
    """Rerank between every two neighbouring crossings of any two lines, in exact arithmetic."""
    lines = [(Fraction(a), Fraction(b)) for a, b in zip(intercepts, slopes, strict=True)]
    crossings = {
        (one[0] - other[0]) / (other[1] - one[1])
        for first, end in pairwise(pool.offsets)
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
        pool = random_pool(rng, integers)
        intercepts = pool.features @ rng.integers(-2, 3, 3)
        slopes = pool.features @ rng.integers(-1, 2, 3) if integers else pool.features @ rng.normal(size=3)
        expected = brute_force_surface(pool, intercepts, slopes)

        thresholds, bleus = error_surface(pool, intercepts, Direction(slopes, pool.offsets))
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


def test_the_objective_equals_sacrebleu_even_without_matches():
    candidates, references, _ = random_lists(np.random.default_rng(0), sentences=60, most_candidates=5)
    rows = SCORER.statistics([*candidates, "", "x x x x", "a b c"], [*references, *[("a b c",)] * 3])
    assert bleu_of_each(rows) == pytest.approx([bleu_from_statistics(row) for row in rows])


def test_the_first_of_tied_candidates_wins():
    features = np.array([[0, 1], [2, 0], [1, 1], [5, 5], [-3, 0], [-1, 0], [-1, 0]])
    assert best_candidates(features, [0, 3, 4, 7], [1, 1]).tolist() == [1, 3, 5]


@pytest.mark.parametrize(
    "features, offsets, weights, complaint",
    [
        ([[1], [np.nan]], [0, 2], [1], "finite features"),
        ([[1], [2]], [0, 0, 2], [1], "a candidate for every sentence"),
        ([[1], [2]], [0, 3], [1], "from 0 to 2"),
        ([[1], [2]], [0, 2], [1, 1], "1 finite weights"),
        ([[1], [2]], [0, 2], [np.inf], "1 finite weights"),
    ],
)
def test_malformed_lists_are_refused(features, offsets, weights, complaint):
    with pytest.raises(ValueError, match=complaint):
        best_candidates(features, offsets, weights)


def test_missing_statistics_and_zero_weights_are_refused():
    pool = random_pool(np.random.default_rng(0), integers=False)
    with pytest.raises(ValueError, match="row of statistics"):
        Pool(pool.features, pool.statistics[1:], pool.offsets)
    with pytest.raises(ValueError, match="starting weight"):
        optimise(pool, np.zeros(3), seed=1)


@pytest.mark.parametrize("integers", [False, True], ids=["reals", "integers with ties"])
def test_tuning_never_loses_and_reranking_reproduces_its_bleu(integers):
    rng = np.random.default_rng(0)
    for seed in range(30):
        pool = random_pool(rng, integers)
        start = np.eye(3)[seed % 3]
        tuned = optimise(pool, start, seed, restarts=2)
        winners = best_candidates(pool.features, pool.offsets, tuned.weights)
        assert tuned.bleu_before == bleu_under(pool, pool.features @ start)
        assert tuned.bleu_after == bleu_from_statistics(pool.statistics[winners].sum(axis=0))
        assert tuned.bleu_after == max(tuned.bleu_by_start) >= tuned.bleu_by_start[0] >= tuned.bleu_before
        assert np.abs(tuned.weights).sum() == pytest.approx(1)


def test_tuning_ends_where_no_axis_gains():
    rng = np.random.default_rng(0)
    for _ in range(10):
        pool = random_pool(rng, integers=False, sentences=8)
        tuned = optimise(pool, np.ones(3), seed=1, restarts=0)
        for slopes in pool.features.T:
            surface = brute_force_surface(pool, pool.features @ tuned.weights, slopes)
            assert max(surface.values()) == pytest.approx(tuned.bleu_after)


def test_the_seed_decides_the_result():
    pool = random_pool(np.random.default_rng(0), integers=False, sentences=60)
    first, again, other = (optimise(pool, np.ones(3), seed) for seed in (1, 1, 2))
    assert first.weights.tolist() == again.weights.tolist()
    assert first.bleu_by_start == again.bleu_by_start != other.bleu_by_start
    assert len(first.bleu_by_start) == 21


def test_scale_and_constant_features_change_nothing():
    pool = random_pool(np.random.default_rng(0), integers=False, sentences=60)
    source_lengths = np.repeat(np.arange(60), np.diff(pool.offsets))
    almost_constant = np.resize([0.3, 0.1 + 0.2], len(pool.features))
    plain = np.column_stack([pool.features, np.zeros((len(pool.features), 2))])
    scaled = np.column_stack([pool.features * [1e5, 1, 1e-5] - [20, 0.5, 0], source_lengths, almost_constant])
    expected, tuned = (
        optimise(Pool(features, pool.statistics, pool.offsets), np.eye(5)[0], seed=1) for features in (plain, scaled)
    )
    assert tuned.bleu_after > tuned.bleu_before
    assert tuned.bleu_by_start == expected.bleu_by_start
    assert tuned.weights[3:].tolist() == [0, 0]


@pytest.mark.parametrize("offsets", [[0, 2], [0, 1, 2]], ids=["identical candidates", "one candidate each"])
def test_with_nothing_to_choose_the_start_stays(offsets):
    statistics = SCORER.statistics(["a b c d x", "a b c d e"], [("a b c d e",)] * 2)
    tuned = optimise(Pool([[-20, 5], [-20, 5]], statistics, offsets), [3, -1], seed=1)
    assert tuned.weights.tolist() == [0.75, -0.25]
    assert tuned.bleu_after == tuned.bleu_before < 100


def test_an_unbounded_interval_does_not_collapse_the_weights():
    statistics = SCORER.statistics(["a b c x e", "a b c d e"], [("a b c d e",)] * 2)
    tuned = optimise(Pool([[5, -20], [6, -21]], statistics, [0, 2]), [0, 1], seed=1)
    assert tuned.bleu_after == pytest.approx(100)
    assert np.abs(tuned.weights).min() > 0.25


def test_sacrebleu_agrees_on_neural_looking_features():
    rng = np.random.default_rng(0)
    candidates, references, offsets = random_lists(rng, sentences=100, most_candidates=12)
    lengths = np.array([len(text.split()) + 1 for text in candidates])
    errors = np.array([text.count("x") for text in candidates])
    totals = -2 * lengths[:, None] - errors[:, None] + rng.normal(size=(len(candidates), 3))
    features = np.column_stack([totals, totals / lengths[:, None], lengths])
    tuned = optimise(Pool(features, SCORER.statistics(candidates, references), offsets), np.eye(7)[3], seed=1)
    winners = best_candidates(features, offsets, tuned.weights)
    bleu = sacrebleu.corpus_bleu([candidates[i] for i in winners], [[references[i][0] for i in winners]])
    assert tuned.bleu_after == bleu.score > tuned.bleu_before


def read_pool(lines, reference_files):
    """A Moses k-best list, with BLEU's statistics on whitespace tokens as Moses and Z-MERT take them."""
    streams = [path.read_text(encoding="utf-8").splitlines() for path in reference_files]
    bleu = sacrebleu.BLEU(tokenize="none", effective_order=True)
    sentences, features, statistics = [], [], []
    for line in lines:
        number, text, values, *_ = line.split("|||")
        score = bleu.sentence_score(text, [stream[int(number)] for stream in streams])
        sentences.append(int(number))
        features.append([float(value) for value in values.split() if not value.endswith("=")])
        statistics.append([score.sys_len, score.ref_len, *score.counts, *score.totals])
    return Pool(features, statistics, np.searchsorted(sentences, range(len(streams[0]) + 1)))


def test_tuning_matches_moses(shared_data):
    folder = shared_data / "mert" / "moses-regression"
    with gzip.open(folder / "nbest.1.gz", "rt", encoding="utf-8") as lines:
        pool = read_pool(lines, [folder / "reference"])
    runs = [optimise(pool, np.loadtxt(folder / "INIT")[0], seed) for seed in range(1, 6)]
    assert runs[0].bleu_before == pytest.approx(20.40, abs=0.005)
    assert np.median([run.bleu_after for run in runs]) >= 30.43 - 0.05


def test_tuning_matches_zmert(shared_data):
    folder = shared_data / "mert" / "zmert"
    with (folder / "cand_database.txt").open(encoding="utf-8") as lines:
        pool = read_pool(lines, sorted(folder.glob("ref.*")))
    runs = [optimise(pool, [0.1, 0.2, -0.1], seed) for seed in range(1, 6)]
    assert runs[0].bleu_before == pytest.approx(44.29, abs=0.005)
    assert np.median([run.bleu_after for run in runs]) >= 51.15 - 0.05
