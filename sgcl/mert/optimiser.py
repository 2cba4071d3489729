"""Line searches along each feature's axis in turn, from the given weights and from random ones."""

from dataclasses import dataclass

import numpy as np

from sgcl.mert.line_search import Direction, best_step, error_surface
from sgcl.mert.pool import Pool, checked_weights, rerank
from sgcl.metrics.scorer import bleu_from_statistics

# A gain in BLEU that is smaller than this is rounding.
MINIMUM_GAIN = 1e-9


@dataclass(frozen=True)
class Tuned:
    """Weights of unit L1 norm. `bleu_by_start` is what each start reached, the given one first."""

    weights: np.ndarray
    bleu_before: float
    bleu_after: float
    bleu_by_start: tuple[float, ...]


@dataclass(frozen=True)
class _Point:
    """Weights, every candidate's score under them, and the BLEU of the winners."""

    weights: np.ndarray
    scores: np.ndarray
    bleu: float


def optimise(pool: Pool, start: np.ndarray, seed: int, restarts: int = 20) -> Tuned:
    """The weights with the best corpus BLEU found. They are `start`, normalised, unless others beat it."""
    start = checked_weights(start, pool.features)
    if not start.any():
        raise ValueError("at least one starting weight must not be 0")
    spreads = pool.feature_spreads()
    axes = {int(axis): Direction(pool.features[:, axis], pool.offsets) for axis in np.flatnonzero(spreads)}

    before = _point(pool, start)
    best = _climb(pool, before, axes, spreads)
    bleu_by_start = [best.bleu]
    rng = np.random.default_rng(seed)
    for _ in range(restarts if axes else 0):
        # Dividing by the spread gives every feature the same say, whatever its scale.
        weights = rng.uniform(-1, 1, len(spreads)) / np.where(spreads > 0, spreads, np.inf)
        reached = _climb(pool, _point(pool, weights), axes, spreads)
        bleu_by_start.append(reached.bleu)
        if reached.bleu > best.bleu:
            best = reached
    return Tuned(best.weights, before.bleu, best.bleu, tuple(bleu_by_start))


def _climb(pool: Pool, point: _Point, axes: dict[int, Direction], spreads: np.ndarray) -> _Point:
    """Move to the best interval of each axis in turn, until none gains."""
    untried = list(axes)
    while untried:
        axis = untried.pop(0)
        unit = (np.abs(point.weights) @ spreads or 1.0) / spreads[axis]
        thresholds, bleus = error_surface(pool, point.scores, axes[axis])
        step, bleu = best_step(thresholds / unit, bleus)
        if bleu < point.bleu + MINIMUM_GAIN:
            continue
        weights = point.weights.copy()
        weights[axis] += step * unit
        # Rounding can break a tie otherwise than the envelope did, so only a real reranking counts.
        moved = _point(pool, weights)
        if moved.bleu > point.bleu:
            point = moved
            untried = [other for other in axes if other > axis] + [other for other in axes if other < axis]
    return point


def _point(pool: Pool, weights: np.ndarray) -> _Point:
    weights = weights / np.abs(weights).sum()
    scores, winners = rerank(pool.features, pool.offsets, weights)
    return _Point(weights, scores, bleu_from_statistics(pool.statistics[winners].sum(axis=0)))
