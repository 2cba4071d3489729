"""The first pass over a corpus: the rules that need no model, the sides' lengths, and a sample to learn from."""

import functools
import hashlib
import heapq
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgcl.audit.tokens import MOST_CHARACTERS
from sgcl.audit.verdicts import RawCorpus, Reason
from sgcl.config.audit import Audit
from sgcl.corpus.cleaning.markup import has_broken_encoding, has_markup, is_placeholder
from sgcl.corpus.cleaning.overlap import wording
from sgcl.errors import UserError
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked


class Survey(NamedTuple):
    rules: np.ndarray
    """The `Reason` of the rule that each pair breaks."""
    lengths: np.ndarray
    """[pair, side], in characters."""
    fingerprints: np.ndarray
    sample: list[tuple[str, str]]
    """Distinct pairs that break no rule, in a random order."""


def survey(corpus: RawCorpus, settings: Audit, sample_size: int, threads: int) -> Survey:
    rows, fingerprints = array("i"), array("q")
    # The pairs with the highest fingerprints are a random sample that does not depend on the corpus's order.
    heap: list[int] = []
    sample: dict[int, tuple[str, str]] = {}
    pairs = tracked(((pair.source, pair.target) for pair in corpus.read()), f"pairs of {corpus.name} read", None)
    for chunk in map_chunks(functools.partial(_inspect, settings), pairs, threads):
        for row, fingerprint, texts in chunk:
            rows.extend(row)
            fingerprints.append(fingerprint)
            if not row[0] and (len(heap) < sample_size or fingerprint > heap[0]) and fingerprint not in sample:
                sample[fingerprint] = texts[0][:MOST_CHARACTERS], texts[1][:MOST_CHARACTERS]
                heapq.heappush(heap, fingerprint)
                if len(heap) > sample_size:
                    del sample[heapq.heappop(heap)]
    table = np.asarray(rows).reshape(-1, 3)
    if not table[:, 1:].any(axis=0).all():
        raise UserError(f"{corpus.name}: holds no sentence pairs, since a side has no text.")
    ordered = [sample[fingerprint] for fingerprint in sorted(sample)]
    return Survey(table[:, 0].astype(np.uint8), table[:, 1:].copy(), np.asarray(fingerprints), ordered)


def mark_duplicates(surveys: Sequence[Survey]) -> None:
    """Mark each pair that repeats an earlier one, in its own corpus or in another."""
    fingerprints = np.concatenate([one.fingerprints for one in surveys])
    is_repeat = np.ones(len(fingerprints), bool)
    is_repeat[np.unique(fingerprints, return_index=True)[1]] = False
    for one, own in zip(surveys, np.split(is_repeat, np.cumsum([len(one.rules) for one in surveys])[:-1]), strict=True):
        one.rules[own & (one.rules == Reason.NONE)] = Reason.DUPLICATE


def _inspect(settings: Audit, pairs: list[tuple[str, str]]) -> list[tuple[tuple[int, int, int], int, tuple[str, str]]]:
    def is_broken(text: str) -> bool:
        return has_broken_encoding(text) or (settings.markup and (has_markup(text) or is_placeholder(text)))

    found = []
    for source, target in pairs:
        if not (source and target):
            rule = Reason.EMPTY
        elif is_broken(source) or is_broken(target):
            rule = Reason.MARKUP
        else:
            rule = Reason.COPIED if wording(source) == wording(target) else Reason.NONE
        digest = hashlib.blake2b(f"{source}\t{target}".encode(errors="replace"), digest_size=8).digest()
        row = int(rule), len(source), len(target)
        found.append((row, int.from_bytes(digest, "little", signed=True), (source, target)))
    return found
