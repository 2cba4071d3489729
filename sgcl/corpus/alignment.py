"""How well each side's words explain the other's: IBM Model 1 with a diagonal prior (Dyer et al. 2013).

The audit scores pairs with it, and MERT takes its lexicon from it. Both directions share one table of links.
In training, a pair's own links are taken out of it before the pair is aligned again. Otherwise rare words would explain
whatever they happen to stand beside.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from sgcl.corpus.counts import add, compacted, count, empty_table, joined

# For each side: the mean log-likelihood ratio of its words against chance, the mean of the negative ones, the share
# of words that have a link, that share in the last third, and what the diagonal prior adds to the ratio.
SIGNALS = ("gain", "loss", "linked", "linked_at_end", "order")
_PASSES = 3
# A word is compared with so many words around its own place, so that time follows the number of words.
_BAND = 32
# The weight of a certain link. Weights are bytes, which take little memory and can be subtracted exactly.
_UNIT = 255
_TENSION = 4.0
# Keys of the count table. The side, 0 or 1, is added to the first two.
_SEEN, _LINKED, _ALL_LINKS = 2, 4, 7


class Words(NamedTuple):
    """The keys of both sides' words. Sentence n begins at `starts[n]`. Equal keys are words that are spelt alike."""

    sources: np.ndarray
    source_starts: np.ndarray
    targets: np.ndarray
    target_starts: np.ndarray


class Aligner:
    def __init__(self, words: Words) -> None:
        self._table = compacted(_trained(words)[0])

    def signals(self, words: Words) -> np.ndarray:
        """[pair, side, signal]"""
        return _score(self._table, tuple(words))


