"""Zhou et al. 2021: move on when the model recovers the newest subset better than the guide does."""

from pydantic import PositiveInt

from sgcl.curriculum.probe import Probe
from sgcl.curriculum.schedules.base import Check, Schedule, Setup
from sgcl.curriculum.schedules.by_subsets import BySubsets, CappedPhases
from sgcl.schema import StepCount


class Dynamic(CappedPhases):
    lengths = ("first_check", "check_every", "cap")
    restarts_by_default = needs_guide_translations = True
    sample: PositiveInt = 3000
    """Pairs that each check translates."""
    first_check: StepCount = 20 / 300
    check_every: StepCount = 10 / 300
    """Steps to a phase's first check, and between checks."""
    wins: PositiveInt = 2
    """Wins in a row that end a phase."""
    cap: StepCount | None = None
    """A phase's greatest length. By default all but the last share 60%."""

    def with_shares_in_steps(self, subsets: int, budget: int) -> "Dynamic":
        # From seven subsets on, the default cap would come before the second default check.
        many_subsets = subsets >= 7 and not self.non_default_values().keys() & set(self.lengths)
        shares = {key: getattr(self, key) * 3 / (subsets - 1) for key in ("first_check", "check_every") if many_subsets}
        return CappedPhases.with_shares_in_steps(self.model_copy(update=shares), subsets, budget)

    def build(self, setup: Setup) -> Schedule:
        return DynamicSchedule(self, setup)


class DynamicSchedule(BySubsets):
    options: Dynamic

    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        options = self.options
        since_first_check = steps_in_phase - options.first_check
        if since_first_check >= 0 and since_first_check % options.check_every == 0:
            scores = probe.recovery(self._sample_of_newest(options.sample))
            self.checks.append(Check(self.current.phase, step, *scores))
            latest = self._checks_of_phase()[-options.wins :]
            if sum((check.model_recovery or 0) > (check.vanilla_recovery or 0) for check in latest) == options.wins:
                return "won"
        return "cap" if options.cap is not None and steps_in_phase >= options.cap else None
