"""Two-sided tests of whether a system's score differs from a baseline's by more than chance.

The tests of BLEU take the two outputs' rows of `Scorer.statistics`.
"""

from collections.abc import Callable

import numpy as np
from sacrebleu.metrics import BLEU

from sgcl.metrics.scorer import bleu_from_statistics

# The defaults of `sacrebleu --paired-bs`, so that the command gives the same p-value.
RESAMPLES = 1000
RESAMPLING_SEED = 12345


def sign_test(baseline: np.ndarray, system: np.ndarray) -> float:
    """Collins et al. (2005): put each of the system's sentences in turn into the baseline's output."""
    totals = baseline.sum(axis=0)
    changes, counts = np.unique(system - baseline, axis=0, return_counts=True)
    gains = np.array([bleu_from_statistics(totals + change) for change in changes]) - bleu_from_statistics(totals)
    return _two_sided_binomial(int(counts[gains > 0].sum()), int(counts[gains < 0].sum()))


def _two_sided_binomial(rises: int, falls: int) -> float:
    """An exact test in integers. Importing SciPy's test would take longer than all else that `sgcl compare` does."""
    trials = rises + falls
    tail = ways = 1
    for rarer in range(min(rises, falls)):
        ways = ways * (trials - rarer) // (rarer + 1)
        tail += ways
    return min(1.0, 2 * tail / 2**trials)


def paired_bootstrap(baseline: np.ndarray, system: np.ndarray) -> float:
    """sacreBLEU's paired bootstrap, except that two systems with the same BLEU get p = 1."""
    difference = abs(bleu_from_statistics(system.sum(axis=0)) - bleu_from_statistics(baseline.sum(axis=0)))
    # sacreBLEU counts the resamples that differ by more than the real outputs do. If the outputs are
    # identical, or both score 0, there are none, and it reports p = 0.001.
    if not difference:
        return 1.0
    rng, sentences, metric = np.random.default_rng(RESAMPLING_SEED), len(baseline), BLEU()
    both, differences = np.stack([baseline.T, system.T]).astype(np.float64), np.empty(RESAMPLES)
    for number in range(RESAMPLES):
        drawn = np.bincount(rng.integers(sentences, size=sentences), minlength=sentences).astype(np.float64)
        # sacreBLEU scores its resamples in single precision.
        first, second = (metric._compute_score_from_stats(row).score for row in (both @ drawn).astype(np.float32))
        differences[number] = abs(second - first)
    return (int((differences - differences.mean() > difference).sum()) + 1) / (RESAMPLES + 1)


def paired_bootstrap_of_means(baseline: np.ndarray, system: np.ndarray) -> float:
    """For a score of each sentence: how often a resample's mean difference is as far from the real one as 0 is."""
    differences, rng = system - baseline, np.random.default_rng(RESAMPLING_SEED)
    means = np.array([rng.choice(differences, len(differences)).mean() for _ in range(RESAMPLES)])
    return float(((abs(means - differences.mean()) >= abs(differences.mean())).sum() + 1) / (RESAMPLES + 1))


def resampled_gains(
    baseline: np.ndarray, system: np.ndarray, score: Callable[[np.ndarray], float], resamples: int = RESAMPLES
) -> np.ndarray:
    """The system's lead in each resample of the lines, for any metric. `score` takes the sum of its rows."""
    rng, shares = np.random.default_rng(1), np.full(len(baseline), 1 / len(baseline))
    draws = (rng.multinomial(len(baseline), shares) for _ in range(resamples))
    return np.array([score(draw @ system) - score(draw @ baseline) for draw in draws])