def expected_links(words: Words) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each link: its index in `sources`, its index in `targets`, and its probability."""
    _, links, places = _trained(words)
    found = _listed(tuple(words), links, places)
    return found[0], found[1], found[2] / np.float32(_UNIT)


def _trained(words: Words) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table, the links of all pairs, and where those of each pair begin."""
    sources, targets = np.diff(words.source_starts), np.diff(words.target_starts)
    places = np.concatenate([[0], np.cumsum(sources * _width.py_func(sources, targets))])
    table = empty_table(int(places[-1]) // 2 + 2 * len(words.sources) + 2 * len(words.targets))
    _train(table, tuple(words), links := np.zeros(places[-1], np.uint8), places)
    return table, links, places


@njit(cache=True)
def _width(sources: Any, targets: Any) -> Any:
    """How many target words each source word is compared with."""
    return np.minimum(targets, np.maximum(_BAND, _BAND * targets // np.maximum(sources, 1)))


@njit("i8(i8, i8, i8, i8)", cache=True)
def _first(i: int, sources: int, targets: int, width: int) -> int:
    """The first target word that source word `i` is compared with."""
    return 0 if width == targets else min(max((2 * i + 1) * targets // (2 * sources) - width // 2, 0), targets - width)


@njit(cache=True)
def _sides(stems: tuple, pair: int) -> tuple[np.ndarray, np.ndarray]:
    return stems[0][stems[1][pair] : stems[1][pair + 1]], stems[2][stems[3][pair] : stems[3][pair + 1]]


@njit(cache=True)
def _tally(table: np.ndarray, sides: tuple, links: np.ndarray, sign: np.int64) -> None:
    """Add a pair's words and links to the table, or take them out."""
    source, target = sides
    linked, width = np.zeros((2, max(len(source), len(target))), np.int64), _width(len(source), len(target))
    for i in range(len(source)):
        first = _first(i, len(source), len(target), width)
        for j in range(first, first + width):
            amount = sign * np.int64(links[i * width + j - first])
            if amount:
                add(table, joined(source[i], target[j]), amount)
                linked[0, i] += amount
                linked[1, j] += amount
    for side in range(2):
        for place, stem in enumerate(sides[side]):
            add(table, joined(stem, _SEEN + side), sign * _UNIT)
            add(table, joined(stem, _LINKED + side), linked[side, place])
    add(table, _ALL_LINKS, sign * _UNIT * min(len(source), len(target)))


@njit(cache=True)
def _align(
    table: np.ndarray, sides: tuple, links: np.ndarray, signals: np.ndarray, is_first_pass: bool | np.bool_
) -> None:
    """Write the pair's expected links and its signals."""
    source, target = sides
    # One allocation for all that is kept of each word: [quantity, side, word].
    words = np.zeros((8, 2, max(len(source), len(target))))
    place, rarity, rate, prior = words[0], words[1], words[2], words[3]
    ratio, flat, share, others = words[4], words[5], words[6], words[7]
    for side in range(2):
        for k, stem in enumerate(sides[side]):
            linked = count(table, joined(stem, _LINKED + side)) / _UNIT
            seen = count(table, joined(stem, _SEEN + side)) / _UNIT
            place[side, k] = np.exp(_TENSION * (k + 0.5) / len(sides[side]))
            rarity[side, k] = 1 / (linked + 1)
            # How often the word has a link. If it usually has one, a missing link tells much.
            rate[side, k] = min((linked + 0.5) / (seen + 2), 0.95)
    total = count(table, _ALL_LINKS) / _UNIT + 1
    width = _width(len(source), len(target))
    cells = np.empty((len(source), width))
    for i in range(len(source)):
        first = _first(i, len(source), len(target), width)
        for cell in range(width):
            cells[i, cell] = 0 if is_first_pass else count(table, joined(source[i], target[first + cell]))
    for i in range(len(source)):
        first = _first(i, len(source), len(target), width)
        for cell in range(width):
            j = first + cell
            near = min(place[0, i], place[1, j]) / max(place[0, i], place[1, j])
            # Names and numbers are often spelt alike.
            together = cells[i, cell] / _UNIT + (source[i] == target[j])
            strength = together * together / (together + 0.2) * total * rarity[0, i] * rarity[1, j]
            if is_first_pass:
                strength = 10.0
            cells[i, cell] = near * strength
            for side, k, unknown in ((0, i, rarity[1, j]), (1, j, rarity[0, i])):
                prior[side, k] += near
                ratio[side, k] += near * (strength + unknown)
                flat[side, k] += strength + unknown
                others[side, k] += 1
    for side in range(2):
        size = len(sides[side])
        for k in range(size):
            own = rate[side, k] * ratio[side, k] / max(prior[side, k], 1e-9)
            likelihood = 1 - rate[side, k] + own
            share[side, k] = rate[side, k] / max(prior[side, k], 1e-9) / likelihood
            gain = np.log(likelihood)
            signals[side, 0] += min(gain, 4) / size
            signals[side, 1] += min(gain, 0) / size
            signals[side, 2] += own / likelihood / size
            if k >= size * 2 // 3:
                signals[side, 3] += own / likelihood / (size - size * 2 // 3)
            unordered = 1 - rate[side, k] + rate[side, k] * flat[side, k] / max(others[side, k], 1)
            signals[side, 4] += (gain - np.log(unordered)) / size
    for i in range(len(source)):
        first = _first(i, len(source), len(target), width)
        for cell in range(width):
            # The geometric mean of the two directions' posteriors: a link needs both to agree.
            links[i * width + cell] = int(_UNIT * cells[i, cell] * np.sqrt(share[0, i] * share[1, first + cell]) + 0.5)


@njit(cache=True, nogil=True)
def _train(table: np.ndarray, stems: tuple, links: np.ndarray, places: np.ndarray) -> None:
    unused = np.zeros((2, len(SIGNALS)))
    for turn in range(_PASSES + 1):
        for pair in range(len(places) - 1):
            sides, own = _sides(stems, pair), links[places[pair] : places[pair + 1]]
            if turn:
                _tally(table, sides, own, np.int64(-1))
            _align(table, sides, own, unused, turn == 0)
            _tally(table, sides, own, np.int64(1))


@njit(cache=True)
def _score(table: np.ndarray, stems: tuple) -> np.ndarray:
    signals = np.zeros((len(stems[1]) - 1, 2, len(SIGNALS)))
    for pair in range(len(signals)):
        sides = _sides(stems, pair)
        unused = np.empty(_BAND * max(len(sides[0]), len(sides[1])), np.uint8)
        _align(table, sides, unused, signals[pair], np.bool_(False))
    return signals


@njit(cache=True)
def _listed(stems: tuple, links: np.ndarray, places: np.ndarray) -> np.ndarray:
    found, size = np.empty((3, np.count_nonzero(links)), np.int32), 0
    for pair in range(len(places) - 1):
        source, target = _sides(stems, pair)
        width = _width(len(source), len(target))
        for cell in np.flatnonzero(links[places[pair] : places[pair + 1]]):
            i, j = cell // width, _first(cell // width, len(source), len(target), width) + cell % width
            found[:, size] = stems[1][pair] + i, stems[3][pair] + j, np.int64(links[places[pair] + cell])
            size += 1
    return found
