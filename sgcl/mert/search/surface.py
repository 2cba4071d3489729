"""The objective along each weight's axis, for plots."""

from collections.abc import Iterator

import numpy as np

from sgcl.mert.kbest.pool import Pool
from sgcl.mert.search.line_search import Direction, error_surface

_POINTS = 201


def along_each_axis(pool: Pool, weights: np.ndarray) -> Iterator[tuple[str, float, float]]:
    """Feature, weight and objective. Each axis is followed until it counts as much as all weights together."""
    lists, spreads = pool.lists, pool.lists.spreads()
    scores = lists.scores(weights)
    for axis in np.flatnonzero(spreads):
        thresholds, qualities = error_surface(pool, scores, Direction(lists.features[:, axis], lists.offsets))
        steps = np.linspace(-1, 1, _POINTS) * (np.abs(weights) @ spreads) / spreads[axis]
        for step, quality in zip(steps, qualities[np.searchsorted(thresholds, steps)], strict=True):
            yield lists.names[axis], float(weights[axis] + step), float(quality)
