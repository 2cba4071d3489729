"""Line searches along each feature's axis in turn, from the given weights and from random ones."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sgcl.mert.bounds import Bounds
from sgcl.mert.line_search import Direction, best_step, error_surface
from sgcl.mert.options import Options
from sgcl.mert.pool import Pool
from sgcl.runtime.progress import tracked

# A gain that is smaller than this is rounding.
MINIMUM_GAIN = 1e-9


class Optimum(NamedTuple):
    weights: np.ndarray
    quality: float
    quality_by_start: list[float]
    """What each start reached, the given one first."""


class _Point(NamedTuple):
    """Weights, every candidate's score under them, and the objective of the winners."""

    weights: np.ndarray
    scores: np.ndarray
    quality: float


def optimise(pool: Pool, start: np.ndarray, bounds: Bounds, options: Options) -> Optimum:
    """The best weights found. They are `start`, within the bounds and normalised, unless others beat it."""
    climber = _Climber(pool, bounds, options.random_directions)
    start = bounds.clip(start)

    def climb(number: int) -> tuple[np.ndarray, float]:
        # Each start has random numbers of its own, so the number of threads changes nothing.
        rng = np.random.default_rng([options.seed, number])
        return climber.climb(climber.random_weights(start, rng) if number else start, rng)

    starts = 1 + (options.restarts if climber.axes else 0)
    with ThreadPoolExecutor(options.threads) as threads:
        reached = list(tracked(threads.map(climb, range(starts)), "starts", starts))
    return Optimum(*max(reached, key=lambda end: end[1]), [quality for _, quality in reached])


class _Climber:
    def __init__(self, pool: Pool, bounds: Bounds, random_directions: int) -> None:
        self._pool, self._bounds, self._random_directions = pool, bounds, random_directions
        self._spreads = pool.lists.spreads()
        self._free = (self._spreads > 0) & (bounds.lower < bounds.upper)
        # Dividing by the spread gives every feature the same influence, whatever its scale.
        self._units = np.divide(1, self._spreads, out=np.zeros(len(self._spreads)), where=self._free)
        columns = pool.lists.features.T
        self.axes = {int(axis): Direction(columns[axis], pool.lists.offsets) for axis in np.flatnonzero(self._free)}

    def random_weights(self, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = self._bounds.draw(rng, self._units * self._size(start) / len(self.axes))
        return np.where(self._free, drawn, start)

    def climb(self, weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        """Move to the best interval of each direction in turn, until none gains."""
        first = point = self._point(weights)
        while self.axes:
            point = on_axes = self._climb_axes(point)
            for _ in range(self._random_directions):
                vector = rng.uniform(-1, 1, len(weights)) * self._units
                point = self._move(point, vector, Direction(self._pool.lists.scores(vector), self._pool.lists.offsets))
            if point is on_axes:
                break
        # Scores were updated move by move and may have drifted, so compute them again from the weights.
        last = self._point(point.weights)
        best = last if last.quality > first.quality else first
        return best.weights, best.quality

    def _climb_axes(self, point: _Point) -> _Point:
        untried = list(self.axes)
        while untried:
            axis = untried.pop(0)
            moved = self._move(point, np.eye(len(point.weights))[axis], self.axes[axis])
            if moved is not point:
                point = moved
                untried = sorted(self.axes.keys() - {axis}, key=lambda other: (other < axis, other))
        return point

    def _move(self, point: _Point, vector: np.ndarray, direction: Direction) -> _Point:
        """The best point along the direction, or `point` itself if no step gains."""
        unit = self._size(point.weights) / self._size(vector)
        thresholds, qualities = error_surface(self._pool, point.scores, direction)
        if qualities.max() < point.quality + MINIMUM_GAIN:
            return point
        step, quality = best_step(thresholds / unit, qualities, *self._bounds.steps(point.weights, vector * unit))
        if quality < point.quality + MINIMUM_GAIN:
            return point
        scores = point.scores + step * unit * direction.slopes
        # Rounding can break a tie differently from the envelope.
        moved = _Point(point.weights + step * unit * vector, scores, self._pool.quality(scores))
        return moved if moved.quality > point.quality else point

    def _size(self, weights: np.ndarray) -> float:
        """Roughly how much the scores of one sentence's candidates differ under these weights."""
        return float((np.abs(weights) * self._spreads).sum()) or 1.0

    def _point(self, weights: np.ndarray) -> _Point:
        weights = self._bounds.normalised(self._bounds.clip(weights))
        scores = self._pool.lists.scores(weights)
        return _Point(weights, scores, self._pool.quality(scores))
