"""Pairs spoilt on purpose, which show what each kind of noise looks like in this very corpus."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np

from sgcl.audit.signals import Texts
from sgcl.audit.verdicts import Reason
from sgcl.corpus.generated import corruptions

SOURCE, TARGET = 0, 1


class Kind(NamedTuple):
    reason: Reason
    side: int
    spoil: Callable[..., str]
    borrows: bool = False
    """Whether `spoil` also takes the same side of another pair."""


# A reason speaks of the target: it is cut short also where the source has a sentence more.
KINDS = (
    Kind(Reason.MISALIGNED, TARGET, lambda text, other, rng: other, borrows=True),
    Kind(Reason.MISALIGNED, TARGET, corruptions.spliced, borrows=True),
    *(
        kind
        for side, shorter, longer in (
            (SOURCE, Reason.TEXT_ADDED, Reason.CUT_SHORT),
            (TARGET, Reason.CUT_SHORT, Reason.TEXT_ADDED),
        )
        for kind in (
            Kind(shorter, side, corruptions.cut_short),
            Kind(Reason.GARBLED, side, corruptions.shuffled),
            Kind(Reason.GARBLED, side, corruptions.scrambled),
            Kind(shorter, side, corruptions.thinned),
            Kind(longer, side, corruptions.extended, borrows=True),
            Kind(Reason.MISALIGNED, side, corruptions.mingled, borrows=True),
        )
    ),
)


class Decoys(NamedTuple):
    pairs: Texts
    kinds: np.ndarray
    """Indices into `KINDS`."""
    origins: np.ndarray
    """[decoy, 2]: the pair that was spoilt, and the one that lent text to it. Without a lender, both are the first."""


def make_decoys(pairs: Texts, folds: np.ndarray, each: int, rng: Random) -> Decoys:
    """Up to `each` of each kind. Text is lent within a fold, so the models that measure a decoy saw no part of it."""
    members = {fold: np.flatnonzero(folds == fold).tolist() for fold in set(folds.tolist())}
    spoilt, rows = [], []
    for number, kind in enumerate(KINDS):
        for own in rng.sample(range(len(pairs)), min(each, len(pairs))):
            other = rng.choice(members[folds[own]])
            text = kind.spoil(pairs[own][kind.side], *[pairs[other][kind.side]] * kind.borrows, rng)
            # One word cannot be cut or shuffled.
            if text and text != pairs[own][kind.side]:
                spoilt.append((text, pairs[own][TARGET]) if kind.side == SOURCE else (pairs[own][SOURCE], text))
                rows.append((number, own, other if kind.borrows else own))
    table = np.array(rows, np.int64).reshape(-1, 3)
    return Decoys(spoilt, table[:, 0], table[:, 1:])
