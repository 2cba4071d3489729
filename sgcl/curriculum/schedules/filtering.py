"""No curriculum: the hardest pairs stay closed, and all others are open from the start."""

from sgcl.curriculum.probe import Array
from sgcl.curriculum.schedules.base import Schedule, ScheduleOptions, Setup
from sgcl.schema import Share


def kept_by_filter(ranks: Array, drop: float, trusted: Array | None = None) -> Array:
    """Whether each pair stays. `drop` is a share of all pairs, but only untrusted ones are dropped."""
    dropped = min(len(ranks) - 1, round(drop * len(ranks)))
    if trusted is None or not dropped:
        return ranks < len(ranks) - dropped
    candidates = ranks[~trusted]
    candidates.sort()
    return trusted | (ranks < candidates[-dropped:].min(initial=len(ranks)))


class Filter(ScheduleOptions):
    why_no_restarts = "`filter` has one phase, so there is nothing to restart"
    spares_trusted = True
    drop: Share = 0.1
    """The share that is left out."""

    def build(self, setup: Setup) -> Schedule:
        return FilterSchedule(setup, kept_by_filter(setup.order.ranks, self.drop, setup.trusted))


class FilterSchedule(Schedule):
    """Opens the pairs that are marked as kept."""

    def __init__(self, setup: Setup, kept: Array) -> None:
        super().__init__(setup)
        self._open(kept)

    def open_pairs(self) -> Array:
        return self._is_open.nonzero()[0]

    def _open(self, kept: Array) -> None:
        self._is_open, self.current.pairs_open = kept, int(kept.sum())
