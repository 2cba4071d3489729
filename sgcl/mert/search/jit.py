"""numba compiles the line search at its first use, and keeps the code for later runs."""

import functools
import logging

import numpy as np
from numba.core import event

from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.search.line_search import Direction, error_surface
from sgcl.mert.search.objective import RATIO

log = logging.getLogger(__name__)


class _Notice(event.Listener):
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
