"""The training pairs as a translation memory, which suggests pieces of a translation (Zhang et al. 2018).

A source's neighbours are the pairs whose sources are most like it, by the cosine of their n-grams' inverse frequencies.
A piece is an n-gram of a neighbour's target. Its value is the similarity of the nearest neighbour that has it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

ORDER, NEIGHBOURS = 3, 30
# An n-gram's key has so many bits for each subword, which hold its number plus 1. The last subword has the lowest.
BITS = 20
# An n-gram of more pairs than this tells little, and would take the most time.
_MOST_PAIRS_OF_NGRAM = 2000


class Pieces(NamedTuple):
    keys: np.ndarray
    """In rising order."""
    values: np.ndarray

    def total(self, subwords: Sequence[int]) -> float:
        """Of a translation with its end symbol. A piece counts once, so that repeating it gains nothing."""
        keys, _ = _ngrams(np.array(subwords), [len(subwords)])
        return float(self.values[_places(keys, self.keys)].sum())


class Memory(NamedTuple):
    ngrams: np.ndarray
    """The keys of the sources' n-grams, in rising order."""
    first_places: np.ndarray
    """Where each of them begins in `pairs`."""
    pairs: np.ndarray
    norms: np.ndarray
    targets: np.ndarray
    target_starts: np.ndarray

    @classmethod
    def of(cls, sources: np.ndarray, source_starts: np.ndarray, targets: np.ndarray, starts: np.ndarray) -> "Memory":
        """Each side has the subwords of all its sentences in a row. Sentence n begins at `starts[n]`."""
        keys, pairs = _ngrams(sources, np.diff(source_starts))
        order = np.argsort(keys, kind="stable")
        keys, pairs = keys[order], pairs[order]
        is_new = np.append(True, (keys[1:] != keys[:-1]) | (pairs[1:] != pairs[:-1]))
        (ngrams, counts), pairs = np.unique(keys[is_new], return_counts=True), pairs[is_new]
        norms = np.sqrt(np.bincount(pairs, np.repeat(np.log(len(starts) / counts) ** 2, counts)))
        kept = counts <= _MOST_PAIRS_OF_NGRAM
        return cls(
            ngrams[kept], np.append(0, counts[kept].cumsum()), pairs[kept.repeat(counts)], norms, targets, starts
        )

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        return cls(*(np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in cls._fields))

    def save(self, folder: Path) -> None:
        for name, array in self._asdict().items():
            np.save(folder / f"{name}.npy", array)

    def pieces(self, source: Sequence[int], is_trained_on: bool = False) -> Pieces:
        """A source that `is_trained_on` does not get the pairs that have all its n-grams, such as its own."""
        places = _places(_ngrams(np.array(source), [len(source)])[0], self.ngrams)
        sharing, counts = _stretches(self.pairs, self.first_places, places)
        weights = np.log(len(self.target_starts) / counts) ** 2
        pairs, which, shared = np.unique(sharing, return_inverse=True, return_counts=True)
        similarities = np.bincount(which, weights.repeat(counts)) / self.norms[pairs] / np.sqrt(weights.sum())
        if is_trained_on:
            similarities[shared == len(places)] = 0
        nearest = np.argsort(-similarities, kind="stable")[:NEIGHBOURS]
        keys, neighbours = _ngrams(*_stretches(self.targets, self.target_starts, pairs[nearest]))
        keys, firsts = np.unique(keys, return_index=True)
        return Pieces(keys, similarities[nearest][neighbours[firsts]])


def _ngrams(subwords: np.ndarray, sizes: Sequence[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The key of each n-gram of these sentences, and its sentence. Those of one length are in the sentences' order."""
    sentences, numbers = np.arange(len(sizes), dtype=np.int32).repeat(sizes), subwords.astype(np.int64) + 1
    keys, found, owners = numbers, [numbers], [sentences]
    for distance in range(1, ORDER):
        keys, is_within = keys[:-1] << BITS | numbers[distance:], sentences[:-distance] == sentences[distance:]
        found.append(keys[is_within])
        owners.append(sentences[distance:][is_within])
    return np.concatenate(found), np.concatenate(owners)


def _places(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Where the sorted `known` has any of the keys."""
    places = known.searchsorted(keys)
    return np.unique(places[known.searchsorted(keys, "right") > places])


def _stretches(values: np.ndarray, starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chosen stretches of `values` in a row, and their sizes."""
    sizes = starts[chosen + 1] - starts[chosen]
    return values[np.arange(sizes.sum()) + np.repeat(starts[chosen] - sizes.cumsum() + sizes, sizes)], sizes
