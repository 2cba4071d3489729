"""K-best lists together with the metric's statistics for each candidate."""

from typing import NamedTuple

import numpy as np
from numba import njit

from sgcl.mert.lists import Lists, best_rows
from sgcl.mert.objective import BLEU, objective


class Pool(NamedTuple):
    lists: Lists
    statistics: np.ndarray
    """A row of floats for each candidate."""
    formula: int = BLEU

    def quality(self, scores: np.ndarray) -> float:
        """The objective of the candidates that win under `scores`."""
        return objective(self.formula, self.statistics[best_rows(scores, self.lists.offsets)].sum(axis=0))

    def oracle(self, winners: np.ndarray) -> float:
        """The oracle's objective: from `winners`, swap in any candidate that raises it, until none does."""
        totals = self.statistics[winners].sum(axis=0)
        return _choose_by_references(self.formula, self.statistics, self.lists.offsets, winners.copy(), totals)


@njit(cache=True, nogil=True)
def _choose_by_references(
    formula: int, statistics: np.ndarray, offsets: np.ndarray, chosen: np.ndarray, totals: np.ndarray
) -> float:
    best, before = objective(formula, totals), -np.inf
    while best > before:
        before = best
        for sentence in range(len(chosen)):
            for row in range(offsets[sentence], offsets[sentence + 1]):
                swapped = totals + statistics[row] - statistics[chosen[sentence]]
                if objective(formula, swapped) > best + 1e-9:
                    totals, best, chosen[sentence] = swapped, objective(formula, swapped), row
    return best
