"""No curriculum: the hardest pairs stay closed, and all others are open from the start."""

from sgcl.curriculum.schedules.base import Schedule, ScheduleOptions, Setup
from sgcl.schema import Share


def pairs_kept(pairs: int, drop: float) -> int:
    return max(1, pairs - round(drop * pairs))


class Filter(ScheduleOptions):
    why_no_restarts = "`filter` has one phase, so there is nothing to restart"
    drop: Share = 0.1
    """The share of the pairs, the hardest, that is never trained on."""

    def build(self, setup: Setup) -> Schedule:
        schedule = Schedule(setup)
        schedule.current.pairs_open = pairs_kept(len(setup.order.ranks), self.drop)
        return schedule
