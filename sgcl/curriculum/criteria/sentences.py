"""One side of the training corpus, as criteria read it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

_BLOCK = 100_000


@dataclass
class Sentences:
    tokens: np.ndarray
    """The subword ids of all sentences, concatenated. Each sentence ends with the end symbol."""
    sizes: np.ndarray
    word_marks: np.ndarray
    """True for one subword of each word, indexed by its id. The end symbol counts as a word."""
    marks_starts: bool = False
    """Whether that subword is a word's first. Otherwise it is its last."""

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes, dtype=np.int64) - self.sizes

    @cached_property
    def ends_word(self) -> np.ndarray:
        """For each token, whether it is the last of its word."""
        marks = self.word_marks[self.tokens]
        if not self.marks_starts:
            return marks
        marks[self.starts] = True
        return np.roll(marks, -1)

    def taken(self, numbers: np.ndarray) -> "Sentences":
        sizes = self.sizes[numbers]
        shifts = self.starts[numbers] - (np.cumsum(sizes, dtype=np.int64) - sizes)
        return replace(self, tokens=self.tokens[np.arange(sizes.sum()) + np.repeat(shifts, sizes)], sizes=sizes)

    def blocks(self) -> Iterator["Sentences"]:
        """The corpus in parts, because a float for each token of 20M sentences would fill the memory."""
        for first in range(0, len(self.sizes), _BLOCK):
            sizes, start = self.sizes[first : first + _BLOCK], self.starts[first]
            yield replace(self, tokens=self.tokens[start : start + sizes.sum()], sizes=sizes)

    def totals(self, of_token: np.ndarray) -> np.ndarray:
        return np.add.reduceat(of_token, self.starts, dtype=np.float64)

    def sums_of(self, of_subword: np.ndarray) -> np.ndarray:
        """From a value for each entry of the vocabulary, to their sum in each sentence."""
        return np.concatenate([block.totals(of_subword[block.tokens]) for block in self.blocks()])
