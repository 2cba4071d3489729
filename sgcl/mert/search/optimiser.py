"""Where the climbs start, and which weights come of them: the best, or their mean over bootstrap samples."""

import functools
import logging
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numba.core import event

from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.options import Options
from sgcl.mert.search.bounds import Bounds
from sgcl.mert.search.coordinate_ascent import Axes, Climber, Summit
from sgcl.mert.search.line_search import Direction, error_surface
from sgcl.mert.search.objective import RATIO
from sgcl.runtime.progress import tracked

log = logging.getLogger(__name__)
# Each kind of draw adds its number to the seed.
_RESTART, _FRESH, _NEARBY, _BAG, _FOLD, _FINISH = range(6)
# So many climbs start near one point, before the best point is chosen anew.
_WAVE = 4
# On long lists a restart climbs on a sample, with at least so many sentences and candidates.
_SAMPLED_SENTENCES, _SAMPLED_CANDIDATES = 100, 10_000


class Optimum(NamedTuple):
    weights: np.ndarray
    quality: float
    quality_by_start: list[float]
    """What each start or bag reached. The given start comes first, and the best one includes its refinements."""


class Optimiser:
    """Each climb has random numbers of its own, so the number of threads changes nothing."""

    def __init__(self, pool: Pool, options: Options) -> None:
        compile_search()
        self.pool, self._options, self._axes = pool, options, Axes(pool.lists)
        sentences = pool.lists.sentence_count
        self._sample_size = max(_SAMPLED_SENTENCES, _SAMPLED_CANDIDATES * sentences // len(pool.statistics))
        self._is_long = bool(options.restarts) and sentences >= 5 * self._sample_size

    def optimise(self, start: np.ndarray, bounds: Bounds, counts: np.ndarray | None = None) -> Optimum:
        """With `counts`, it searches briefly, on only the sentences that count.

        Without bags the result is `start`, within the bounds and normalised, unless other weights beat it.
        """
        options, start = self._options, bounds.clip(start)
        pool = self.pool if counts is None else self.pool._replace(counts=counts)
        climber = Climber(pool, self._axes, bounds, options.random_directions)
        if not climber.axes:
            return Optimum(*(summit := climber.climb(start, self._rng(0, _RESTART))), [summit.quality])
        if options.bags:
            return self._bagged(climber, start, bounds)
        if counts is not None:
            start = self._on_sample(climber, start, bounds, self._rng(1, _FOLD)) if self._is_long else start
            return Optimum(*(summit := self._briefly(climber, start, self._rng(0, _FOLD))), [summit.quality])
        if self._is_long:
            return self._from_samples(climber, start, bounds)

        def climb(number: int) -> Summit:
            rng = self._rng(number, _RESTART)
            return climber.climb(climber.random_weights(start, rng) if number else start, rng)

        summits = self._each(climb, range(1 + options.restarts), "starts")
        best = max(range(len(summits)), key=lambda number: summits[number].quality)
        summits[best] = self._refined(climber, start, summits[best], options.refinements_for(len(pool.statistics)))
        return Optimum(*summits[best], [summit.quality for summit in summits])

    def _from_samples(self, climber: Climber, start: np.ndarray, bounds: Bounds) -> Optimum:
        """Only the best of the samples' summits, and the means of the best few and of all, climb on in full."""
        options = self._options

        def climb(number: int) -> Summit:
            rng = self._rng(number, _RESTART)
            weights = climber.random_weights(start, rng) if number else start
            return climber.at(self._on_sample(climber, weights, bounds, rng))

        summits = self._each(climb, range(1 + options.restarts), "starts")
        best, *_ = ranked = sorted(range(len(summits)), key=lambda number: -summits[number].quality)
        sizes = sorted({1, *(math.ceil(len(summits) / part) for part in (7, 3, 1))})

        def finish(number: int) -> Summit:
            mean = _mean(climber, [summits[one].weights for one in ranked[: sizes[number]]])
            return climber.climb(mean, self._rng(number, _FINISH))

        ends = self._each(finish, range(len(sizes)), "climbs")
        summits[best] = self._refined(climber, start, _highest([climber.at(start), *ends]), options.refinements or 0)
        return Optimum(*summits[best], [summit.quality for summit in summits])

    def _on_sample(self, climber: Climber, start: np.ndarray, bounds: Bounds, rng: np.random.Generator) -> np.ndarray:
        """Where a climb ends on a sample of the sentences that count."""
        sample = self.pool.of_sentences(rng.permutation(np.flatnonzero(climber.pool.counts))[: self._sample_size])
        return Climber(sample, Axes(sample.lists), bounds, self._options.random_directions).climb(start, rng).weights

    def _refined(self, climber: Climber, start: np.ndarray, best: Summit, count: int) -> Summit:
        """Half of these climbs are like Moses', which finds other summits. The rest start near the best so far."""
        # Climbs from scratch take the longest, so there are none if the count is below 4.
        from_scratch = count // 4 * 2

        def fresh(number: int) -> Summit:
            rng = self._rng(number, _FRESH)
            return climber.climb(climber.unscaled_weights(start, rng), rng, steepest=True)

        def nearby(number: int) -> Summit:
            rng = self._rng(number, _NEARBY)
            return climber.climb(climber.weights_near(best.weights, rng), rng)

        best = _highest([best, *self._each(fresh, range(from_scratch), "refinements")])
        for first in range(from_scratch, count, _WAVE):
            best = _highest([best, *self._each(nearby, range(first, min(first + _WAVE, count)), "refinements")])
        return best

    def _bagged(self, climber: Climber, start: np.ndarray, bounds: Bounds) -> Optimum:
        pool, seen = climber.pool, np.flatnonzero(climber.pool.counts)

        def tune_on_bag(number: int) -> Summit:
            rng = self._rng(number, _BAG)
            bag = pool._replace(counts=np.zeros(len(pool.counts)))
            bag.counts[seen] = rng.multinomial(len(seen), np.full(len(seen), 1 / len(seen)))
            return self._briefly(Climber(bag, self._axes, bounds, self._options.random_directions), start, rng)

        by_bag = [summit.weights for summit in self._each(tune_on_bag, range(self._options.bags), "bags")]
        weights = bounds.normalised(bounds.clip(_mean(climber, by_bag)))
        quality, *qualities = (pool.quality(pool.lists.scores(one)) for one in [weights, *by_bag])
        return Optimum(weights, quality, qualities)

    def _briefly(self, climber: Climber, start: np.ndarray, rng: np.random.Generator) -> Summit:
        restarts = self._options.brief_restarts_for(len(self.pool.statistics))
        starts = [start, *(climber.random_weights(start, rng) for _ in range(restarts))]
        return _highest([climber.climb(weights, rng) for weights in starts])

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self._options.seed, *stream])

    def _each(self, climb: Callable[[int], Summit], numbers: range, unit: str) -> list[Summit]:
        with ThreadPoolExecutor(self._options.threads) as threads:
            return list(tracked(threads.map(climb, numbers), unit, len(numbers)))


def _mean(climber: Climber, weights: list[np.ndarray]) -> np.ndarray:
    """As if the scores under each had the same spread. A weighted mean stays within every bound."""
    return np.average(weights, axis=0, weights=[1 / climber.size(one) for one in weights])


def _highest(summits: list[Summit]) -> Summit:
    return max(summits, key=lambda summit: summit.quality)


class _Notice(event.Listener):
    """numba compiles the line search at its first use, and keeps the code for later runs."""

    is_given = False

    def on_start(self, _: event.Event) -> None:
        if not self.is_given:
            log.info("compiling the line search. This takes some seconds, and happens only once.")
        self.is_given = True

    def on_end(self, _: event.Event) -> None:
        pass


@functools.cache
def compile_search() -> None:
    """Search tiny lists first. Compiling during the first real climb would spoil the estimate of the time left."""
    with event.install_listener("numba:compile", _Notice()):
        pool = Pool.of(Lists([0, 0], ["a", "b"], [[0], [1]]), np.ones((2, 2)), RATIO)
        scores = pool.lists.scores([1])
        error_surface(pool, scores, Direction(scores, pool.lists.offsets))
        pool.quality(scores)
