"""The candidates of all sentences, and which of them win under given weights."""

import numpy as np
from numba import njit


class Pool:
    """K-best lists laid end to end: sentence s has rows offsets[s] to offsets[s + 1] - 1.

    `features` is [candidates, features], and `statistics` holds each candidate's row of `Scorer.statistics`.
    """

    def __init__(self, features: np.ndarray, statistics: np.ndarray, offsets: np.ndarray) -> None:
        self.features, self.offsets = _checked_lists(features, offsets)
        self.statistics = np.ascontiguousarray(statistics)
        if self.statistics.ndim != 2 or len(self.statistics) != len(self.features):
            raise ValueError(f"expected a row of statistics for each of {len(self.features)} candidates")

    def feature_spreads(self) -> np.ndarray:
        """How much each feature typically differs between one sentence's candidates; 0 if it never does."""
        firsts = np.repeat(self.offsets[:-1], np.diff(self.offsets))
        spreads = np.array([np.abs(column - column[firsts]).mean() for column in self.features.T])
        # A feature that varies only by rounding would otherwise get an enormous weight.
        return np.where(spreads > 1e-12 * np.abs(self.features).mean(axis=0), spreads, 0.0)


def best_candidates(features: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The row of each sentence's best-scoring candidate, the first one on ties."""
    features, offsets = _checked_lists(features, offsets)
    _, winners = rerank(features, offsets, checked_weights(weights, features))
    return winners


@njit(cache=True, nogil=True)
def rerank(features: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every candidate's score, and each sentence's winner."""
    scores = np.empty(len(features))
    winners = np.empty(len(offsets) - 1, np.int64)
    for sentence in range(len(winners)):
        winner = offsets[sentence]
        for candidate in range(offsets[sentence], offsets[sentence + 1]):
            # Not a matrix product: BLAS may round identical rows differently, and so break ties at random.
            score = 0.0
            for axis in range(len(weights)):
                score += features[candidate, axis] * weights[axis]
            scores[candidate] = score
            if score > scores[winner]:
                winner = candidate
        winners[sentence] = winner
    return scores, winners


def checked_weights(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    weights = np.ascontiguousarray(weights, dtype=np.float64)
    if weights.shape != features.shape[1:] or not np.isfinite(weights).all():
        raise ValueError(f"expected {features.shape[1]} finite weights, but got {weights}")
    return weights


def _checked_lists(features: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Compiled loops check no bounds, and would be compiled again for every other type or memory layout.
    features = np.ascontiguousarray(features, dtype=np.float64)
    offsets = np.ascontiguousarray(offsets, dtype=np.int64)
    if features.ndim != 2 or not np.isfinite(features).all():
        raise ValueError("expected a row of finite features for each candidate")
    if len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != len(features) or (np.diff(offsets) < 1).any():
        raise ValueError(f"offsets must rise from 0 to {len(features)}, with a candidate for every sentence")
    return features, offsets
