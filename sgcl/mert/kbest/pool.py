"""K-best lists together with the metric's statistics for each candidate."""

from typing import NamedTuple

import numpy as np
from numba import njit

from sgcl.mert.kbest.lists import Lists, best_rows
from sgcl.mert.search.objective import objective


class Pool(NamedTuple):
    lists: Lists
    statistics: np.ndarray
    """A row of floats for each candidate."""
    formula: int
    counts: np.ndarray
    """How often each sentence counts: once, except in a bootstrap sample or a fold."""

    @classmethod
    def of(cls, lists: Lists, statistics: np.ndarray, formula: int) -> "Pool":
        return cls(lists, statistics, formula, np.ones(lists.sentence_count))

    def of_sentences(self, chosen: np.ndarray) -> "Pool":
        """A pool of these sentences alone, without their texts."""
        lists, offsets = self.lists, self.lists.offsets
        rows = np.concatenate([np.arange(offsets[sentence], offsets[sentence + 1]) for sentence in chosen.tolist()])
        part = Lists(
            np.repeat(np.arange(len(chosen)), np.diff(offsets)[chosen]), [""] * len(rows), lists.features[rows]
        )
        return Pool.of(part, self.statistics[rows], self.formula)

    def totals(self, rows: np.ndarray) -> np.ndarray:
        """The summed statistics of these candidates."""
        return _totals(self.statistics, self.lists.sentences, self.counts, rows)

    def quality(self, scores: np.ndarray) -> float:
        """The objective of the candidates that win under `scores`."""
        return self.quality_of(best_rows(scores, self.lists.offsets))

    def quality_of(self, winners: np.ndarray) -> float:
        return objective(self.formula, self.totals(winners))

    def oracle(self, winners: np.ndarray) -> float:
        """The oracle's objective: from `winners`, swap in any candidate that raises it, until none does."""
        totals = self.totals(winners)
        return _choose_by_references(self.formula, self.statistics, self.lists.offsets, winners.copy(), totals)


@njit(cache=True, nogil=True)
def _totals(statistics: np.ndarray, sentences: np.ndarray, counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    totals = np.zeros(statistics.shape[1])
    for row in rows:
        for column in range(len(totals)):
            totals[column] += counts[sentences[row]] * statistics[row, column]
    return totals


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
