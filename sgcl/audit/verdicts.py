"""What an audit is given, and what it finds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sgcl.corpus.cleaning.misalignment import Slip
from sgcl.corpus.origins import Part, Place, place_of
from sgcl.corpus.pairs import Pair

# With fewer distinct pairs, the models learn too few words for the estimate to be relied on.
SURE_FROM = 5000
# With fewer, only the rules and the language are checked.
SCORED_FROM = 100


class Reason(IntEnum):
    NONE = 0
    # What the scores tell.
    MISALIGNED = 1
    WRONG_LANGUAGE = 2
    CUT_SHORT = 3
    TEXT_ADDED = 4
    GARBLED = 5
    # What the rules tell. From `COPIED` on the source is sound, and from `NUMBERS_DIFFER` on a span differs.
    DUPLICATE = 6
    EMPTY = 7
    BROKEN_ENCODING = 8
    PLACEHOLDER = 9
    TAGS_DIFFER = 10
    COPIED = 11
    NUMBERS_DIFFER = 12
    PLACEHOLDERS_DIFFER = 13
    CODE_DIFFERS = 14
    ADDRESSES_DIFFER = 15

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ") if self else ""


class Difference(NamedTuple):
    reason: Reason
    source: list[str]
    target: list[str]
    """What each side alone has."""
    is_conflict: bool
    """Whether one thing stands for another. What one side merely lacks may be put in words there."""

    @property
    def is_worth_mending(self) -> bool:
        """Small and round numbers are often put in words."""
        is_long = (sum(map(str.isdigit, text.rstrip("0., "))) > 2 for text in self.source + self.target)
        return self.is_conflict or self.reason != Reason.NUMBERS_DIFFER or any(is_long)

    def __str__(self) -> str:
        sides = ((" ".join(self.source), "source"), (" ".join(self.target), "target"))
        return f"{self.reason.label}: " + ", ".join(f"{text[:200]} in the {side}" for text, side in sides if text)


@dataclass(frozen=True)
class RawCorpus:
    name: str
    read: Callable[[], Iterable[Pair]]
    """Gives the same untokenized pairs at each call."""
    trusted: bool = False
    """Only the rules drop its pairs, and never a score."""
    signals: Sequence[np.ndarray] = ()
    """Each has a value for each pair, which is higher for noise, or NaN."""
    parts: list[Part] = field(default_factory=list)
    """Its files, once it has been read."""


@dataclass(frozen=True)
class Verdicts:
    """What the audit found in one corpus. Each array has a value for each pair, in order."""

    corpus: RawCorpus
    cut: float
    characters: int
    parts: list[Part]
    lines: np.ndarray
    noise: np.ndarray
    """The estimated probability that the pair is noise. It is 1 where a rule applies."""
    keep: np.ndarray
    spared: np.ndarray
    """Whether a trusted corpus holds the pair, so that no score drops it."""
    sound_source: np.ndarray
    """Whether the source is worth translating anew, if the pair is noise."""
    suspicion: np.ndarray
    """The likeliest `Reason` for the pair to be noise, also where it is kept."""
    has_difference: np.ndarray
    differences: Callable[[tuple[str, str]], list[Difference]]
    """Finds them again, so that they need not be held."""
    rival: np.ndarray
    """The index of a kept pair with the same source and another translation, or -1."""
    slips: list[Slip]
    cautions: list[str]
    had_encoder: bool

    def place(self, index: int) -> Place:
        return place_of(int(self.lines[index]), self.parts)

    @property
    def is_duplicate(self) -> np.ndarray:
        return self.suspicion == Reason.DUPLICATE

    @property
    def stretches(self) -> list[tuple[Place, Place, int]]:
        return [(self.place(slip.first), self.place(slip.last), slip.offset) for slip in self.slips]

    @property
    def reason(self) -> np.ndarray:
        """Why the pair is dropped, or would be if its corpus were not trusted. `Reason.NONE` below the cut."""
        return np.where(self.keep & (self.noise < self.cut), np.uint8(Reason.NONE), self.suspicion)

    @property
    def share(self) -> float:
        """The estimated share of noise, which does not depend on the cut. Duplicates are no noise."""
        return float(self.shares.sum() - self.shares[Reason.DUPLICATE])

    @property
    def shares(self) -> np.ndarray:
        """The estimated share of the pairs for each `Reason`."""
        weights = np.where(self.is_duplicate, 1, self.noise)
        return np.bincount(self.suspicion, weights, len(Reason)) / len(self.noise)

    @property
    def dropped(self) -> np.ndarray:
        """The count of dropped pairs, by `Reason`."""
        return np.bincount(self.suspicion[~self.keep], minlength=len(Reason))
