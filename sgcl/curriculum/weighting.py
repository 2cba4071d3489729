"""Passes in which each pair comes as often as its corpus's weight says."""

import numpy as np


def weighted_pass(pairs: np.ndarray, weights: np.ndarray, seed: list[int], number: int) -> np.ndarray:
    """The pairs of the pass with this number, from 0. It is about as long as a pass without weights.

    Each pass goes on where the last one ended, so a light pair is not drawn again before all of its weight were.
    """
    # The heaviest pairs have a rate of at least 1, so no pass is empty.
    rates = weights.astype(np.float64) / weights.mean(dtype=np.float64)
    offsets = np.random.RandomState(seed).random_sample(len(pairs))
    counts = np.floor(offsets + (number + 1) * rates) - np.floor(offsets + number * rates)
    return np.repeat(pairs, counts.astype(np.int64))
