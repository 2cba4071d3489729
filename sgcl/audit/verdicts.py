"""What an audit is given, and what it finds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from sgcl.corpus.cleaning.misalignment import Slip
from sgcl.corpus.pairs import Pair

# With fewer distinct pairs, the models learn too few words for the estimate to be relied on.
SURE_FROM = 5000
# With fewer, only the rules and the language are checked.
SCORED_FROM = 100


class Reason(IntEnum):
    NONE = 0
    MISALIGNED = 1
    WRONG_LANGUAGE = 2
    COPIED = 3
    CUT_SHORT = 4
    GARBLED = 5
    MARKUP = 6
    DUPLICATE = 7
    EMPTY = 8

    @property
    def label(self) -> str:
        special = {Reason.NONE: "", Reason.MARKUP: "markup or broken encoding"}
        return special.get(self, self.name.lower().replace("_", " "))


@dataclass(frozen=True)
class RawCorpus:
    name: str
    read: Callable[[], Iterable[Pair]]
    """Gives the same untokenized pairs at each call."""
    trusted: bool = False
    """Only the rules drop its pairs, and never a score."""
    signals: Sequence[np.ndarray] = ()
    """Each has a value for each pair, which is higher for noise, or NaN."""


@dataclass(frozen=True)
class Verdicts:
    """What the audit found in one corpus. Each array has a value for each pair, in order."""

    name: str
    trusted: bool
    cut: float
    noise: np.ndarray
    """The estimated probability that the pair is noise. It is 1 where a rule applies."""
    keep: np.ndarray
    spared: np.ndarray
    """Whether a trusted corpus holds the pair, so that no score drops it."""
    sound_source: np.ndarray
    """Whether the source is worth translating anew, if the pair is noise."""
    suspicion: np.ndarray
    """The likeliest `Reason` for the pair to be noise, also where it is kept."""
    slips: list[Slip]
    cautions: list[str]

    @property
    def reason(self) -> np.ndarray:
        """Why the pair is dropped, or would be if its corpus were not trusted. `Reason.NONE` below the cut."""
        return np.where(self.keep & (self.noise < self.cut), np.uint8(Reason.NONE), self.suspicion)

    @property
    def share(self) -> float:
        """The estimated share of noise, which does not depend on the cut."""
        return float(self.noise.mean(dtype=np.float64))

    @property
    def shares(self) -> np.ndarray:
        """The estimated share of noise for each `Reason`."""
        return np.bincount(self.suspicion, self.noise, len(Reason)) / len(self.noise)

    @property
    def dropped(self) -> np.ndarray:
        """The count of dropped pairs, by `Reason`."""
        return np.bincount(self.suspicion[~self.keep], minlength=len(Reason))
