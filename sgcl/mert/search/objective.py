"""What the line search maximises: a function of the winners' summed statistics.

These repeat sacreBLEU's formulas, because it is too slow to call for each interval.
"""

import numpy as np
from numba import njit

# RATIO divides one sum by another, which serves both TER and a mean of given scores.
BLEU, CHRF, RATIO = range(3)


@njit(cache=True, nogil=True)
def objective(formula: int, totals: np.ndarray) -> float:
    if formula == BLEU:
        return _bleu(totals)
    if formula == CHRF:
        return _chrf(totals)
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
