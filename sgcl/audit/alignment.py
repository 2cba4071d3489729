"""How well each side's words explain the other's: IBM Model 1 with a diagonal prior (Dyer et al. 2013).

Both directions share one table of links. In training, a pair's own links are taken out of it before the pair is
aligned again. Otherwise rare words would explain whatever they happen to stand beside.
"""

import numpy as np
from numba import njit

from sgcl.audit.counts import add, compacted, count, empty_table, joined
from sgcl.audit.tokens import STEM, Tokens

# For each side: the mean log-likelihood ratio of its words against chance, the mean of the negative ones, the share
# of words that have a link, that share in the last third, and what the diagonal prior adds to the ratio.
SIGNALS = ("gain", "loss", "linked", "linked_at_end", "order")
_PASSES = 3
_MOST_TOKENS = 100
# The weight of a certain link. Weights are bytes, which take little memory and can be subtracted exactly.
_UNIT = 255
_TENSION = 4.0
# Keys of the count table. The side, 0 or 1, is added to the first two.
_SEEN, _LINKED, _ALL_LINKS = 2, 4, 7


class Aligner:
    def __init__(self, sources: Tokens, targets: Tokens) -> None:
        stems = _stems(sources, targets)
        places = np.concatenate([[0], np.cumsum(np.diff(stems[1]) * np.diff(stems[3]))])
        table = empty_table(int(places[-1]) // 2 + 2 * len(sources.rows) + 2 * len(targets.rows))
        _train(table, stems, np.zeros(places[-1], np.uint8), places)
        self._table = compacted(table)

    def signals(self, sources: Tokens, targets: Tokens) -> np.ndarray:
        """[pair, side, signal]"""
        return _score(self._table, _stems(sources, targets))


def _stems(sources: Tokens, targets: Tokens) -> tuple[np.ndarray, ...]:
    """The stems and starts of both sides. Of a long pair, each side keeps the same share."""
    lengths = np.diff(sources.starts), np.diff(targets.starts)
    longest = np.maximum(np.maximum(*lengths), _MOST_TOKENS)
    arrays = []
    for tokens, length in zip((sources, targets), lengths, strict=True):
        kept = -(-length * _MOST_TOKENS // longest)
        is_kept = np.arange(len(tokens.rows)) < np.repeat(tokens.starts[:-1] + kept, length)
        arrays += [tokens.rows[is_kept, STEM], np.concatenate([[0], np.cumsum(kept)])]
    return tuple(arrays)


@njit(cache=True)
def _sides(stems: tuple, pair: int) -> tuple[np.ndarray, np.ndarray]:
    return stems[0][stems[1][pair] : stems[1][pair + 1]], stems[2][stems[3][pair] : stems[3][pair + 1]]


@njit(cache=True)
def _tally(table: np.ndarray, sides: tuple, links: np.ndarray, sign: np.int64) -> None:
    """Add a pair's words and links to the table, or take them out."""
    source, target = sides
    linked = np.zeros((2, _MOST_TOKENS), np.int64)
    for i in range(len(source)):
        for j in range(len(target)):
            amount = sign * np.int64(links[i * len(target) + j])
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
    words = np.zeros((7, 2, max(len(source), len(target))))
    place, rarity, rate, prior = words[0], words[1], words[2], words[3]
    ratio, flat, share = words[4], words[5], words[6]
    for side in range(2):
        for k, stem in enumerate(sides[side]):
            linked = count(table, joined(stem, _LINKED + side)) / _UNIT
            seen = count(table, joined(stem, _SEEN + side)) / _UNIT
            place[side, k] = np.exp(_TENSION * (k + 0.5) / len(sides[side]))
            rarity[side, k] = 1 / (linked + 1)
            # How often the word has a link. If it usually has one, a missing link tells much.
            rate[side, k] = min((linked + 0.5) / (seen + 2), 0.95)
    total = count(table, _ALL_LINKS) / _UNIT + 1
    cells = np.empty((len(source), len(target)))
    for i in range(len(source)):
        for j in range(len(target)):
            cells[i, j] = 0 if is_first_pass else count(table, joined(source[i], target[j]))
    for i in range(len(source)):
        for j in range(len(target)):
            near = min(place[0, i], place[1, j]) / max(place[0, i], place[1, j])
            # Names and numbers are often spelt alike.
            together = cells[i, j] / _UNIT + (source[i] == target[j])
            strength = together * together / (together + 0.2) * total * rarity[0, i] * rarity[1, j]
            if is_first_pass:
                strength = 10.0
            cells[i, j] = near * strength
            for side, k, unknown in ((0, i, rarity[1, j]), (1, j, rarity[0, i])):
                prior[side, k] += near
                ratio[side, k] += near * (strength + unknown)
                flat[side, k] += strength + unknown
    for side in range(2):
        size, others = len(sides[side]), max(len(sides[1 - side]), 1)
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
            signals[side, 4] += (gain - np.log(1 - rate[side, k] + rate[side, k] * flat[side, k] / others)) / size
    for i in range(len(source)):
        for j in range(len(target)):
            # The geometric mean of the two directions' posteriors: a link needs both to agree.
            links[i * len(target) + j] = int(_UNIT * cells[i, j] * np.sqrt(share[0, i] * share[1, j]) + 0.5)


@njit(cache=True)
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
    signals, unused = np.zeros((len(stems[1]) - 1, 2, len(SIGNALS))), np.empty(_MOST_TOKENS**2, np.uint8)
    for pair in range(len(signals)):
        _align(table, _sides(stems, pair), unused, signals[pair], np.bool_(False))
    return signals
