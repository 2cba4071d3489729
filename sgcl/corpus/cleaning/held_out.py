"""Validation and test sets taken from the training corpus."""

import hashlib
import heapq
from collections.abc import Iterable

from sgcl.corpus.cleaning.overlap import Sentences, wording
from sgcl.corpus.pairs import Pair

_LONGEST_SENTENCE = 1000
# Draw this many times more pairs than needed, since some repeat a sentence that is already taken.
_SPARE = 20


def draw(pairs: Iterable[Pair], size: int, seed: int, taken: Iterable[Pair]) -> list[Pair]:
    """Up to `size` pairs that share no sentence with each other or with `taken`, in corpus order.

    Pairs are drawn by a hash of their text, so one pass is enough, and the order of the corpus does not matter.
    """
    salt = seed.to_bytes(16, "little")

    def lot(pair: Pair) -> bytes:
        return hashlib.blake2b(f"{pair.source}\t{pair.target}".encode(), digest_size=8, salt=salt).digest()

    usable = (pair for pair in pairs if all(0 < len(side) <= _LONGEST_SENTENCE for side in (pair.source, pair.target)))
    seen = Sentences(taken)
    drawn: list[Pair] = []
    for pair in heapq.nsmallest(_SPARE * size + len(seen.sources), usable, key=lot):
        source, target = wording(pair.source), wording(pair.target)
        if len(drawn) < size and source != target and not seen.has_either(source, target):
            seen.add(pair)
            drawn.append(pair)
    return sorted(drawn)
