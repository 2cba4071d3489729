"""One climb: line searches along the features' axes, from some weights until none gains."""

from typing import NamedTuple

import numpy as np

from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.search.bounds import Bounds
from sgcl.mert.search.line_search import Direction, best_step, error_surface

# A gain that is smaller than this is rounding.
MINIMUM_GAIN = 1e-9


class Summit(NamedTuple):
    weights: np.ndarray
    quality: float


class _Point(NamedTuple):
    """Weights, every candidate's score under them, and the objective of the winners."""

    weights: np.ndarray
    scores: np.ndarray
    quality: float


class Axes:
    """What all climbs on the same lists share: the features' spreads, and the axes of those that vary."""

    def __init__(self, lists: Lists) -> None:
        self.spreads = lists.spreads()
        varying = np.flatnonzero(self.spreads).tolist()
        self.directions = {axis: Direction(lists.features[:, axis], lists.offsets) for axis in varying}


class Climber:
    def __init__(self, pool: Pool, axes: Axes, bounds: Bounds, random_directions: int) -> None:
        self.pool, self._bounds, self._random_directions = pool, bounds, random_directions
        self._spreads = axes.spreads
        self._free = (self._spreads > 0) & (bounds.lower < bounds.upper)
        # Dividing by the spread gives every feature the same influence, whatever its scale.
        self._units = np.divide(1, self._spreads, out=np.zeros(len(self._spreads)), where=self._free)
        self.axes = {axis: direction for axis, direction in axes.directions.items() if self._free[axis]}

    def random_weights(self, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = self._bounds.draw(rng, self._units * self.size(start) / len(self.axes))
        return np.where(self._free, drawn, start)

    def unscaled_weights(self, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Between 0 and 1, as Moses draws them. A few features then dominate, and the others only break ties."""
        return np.where(self._free, rng.random(len(start)), start)

    def weights_near(self, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return weights + rng.normal(0, 0.5, len(weights)) * self._units * self.size(weights) / len(self.axes)

    def at(self, weights: np.ndarray) -> Summit:
        point = self._point(weights)
        return Summit(point.weights, point.quality)

    def climb(self, weights: np.ndarray, rng: np.random.Generator, steepest: bool = False) -> Summit:
        """Move to the best interval of each direction in turn, or of the `steepest` axis alone, until none gains."""
        first = point = self._point(weights)
        while self.axes:
            point = on_axes = self._climb_steepest(point) if steepest else self._climb_axes(point)
            for _ in range(self._random_directions):
                vector = rng.uniform(-1, 1, len(weights)) * self._units
                point = self._move(point, vector, Direction(self.pool.lists.scores(vector), self.pool.lists.offsets))
            if point is on_axes:
                break
        # Scores were updated move by move and may have drifted, so compute them again from the weights.
        last = self._point(point.weights)
        best = last if last.quality > first.quality else first
        return Summit(best.weights, best.quality)

    def _climb_axes(self, point: _Point) -> _Point:
        untried = list(self.axes)
        while untried:
            axis = untried.pop(0)
            moved = self._move(point, np.eye(len(point.weights))[axis], self.axes[axis])
            if moved is not point:
                point = moved
                untried = sorted(self.axes.keys() - {axis}, key=lambda other: (other < axis, other))
        return point

    def _climb_steepest(self, point: _Point) -> _Point:
        vectors = np.eye(len(point.weights))
        while True:
            moves = (self._move(point, vectors[axis], direction) for axis, direction in self.axes.items())
            if (best := max(moves, key=lambda moved: moved.quality)) is point:
                return point
            point = best

    def _move(self, point: _Point, vector: np.ndarray, direction: Direction) -> _Point:
        """The best point along the direction, or `point` itself if no step gains."""
        unit = self.size(point.weights) / self.size(vector)
        thresholds, qualities = error_surface(self.pool, point.scores, direction)
        if qualities.max() < point.quality + MINIMUM_GAIN:
            return point
        step, quality = best_step(thresholds / unit, qualities, *self._bounds.steps(point.weights, vector * unit))
        if quality < point.quality + MINIMUM_GAIN:
            return point
        scores = point.scores + step * unit * direction.slopes
        # Rounding can break a tie differently from the envelope.
        moved = _Point(point.weights + step * unit * vector, scores, self.pool.quality(scores))
        return moved if moved.quality > point.quality else point

    def size(self, weights: np.ndarray) -> float:
        """Roughly how much the scores of one sentence's candidates differ under these weights."""
        return float((np.abs(weights) * self._spreads).sum()) or 1.0

    def _point(self, weights: np.ndarray) -> _Point:
        weights = self._bounds.normalised(self._bounds.clip(weights))
        scores = self.pool.lists.scores(weights)
        return _Point(weights, scores, self.pool.quality(scores))
