"""Learning BPE: the merges of `subword-nmt learn-bpe`, found with arrays in a fraction of its time."""

import heapq
from collections import Counter
from collections.abc import Iterator

import numpy as np

_END_OF_WORD = "</w>"
_FEWEST_OCCURRENCES = 2
# Stands between words, and where a symbol was merged into its left neighbour.
_GAP = -1


def best_merges(word_counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Again and again the most frequent pair of symbols; of equals, the last in alphabetical order."""
    text = _Words(word_counts)
    ranks = list(map(_reverse_order, text.names))
    queue: list[tuple] = []

    def enqueue(count: int, left: int, right: int, places: np.ndarray) -> None:
        if count >= _FEWEST_OCCURRENCES:
            heapq.heappush(queue, (-count, ranks[left], ranks[right], left, right, places))

    for pair in text.pairs_at(np.arange(len(text.symbols) - 1, dtype=np.int32)):
        enqueue(*pair)
    # All occurrences of a pair arise at once, with its younger symbol. After that its count can only fall, so it
    # needs counting again only when it heads the queue.
    while queue:
        *_, left, right, places = heapq.heappop(queue)
        remaining = text.still_holding(left, right, places)
        if len(remaining) < len(places):
            enqueue(int(text.counts[remaining].sum()), left, right, remaining)
            continue
        yield text.names[left], text.names[right]
        changed = text.merge(left, right, places)
        ranks.append(_reverse_order(text.names[-1]))
        for pair in text.pairs_at(changed):
            enqueue(*pair)


def _reverse_order(name: str) -> tuple[int, ...]:
    return (*(-ord(character) for character in name), 1)


class _Words:
    """The symbols of all distinct words, as one linked list. A pair's place is that of its left symbol."""

    def __init__(self, word_counts: Counter[str]) -> None:
        characters = np.frombuffer(" ".join(["", *word_counts, ""]).encode("utf-32-le"), np.int32)
        gaps = characters == ord(" ")
        codes, symbols = np.unique(2 * characters + np.roll(gaps, -1), return_inverse=True)
        self.names = [chr(code // 2) + _END_OF_WORD * (code % 2) for code in codes.tolist()]
        self.symbols = np.where(gaps, _GAP, symbols).astype(np.int32)
        self.counts = np.array([0, *word_counts.values(), 0])[np.cumsum(gaps)]
        self._next = np.arange(1, len(gaps) + 1, dtype=np.int32)
        self._previous = self._next - 2

    def pairs_at(self, places: np.ndarray) -> Iterator[tuple[int, int, int, np.ndarray]]:
        """Each distinct pair's count, symbols and places."""
        left, right = self.symbols[places], self.symbols[self._next[places]]
        within_word = (left != _GAP) & (right != _GAP)
        keys = left[within_word].astype(np.int64) << 32 | right[within_word]
        order = keys.argsort(kind="stable")
        keys, places = keys[order], places[within_word][order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        counts = np.add.reduceat(self.counts[places], starts).tolist()
        bounds = [*starts.tolist(), len(places)]
        for count, key, start, end in zip(counts, keys[starts].tolist(), bounds, bounds[1:], strict=False):
            yield count, *divmod(key, 1 << 32), places[start:end]

    def still_holding(self, left: int, right: int, places: np.ndarray) -> np.ndarray:
        return places[(self.symbols[places] == left) & (self.symbols[self._next[places]] == right)]

    def merge(self, left: int, right: int, places: np.ndarray) -> np.ndarray:
        """Returns the places of the pairs that the new symbol is part of."""
        if left == right:
            # In `a a a` the pairs overlap, and every other one is merged.
            numbers = np.arange(len(places))
            overlaps = np.append(False, self._next[places[:-1]] == places[1:])
            first_of_run = np.maximum.accumulate(np.where(overlaps, 0, numbers))
            places = places[(numbers - first_of_run) % 2 == 0]
        absorbed = self._next[places]
        self.symbols[places], self.symbols[absorbed] = len(self.names), _GAP
        self.names.append(self.names[left] + self.names[right])
        self._next[places] = self._next[absorbed]
        self._previous[self._next[places]] = places
        return np.union1d(self._previous[places], places)
