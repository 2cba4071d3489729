"""Och's exact line search.

After a step along a direction, a candidate scores `intercept + step * slope`: a line. A sentence's winner
changes only at the thresholds of its lines' upper envelope, so the objective is constant between thresholds.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit

from sgcl.mert.kbest.pool import Pool
from sgcl.mert.search.objective import objective

# Thresholds beyond this come from parallel lines whose slopes differ only by rounding.
_FARTHEST = 1e6
# The points of each axis in a plot.
_POINTS = 201


class Direction:
    """Each candidate's slope, and each sentence's candidates by rising slope, which no weight changes."""

    def __init__(self, slopes: np.ndarray, offsets: np.ndarray) -> None:
        self.slopes = np.ascontiguousarray(slopes, dtype=np.float64)
        self.order = _by_rising_slope(self.slopes, offsets)


def error_surface(pool: Pool, intercepts: np.ndarray, direction: Direction) -> tuple[np.ndarray, np.ndarray]:
    """All sentences' n thresholds in order, and the objective of the n + 1 intervals that they bound."""
    lists = pool.lists
    sentences, lines, begins = _upper_envelopes(
        intercepts, direction.slopes, direction.order, lists.offsets, pool.counts
    )
    # Each sentence's leftmost line begins at minus infinity, so those come first.
    changes = np.argsort(begins)[np.count_nonzero(pool.counts) :]
    return begins[changes], _sweep(pool.formula, pool.statistics, pool.counts[sentences], sentences, lines, changes)


def best_step(
    thresholds: np.ndarray, qualities: np.ndarray, lowest: float = -np.inf, highest: float = np.inf
) -> tuple[float, float]:
    """A step into the best interval between `lowest` and `highest`, the nearest of equals, and its objective.

    Steps are to be measured so that 1 changes the scores about as much as all present weights together.
    """
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]]).clip(max(lowest, -_FARTHEST), min(highest, _FARTHEST))
    lower, upper = edges[:-1], edges[1:]
    nearest = np.minimum(np.maximum(lower, 0), upper)
    distance = np.abs(nearest)
    # Skip intervals that are empty, or that exist only through rounding.
    qualities = np.where(upper - lower > 1e-9 * (1 + distance), qualities, -np.inf)
    best = np.where(qualities == qualities.max(), distance, np.inf).argmin()
    # Go at most 1 into the interval: the middle of a huge one would let this direction outweigh all others.
    middle = (max(lower[best], nearest[best] - 1) + min(upper[best], nearest[best] + 1)) / 2
    return float(middle), float(qualities[best])


def along_each_axis(pool: Pool, weights: np.ndarray) -> Iterator[tuple[str, float, float]]:
    """Feature, weight and objective. Each axis is followed until it counts as much as all weights together."""
    lists, spreads = pool.lists, pool.lists.spreads()
    scores = lists.scores(weights)
    for axis in np.flatnonzero(spreads):
        thresholds, qualities = error_surface(pool, scores, Direction(lists.features[:, axis], lists.offsets))
        steps = np.linspace(-1, 1, _POINTS) * (np.abs(weights) @ spreads) / spreads[axis]
        for step, quality in zip(steps, qualities[np.searchsorted(thresholds, steps)], strict=True):
            yield lists.names[axis], float(weights[axis] + step), float(quality)


@njit(cache=True, nogil=True)
def _by_rising_slope(slopes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    order = np.empty(len(slopes), np.uint32)
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        # A loop, because numba takes seconds to compile an assignment to a slice.
        for place, row in enumerate(np.argsort(slopes[first:end], kind="mergesort")):
            order[first + place] = first + row
    return order


@njit(cache=True, nogil=True, error_model="numpy")
def _upper_envelopes(
    intercepts: np.ndarray, slopes: np.ndarray, order: np.ndarray, offsets: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each line of the envelopes, from left to right: its sentence, its row, and where it begins to win."""
    sentences, lines, begins = np.empty(len(order), np.int64), np.empty(len(order), np.int64), np.empty(len(order))
    scratch = np.empty(2 * (offsets[1:] - offsets[:-1]).max() + 2, np.uint32)
    size = 0
    for sentence in range(len(offsets) - 1):
        if not counts[sentence]:
            continue
        bottom = size
        for line in _contenders(intercepts, order[offsets[sentence] : offsets[sentence + 1]], scratch):
            begin = -np.inf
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
                sentences[size], lines[size], begins[size] = sentence, line, begin
                size += 1
    return sentences[:size], lines[:size], begins[:size]


@njit(cache=True, nogil=True, inline="always")
def _contenders(intercepts: np.ndarray, by_slope: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    """The few lines that can be on the envelope: those that start above all flatter ones, or all steeper ones.

    Every line is written, and is kept by advancing the index. An `if` here would often be mispredicted.
    """
    kept, highest = 0, -np.inf
    for line in by_slope:
        scratch[kept] = line
        kept += intercepts[line] > highest
        highest = max(highest, intercepts[line])
    winner, free, highest = scratch[kept - 1], len(scratch) - 1, -np.inf
    for line in by_slope[::-1]:
        if line == winner:
            break
        scratch[free] = line
        free -= intercepts[line] >= highest
        highest = max(highest, intercepts[line])
    for place in range(free + 1, len(scratch)):
        scratch[kept] = scratch[place]
        kept += 1
    return scratch[:kept]


@njit(cache=True, nogil=True)
def _sweep(
    formula: int,
    statistics: np.ndarray,
    counts: np.ndarray,
    sentences: np.ndarray,
    lines: np.ndarray,
    changes: np.ndarray,
) -> np.ndarray:
    # Fetching the rows in a loop of its own lets the processor wait for many of them at once.
    rows, totals = np.empty((len(lines), statistics.shape[1])), np.zeros(statistics.shape[1])
    for place, line in enumerate(lines):
        for column in range(len(totals)):
            rows[place, column] = counts[place] * statistics[line, column]
    for place in range(len(lines)):
        if not place or sentences[place] != sentences[place - 1]:
            for column in range(len(totals)):
                totals[column] += rows[place, column]
    qualities = np.empty(len(changes) + 1)
    qualities[0] = objective(formula, totals)
    for number, change in enumerate(changes):
        for column in range(len(totals)):
            totals[column] += rows[change, column] - rows[change - 1, column]
        qualities[number + 1] = objective(formula, totals)
    return qualities
