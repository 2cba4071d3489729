"""Schedules with a phase for each subset. They differ in when a phase ends."""

from typing import Any

from sgcl.curriculum.probe import Array, Probe
from sgcl.curriculum.schedules.base import Check, Schedule, ScheduleOptions, Setup
from sgcl.schema import refusal


class CappedPhases(ScheduleOptions):
    """The options of a schedule whose phases end by a check, or at `cap`. The first of `lengths` is the first check."""

    by_subsets = True

    def with_shares_in_steps(self, subsets: int, budget: int) -> Any:
        capped = self.model_copy(update={"cap": dict(self)["cap"] or 0.6 / (subsets - 1)})
        return ScheduleOptions.with_shares_in_steps(capped, subsets, budget)

    def check_budget(self, key: str, subsets: int, budget: int) -> None:
        steps, first = dict(self.with_shares_in_steps(subsets, budget)), self.lengths[0]
        if (cap := steps["cap"]) * (subsets - 1) >= budget:
            raise refusal(
                f"{key}.cap",
                f"{subsets - 1} phases of up to {cap} steps leave the last phase nothing of "
                f"`training.steps` ({budget}). Lower the cap, or give a share such as 20%.",
            )
        if (step := steps[first] or 0) > cap:
            raise refusal(f"{key}.{first}", f"step {step} lies past the cap of {cap}, so no check would ever run")


class BySubsets(Schedule):
    def __init__(self, options: Any, setup: Setup) -> None:
        super().__init__(setup)
        self.options, self._last_phase = options, int(self.order.subsets.max())
        self.current.pairs_open = len(self.open_pairs())

    def open_pairs(self) -> Array:
        subsets, phase = self.order.subsets, self.current.phase
        return (subsets == phase if self.setup.one_pass else subsets <= phase).nonzero()[0]

    def after_step(self, step: int, probe: Probe) -> bool:
        if self.current.phase == self._last_phase:
            return False
        reason = self._reason_to_move_on(step, step - self.current.first_step + 1, probe)
        if reason:
            self.end_phase(step, reason)
            if self.current.phase + 1 < self._last_phase:
                self.order.refresh(step, probe)
            self._open_next(step + 1)
            self.current.pairs_open = len(self.open_pairs())
        return bool(reason)

    def _sample_of_newest(self, size: int) -> Array:
        return self.order.sample(self.current.phase, size, self.setup.seed)

    def _checks_of_phase(self) -> list[Check]:
        return [check for check in self.checks if check.phase == self.current.phase]

    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        """What `phases.tsv` shows as `ended_by`, or None if the phase goes on."""
        raise NotImplementedError
