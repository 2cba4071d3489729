"""A learnt table of lexical probabilities, as a score for each subword."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

# The probability of a subword that no subword of the other sentence translates to.
_FLOOR = 1e-6


class LexicalTable:
    def __init__(self, folder: Path, name: str, vocabulary_size: int) -> None:
        self._starts, self._generated, self._probabilities = (
            np.load(folder / f"{name}.{part}.npy") for part in ("indptr", "indices", "data")
        )
        self._size = vocabulary_size

    def log_probabilities(self, given: Sequence[int]) -> np.ndarray:
        """The log-probability of every subword of the vocabulary, given a sentence with its end symbol."""
        entries = np.concatenate([np.arange(self._starts[token], self._starts[token + 1]) for token in given])
        sums = np.bincount(self._generated[entries], self._probabilities[entries], self._size)
        return np.log((sums / len(given) + _FLOOR).astype(np.float32))
