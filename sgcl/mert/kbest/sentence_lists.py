"""K-best lists for a set whose lines may have several sentences, each of which is translated by itself."""

from typing import NamedTuple

import numpy as np

from sgcl.mert.judging import Judge
from sgcl.mert.kbest.lists import Lists


class SentenceLists(NamedTuple):
    lists: Lists
    """A candidate's text is its whole line, in which the other sentences have their first candidates."""
    lines: np.ndarray
    """The number of each sentence's line."""

    @property
    def begins_line(self) -> np.ndarray:
        return np.diff(self.lines, prepend=-1) > 0

    def statistics(self, judge: Judge) -> np.ndarray:
        """Rows that add up to a line's: its first sentence has the whole line's, and a later one what it changes."""
        lists = self.lists
        rows = judge.statistics(self.lines[lists.sentences], lists.texts)
        return rows - (rows[lists.offsets[:-1]] * ~self.begins_line[:, None])[lists.sentences]

    def summed(self, by_sentence: np.ndarray) -> np.ndarray:
        """From a row for each sentence, to one for each line."""
        return np.add.reduceat(by_sentence, np.flatnonzero(self.begins_line))

    def by_line(self) -> Lists:
        """A list for each line, as other tools expect it. A candidate has the features of all its sentences."""
        lists, firsts = self.lists, self.lists.features[self.lists.offsets[:-1]]
        others = (self.summed(firsts)[self.lines] - firsts)[lists.sentences]
        return Lists(self.lines[lists.sentences], lists.texts, (lists.features + others).round(5), lists.labels)
