"""From a score for each pair to K subsets, the easiest first."""

import numpy as np


def split_into_subsets(ease: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each pair's subset, from 1. Sizes differ by one at most, and no pair is harder than one in a later subset."""
    # Ties are common. Left in corpus order, they would sort one part of the corpus before another.
    shuffled = np.random.RandomState(seed).permutation(len(ease))
    easiest_first = shuffled[np.argsort(-ease[shuffled], kind="stable")]
    subsets = np.empty(len(ease), np.int16)
    for number, members in enumerate(np.array_split(easiest_first, count), 1):
        subsets[members] = number
    return subsets
