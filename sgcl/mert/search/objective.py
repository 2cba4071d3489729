"""What the line search maximises: a function of the winners' summed statistics.

These repeat sacreBLEU's formulas, because it is too slow to call for each interval.
numba compiles them into `line_search.py` and `pool.py`, and renews its cache only when those files change.
"""

import numpy as np
from numba import njit

# RATIO divides one sum by another, which serves both TER and a mean of given scores.
# The last two have the columns of their metric, those of the other, and then those of the other for a baseline.
BLEU, CHRF, RATIO, BLEU_KEEPING_CHRF, CHRF_KEEPING_BLEU = range(5)
# What it costs that the other metric falls a point below the baseline. BLEU rewards loops, and chrF mere length.
_PENALTY = 4.0


@njit(cache=True, nogil=True)
def objective(formula: int, totals: np.ndarray) -> float:
    if formula == BLEU:
        return _bleu(totals)
    if formula == CHRF:
        return _chrf(totals)
    if formula == BLEU_KEEPING_CHRF:
        return _bleu(totals[:10]) - _PENALTY * max(0.0, _chrf(totals[28:]) - _chrf(totals[10:28]))
    if formula == CHRF_KEEPING_BLEU:
        return _chrf(totals[:18]) - _PENALTY * max(0.0, _bleu(totals[28:]) - _bleu(totals[18:28]))
    return totals[0] / totals[1] if totals[1] else totals[0]


@njit(cache=True, nogil=True)
def _bleu(totals: np.ndarray) -> float:
    """The hypotheses' length, the references', then matched and total n-grams for n = 1 to 4."""
    if totals[2] == 0 or totals[9] == 0:
        return 0.0
    precisions = smoothed = 1.0
    for order in range(4):
        matched = totals[2 + order]
        if matched == 0:
            # sacreBLEU's default smoothing: the first order without a match counts 1/2, the next 1/4, ...
            matched = smoothed = smoothed / 2
        precisions *= matched / totals[6 + order]
    brevity_penalty = np.exp(1 - totals[1] / totals[0]) if totals[0] < totals[1] else 1.0
    return 100 * brevity_penalty * np.sqrt(np.sqrt(precisions))


@njit(cache=True, nogil=True)
def _chrf(totals: np.ndarray) -> float:
    """For each order, the character n-grams of the hypotheses, of the references, and of both."""
    precision = recall = orders = 0.0
    for first in range(0, len(totals), 3):
        if totals[first] > 0 and totals[first + 1] > 0:
            precision += totals[first + 2] / totals[first]
            recall += totals[first + 2] / totals[first + 1]
            orders += 1
    return 500 * precision * recall / (4 * precision + recall) / orders if precision else 0.0
