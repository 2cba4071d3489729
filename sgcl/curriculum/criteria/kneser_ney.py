"""An n-gram language model with interpolated Kneser-Ney smoothing, in sorted arrays."""

from typing import NamedTuple

import numpy as np

from sgcl.curriculum.criteria.sentences import Sentences

DISCOUNT = 0.75


class _Level(NamedTuple):
    """The n-grams of one order. A key is `index * base + token`, where `index` is that of the shorter context."""

    contexts: np.ndarray
    totals: np.ndarray
    followers: np.ndarray
    grams: np.ndarray
    counts: np.ndarray


class KneserNey:
    def __init__(self, text: Sentences, order: int) -> None:
        self._symbols = len(text.word_marks)
        self._base = self._symbols + 1
        context, tables = np.zeros(len(text.tokens), np.int64), []
        for distance in range(order):
            contexts, context = np.unique(self._extended(context, text, distance), return_inverse=True)
            grams, firsts, places = np.unique(
                context * self._base + text.tokens, return_index=True, return_inverse=True
            )
            tables.append((contexts, grams, firsts, places))
        self._levels: list[_Level] = []
        counted: np.ndarray | slice = slice(None)
        for contexts, grams, firsts, places in reversed(tables):
            counts, owners = np.bincount(places[counted]), grams // self._base
            self._levels.insert(0, _Level(contexts, np.bincount(owners, counts), np.bincount(owners), grams, counts))
            # A shorter gram counts once for each longer one that it ends.
            counted = firsts

    def log_probabilities(self, text: Sentences) -> np.ndarray:
        """The natural logarithm of each token's probability."""
        probabilities = np.full(len(text.tokens), 1 / self._symbols)
        context, known = np.zeros(len(text.tokens), np.int64), np.ones(len(text.tokens), bool)
        for distance, level in enumerate(self._levels):
            context, found = _look_up(level.contexts, self._extended(context, text, distance))
            known &= found
            gram, found = _look_up(level.grams, context * self._base + text.tokens)
            mass = found * (level.counts[gram] - DISCOUNT) + DISCOUNT * level.followers[context] * probabilities
            probabilities = np.where(known, mass / level.totals[context], probabilities)
        return np.log(probabilities)

    def _extended(self, context: np.ndarray, text: Sentences, distance: int) -> np.ndarray:
        if not distance:
            return context
        positions = np.arange(len(text.tokens)) - np.repeat(text.starts, text.sizes)
        # Positions before the sentence get a start symbol, whose id follows the vocabulary's last.
        earlier = np.where(positions >= distance, np.roll(text.tokens, distance).astype(np.int64), self._symbols)
        return context * self._base + earlier


def _look_up(table: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Sorted keys are found several times faster.
    distinct, inverse = np.unique(keys, return_inverse=True)
    places = np.searchsorted(table, distinct).clip(max=len(table) - 1)[inverse]
    return places, table[places] == keys
