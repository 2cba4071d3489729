"""From a score for each pair to ranks and to K subsets, the easiest first."""

import numpy as np


def ranks_of(ease: np.ndarray, seed: int) -> np.ndarray:
    """Each pair's rank, from 0 for the easiest."""
    # Ties are common. Left in corpus order, they would sort one part of the corpus before another.
    shuffled = np.random.RandomState(seed).permutation(len(ease))
    ranks = np.empty(len(ease), np.int32)
    ranks[shuffled[np.argsort(-ease[shuffled], kind="stable")]] = np.arange(len(ease))
    return ranks


def subsets_of(ranks: np.ndarray, count: int) -> np.ndarray:
    """Each pair's subset, from 1. Sizes differ by one at most."""
    sizes = len(ranks) // count + (np.arange(count) < len(ranks) % count)
    return np.repeat(np.arange(1, count + 1, dtype=np.int16), sizes)[ranks]


def split_into_subsets(ease: np.ndarray, count: int, seed: int) -> np.ndarray:
    """No pair is harder than one in a later subset."""
    return subsets_of(ranks_of(ease, seed), count)
