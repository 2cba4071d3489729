"""One side of the training corpus, as criteria read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_BLOCK = 100_000


@dataclass
class Sentences:
    tokens: np.ndarray
    """The subword ids of all sentences, concatenated. Each sentence ends with the end symbol."""
    sizes: np.ndarray
    ends_word: np.ndarray
    """Whether a subword ends a word, indexed by its id. The end symbol counts as a word."""

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes, dtype=np.int64) - self.sizes

    def taken(self, numbers: np.ndarray) -> "Sentences":
        sizes = self.sizes[numbers]
        shifts = self.starts[numbers] - (np.cumsum(sizes, dtype=np.int64) - sizes)
        return Sentences(self.tokens[np.arange(sizes.sum()) + np.repeat(shifts, sizes)], sizes, self.ends_word)

    def blocks(self) -> Iterator["Sentences"]:
        """The corpus in parts, because a float for each token of 20M sentences would fill the memory."""
        for first in range(0, len(self.sizes), _BLOCK):
            sizes, start = self.sizes[first : first + _BLOCK], self.starts[first]
            yield Sentences(self.tokens[start : start + sizes.sum()], sizes, self.ends_word)

    def totals(self, of_token: np.ndarray) -> np.ndarray:
        return np.add.reduceat(of_token, self.starts, dtype=np.float64)

    def sums_of(self, of_subword: np.ndarray) -> np.ndarray:
        """From a value for each entry of the vocabulary, to their sum in each sentence."""
        return np.concatenate([block.totals(of_subword[block.tokens]) for block in self.blocks()])
