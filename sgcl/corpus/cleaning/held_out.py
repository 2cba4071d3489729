"""Validation and test sets taken from the training corpus.

Pairs are drawn by a hash of their text, so one pass is enough, and the order of the corpus does not matter.
"""

import hashlib
import heapq
from collections.abc import Callable, Iterable
from itertools import filterfalse

from sgcl.corpus.cleaning.overlap import Copies, Sentences, Wordings, wording
from sgcl.corpus.pairs import Pair, comparable

_LONGEST_SENTENCE = 1000
# In a repetitive memory, most candidates have near copies.
_CANDIDATES_PER_PAIR, _FEWEST_CANDIDATES = 10, 5000
# Holding out a sentence that is this common would keep the model from learning much of what it is for.
_MANY_COPIES = 10


def candidates(pairs: Iterable[Pair], size: int, seed: int, name: str) -> list[Pair]:
    """Distinct pairs to choose the set `name` from, in a random order."""
    lot = _lottery(seed, lambda pair: f"{name}\t{comparable(pair.source)}\t{comparable(pair.target)}")
    most, first = max(_CANDIDATES_PER_PAIR * size, _FEWEST_CANDIDATES), dict[bytes, Pair]()
    for pair in filter(_is_usable, pairs):
        first.setdefault(lot(pair), pair)
        if len(first) > 2 * most:
            first = dict(sorted(first.items())[:most])
    return [first[number] for number in sorted(first)[:most]]


def without_near_copies(pairs: list[Pair], copies: Copies, size: int) -> list[Pair]:
    """Those with many copies come last. A corpus of little but near copies has no better test, and keeps them."""
    distinct = list(filterfalse(copies.are_near, pairs))
    return sorted(distinct if 10 * len(distinct) >= size else pairs, key=lambda pair: copies.of(pair) > _MANY_COPIES)


def choose(pairs: list[Pair], copies: Copies, size: int, most_dropped: int, taken: Iterable[Pair]) -> list[Pair]:
    """The first `size` pairs that share no sentence with each other or with `taken`, in the corpus's order.

    Training loses them and their copies: at most about `most_dropped` pairs.
    """
    seen, chosen = Sentences(taken), list[Pair]()
    for pair in pairs:
        if len(chosen) < size and copies.of(pair) <= most_dropped and not seen.shares_with(pair):
            seen.add(pair)
            chosen.append(pair)
            most_dropped -= copies.of(pair)
    return sorted(chosen)


def draw_unchecked(pairs: Iterable[Pair], size: int, seed: int, taken: list[Pair]) -> list[Pair]:
    """For `cleaning.leaks: false`: any pairs that share no wording with each other or with `taken`."""
    lot = _lottery(seed, lambda pair: f"{pair.source}\t{pair.target}")
    seen, drawn = Wordings(taken), list[Pair]()
    for pair in heapq.nsmallest(20 * size + len(taken), filter(_is_usable, pairs), key=lot):
        if len(drawn) < size and wording(pair.source) != wording(pair.target) and not seen.shares_with(pair):
            seen.add(pair)
            drawn.append(pair)
    return sorted(drawn)


def _lottery(seed: int, text_of: Callable[[Pair], str]) -> Callable[[Pair], bytes]:
    salt = seed.to_bytes(16, "little")
    return lambda pair: hashlib.blake2b(text_of(pair).encode(), digest_size=8, salt=salt).digest()


def _is_usable(pair: Pair) -> bool:
    return all(0 < len(side) <= _LONGEST_SENTENCE for side in pair.sentences)
