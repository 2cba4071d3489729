"""The first pass over a corpus: the sides' lengths, the pairs that repeat, and a sample to learn from."""

import hashlib
import heapq
from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgcl.audit.verdicts import RawCorpus
from sgcl.corpus.pairs import comparable
from sgcl.errors import UserError
from sgcl.runtime.progress import tracked

# A sample of long pairs has fewer of them, which bounds the time and memory of learning.
_CHARACTERS_PER_PAIR = 300


class Survey(NamedTuple):
    lines: np.ndarray
    lengths: np.ndarray
    """[pair, side], in characters."""
    fingerprints: np.ndarray
    sample: list[tuple[str, str]]
    """Distinct pairs, in a random order."""


def texts_of(corpus: RawCorpus, stage: str, total: int) -> Iterator[tuple[str, str]]:
    for pair in tracked(corpus.read(), f"pairs of {corpus.name} {stage}", total):
        yield comparable(pair.source), comparable(pair.target)


def survey(corpus: RawCorpus, sample_size: int) -> Survey:
    lines, lengths, fingerprints = array("q"), array("i"), array("q")
    # The pairs with the highest fingerprints are a random sample that does not depend on the corpus's order.
    heap: list[int] = []
    sample: dict[int, tuple[str, str]] = {}
    room, lowest = sample_size * _CHARACTERS_PER_PAIR, -(2**63)
    for pair in tracked(corpus.read(), f"pairs of {corpus.name} read", None):
        source, target = comparable(pair.source), comparable(pair.target)
        digest = hashlib.blake2b(f"{source}\t{target}".encode(errors="replace"), digest_size=8).digest()
        fingerprints.append(fingerprint := int.from_bytes(digest, "little", signed=True))
        lines.append(pair.line)
        lengths.extend((len(source), len(target)))
        if fingerprint > lowest and fingerprint not in sample:
            sample[fingerprint] = source, target
            heapq.heappush(heap, fingerprint)
            room -= len(source) + len(target)
            while len(heap) > sample_size or room < 0:
                room += sum(map(len, sample.pop(lowest := heapq.heappop(heap))))
    sizes = np.asarray(lengths).reshape(-1, 2)
    if not sizes.any(axis=0).all():
        raise UserError(f"{corpus.name}: holds no sentence pairs, since a side has no text.")
    return Survey(np.asarray(lines), sizes, np.asarray(fingerprints), [sample[key] for key in sorted(sample)])


def repeats(surveys: list[Survey]) -> list[np.ndarray]:
    """For each corpus: whether each pair repeats an earlier one, there or in another corpus."""
    fingerprints = np.concatenate([one.fingerprints for one in surveys])
    is_repeat = np.ones(len(fingerprints), bool)
    is_repeat[np.unique(fingerprints, return_index=True)[1]] = False
    return np.split(is_repeat, np.cumsum([len(one.lines) for one in surveys])[:-1])


def rivals(wordings: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """For each kept pair, the index of one that has its source and another translation, or else -1.

    `wordings` is [pair, side], and holds hashes.
    """
    kept, found = np.flatnonzero(is_kept), np.full(len(is_kept), -1, np.int32)
    _, firsts, groups = np.unique(wordings[kept, 0], return_index=True, return_inverse=True)
    firsts = kept[firsts[groups]]
    differs = wordings[kept, 1] != wordings[firsts, 1]
    found[kept[differs]] = firsts[differs]
    starts, places = np.unique(firsts[differs], return_index=True)
    found[starts] = kept[differs][places]
    return found
