"""Whether a sentence's words stand in a usual order: a Witten-Bell bigram model against a bag of words."""

import numpy as np
from numba import njit

from sgcl.audit.tokens import Tokens
from sgcl.corpus.counts import add, compacted, count, empty_table, joined

# The mean log-likelihood ratio inside the sentence, that of its start, that of its end, and the share of known tokens.
SIGNALS = ("fluency", "start", "end", "known")
_EDGE, _SEEN, _FOLLOWERS, _ALL = 3, 4, 6, 7


class Bigrams:
    def __init__(self, sentences: Tokens, column: int) -> None:
        """`column` chooses one of the tokens' keys."""
        self._column = column
        table = empty_table(2 * len(sentences.rows) + 2 * len(sentences.starts))
        _train(table, sentences.rows[:, column].copy(), sentences.starts)
        self._table = compacted(table)

    def signals(self, sentences: Tokens) -> np.ndarray:
        """[sentence, signal]"""
        return _score(self._table, sentences.rows[:, self._column].copy(), sentences.starts)


@njit(cache=True)
def _train(table: np.ndarray, keys: np.ndarray, starts: np.ndarray) -> None:
    for sentence in range(len(starts) - 1):
        previous, end = _EDGE, starts[sentence + 1]
        for place in range(starts[sentence], end + 1):
            key = keys[place] if place < end else _EDGE
            if add(table, joined(joined(previous, 1), key), 1) == 1:
                add(table, joined(previous, _FOLLOWERS), 1)
            add(table, joined(key, _SEEN), 1)
            add(table, _ALL, 1)
            previous = key


@njit(cache=True)
def _score(table: np.ndarray, keys: np.ndarray, starts: np.ndarray) -> np.ndarray:
    signals, total = np.zeros((len(starts) - 1, len(SIGNALS))), count(table, _ALL)
    for sentence in range(len(signals)):
        first, end = starts[sentence], starts[sentence + 1]
        previous, before = _EDGE, count(table, joined(_EDGE, _SEEN))
        for place in range(first, end + 1):
            key = keys[place] if place < end else _EDGE
            seen, followers = count(table, joined(key, _SEEN)), count(table, joined(previous, _FOLLOWERS)) + 1
            together = count(table, joined(joined(previous, 1), key))
            gain = np.log((together * total / seen + followers) / (before + followers)) if seen else 0.0
            if first < place < end:
                signals[sentence, 0] += gain / (end - first - 1)
            else:
                signals[sentence, 1 if place == first else 2] = gain
            if seen and place < end:
                signals[sentence, 3] += 1 / (end - first)
            previous, before = key, seen
    return signals
