"""Och's exact line search.

After a step along a direction, a candidate scores `intercept + step * slope`: a line. A sentence's winner
changes only at the thresholds of its lines' upper envelope, so BLEU is constant between thresholds.
"""

import numpy as np
from numba import njit

from sgcl.mert.objective import bleu_of_each
from sgcl.mert.pool import Pool


class Direction:
    """Each candidate's slope, and each sentence's candidates by rising slope, which no weight changes."""

    def __init__(self, slopes: np.ndarray, offsets: np.ndarray) -> None:
        self.slopes = np.ascontiguousarray(slopes, dtype=np.float64)
        sentences = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        self.order = np.lexsort((self.slopes, sentences)).astype(np.int32)


def error_surface(pool: Pool, intercepts: np.ndarray, direction: Direction) -> tuple[np.ndarray, np.ndarray]:
    """All sentences' n thresholds in order, and the BLEU of the n + 1 intervals that they bound."""
    lines, begins = upper_envelopes(intercepts, direction.slopes, direction.order, pool.offsets)
    leftmost = begins == -np.inf
    changes = np.flatnonzero(~leftmost)
    changes = changes[np.argsort(begins[changes])]
    first_totals = pool.statistics[lines[leftmost]].sum(axis=0)
    gains = pool.statistics.take(lines[changes], axis=0) - pool.statistics.take(lines[changes - 1], axis=0)
    return begins[changes], bleu_of_each(np.vstack([first_totals, gains]).cumsum(axis=0))


@njit(cache=True, nogil=True, error_model="numpy")
def upper_envelopes(
    intercepts: np.ndarray, slopes: np.ndarray, order: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lines on each sentence's envelope from left to right, and the step where each begins to win."""
    lines, begins = np.empty(len(order), np.int64), np.empty(len(order))
    size = 0
    for sentence in range(len(offsets) - 1):
        bottom = size
        for position in range(offsets[sentence], offsets[sentence + 1]):
            line, begin = order[position], -np.inf
            while size > bottom:
                top = lines[size - 1]
                lead, steeper_by = intercepts[top] - intercepts[line], slopes[line] - slopes[top]
                # Of parallel lines the higher wins everywhere, and of equal ones the first.
                begin = lead / steeper_by if steeper_by > 0 else (np.inf if lead >= 0 else -np.inf)
                if begin > begins[size - 1]:
                    break
                # The top line is overtaken before it begins to win.
                size -= 1
                begin = -np.inf
            if begin < np.inf:
                lines[size], begins[size] = line, begin
                size += 1
    return lines[:size], begins[:size]


def best_step(thresholds: np.ndarray, bleus: np.ndarray) -> tuple[float, float]:
    """A step into the best interval, the nearest of equals, and its BLEU.

    Steps are to be measured so that 1 changes the scores about as much as all present weights together.
    """
    # Thresholds further out come from lines that are parallel but for rounding.
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]]).clip(-1e6, 1e6)
    lower, upper = edges[:-1], edges[1:]
    nearest = np.clip(0, lower, upper)
    # Thresholds that coincide, or would but for rounding, have nothing between them.
    bleus = np.where(upper - lower > 1e-9 * (1 + np.abs(nearest)), bleus, -np.inf)
    best = np.where(bleus == bleus.max(), np.abs(nearest), np.inf).argmin()
    # The middle of a huge or unbounded interval would leave this direction the only one that counts.
    middle = (max(lower[best], nearest[best] - 1) + min(upper[best], nearest[best] + 1)) / 2
    return float(middle), float(bleus[best])
