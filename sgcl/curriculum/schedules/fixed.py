"""Zhou et al. 2021: each phase has a set length."""

from typing import Annotated

from sgcl.curriculum.probe import Probe
from sgcl.curriculum.schedules.base import Schedule, ScheduleOptions, Setup
from sgcl.curriculum.schedules.by_subsets import BySubsets
from sgcl.schema import OneOrMore, StepCount, in_steps, refusal


class Fixed(ScheduleOptions):
    lengths = ("phases",)
    by_subsets = restarts_by_default = True
    phases: Annotated[list[StepCount], OneOrMore] | None = None
    """Their lengths. By default all but the last share 30% of the steps."""

    def opening_phases(self, subsets: int, budget: int) -> list[int]:
        """The length of each phase but the last, which takes the rest."""
        phases = self.phases or [0.3 / (subsets - 1)] * subsets
        return [in_steps(phase, budget) for phase in phases[: subsets - 1]]

    def with_shares_in_steps(self, subsets: int, budget: int) -> "Fixed":
        return Fixed(phases=[*self.opening_phases(subsets, budget)])

    def check_budget(self, key: str, subsets: int, budget: int) -> None:
        key += ".phases"
        given = [in_steps(phase, budget) for phase in self.phases or []]
        if given and len(given) not in (subsets - 1, subsets):
            raise refusal(key, f"{subsets} subsets need {subsets - 1} or {subsets} lengths, not {len(given)}")
        opening = sum(self.opening_phases(subsets, budget))
        # Shares are rounded one by one, so their sum may miss by a step each.
        rounding = sum(isinstance(phase, float) for phase in self.phases or [])
        if opening >= budget or sum(given) > budget + rounding:
            raise refusal(
                key,
                f"the phases take {max(opening + 1, sum(given))} steps or more, which exceeds "
                f"`training.steps` ({budget}). Shorten them, or give shares such as 10%.",
            )
        if len(given) == subsets and sum(given) < budget - rounding:
            raise refusal(
                key,
                f"the phases take {sum(given)} steps, but every system trains for `training.steps` ({budget}). "
                "Leave out the last length, and that phase takes the rest.",
            )

    def build(self, setup: Setup) -> Schedule:
        return FixedSchedule(self, setup)


class FixedSchedule(BySubsets):
    def __init__(self, options: Fixed, setup: Setup) -> None:
        super().__init__(options, setup)
        # Without a criterion, all pairs are in subset 1, and the phases only restart the warm-up.
        self._last_phase = len(self.options.phases) + 1

    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        return "length" if steps_in_phase >= self.options.phases[self.current.phase - 1] else None
