"""Zhou et al. 2020: move on when the model grows no surer of the newest subset."""

import math
from typing import Annotated

from pydantic import Field, PositiveInt

from sgcl.curriculum.probe import Probe
from sgcl.curriculum.schedules.base import Check, Schedule, Setup
from sgcl.curriculum.schedules.by_subsets import BySubsets, CappedPhases
from sgcl.schema import Share, StepCount


class Uncertainty(CappedPhases):
    lengths = ("check_every", "cap")
    sample: PositiveInt = 1000
    passes: Annotated[int, Field(ge=2)] = 5
    dropout: Share | None = None
    """A check's pairs, passes and dropout, by default the model's or 0.1."""
    check_every: StepCount | None = None
    """By default a pass, but at most `cap` / (2 `patience` + 2)."""
    patience: PositiveInt = 4
    """Checks without a new low that end a phase."""
    cap: StepCount | None = None
    """As for `dynamic`."""

    def build(self, setup: Setup) -> Schedule:
        return UncertaintySchedule(self, setup)


class UncertaintySchedule(BySubsets):
    def __init__(self, options: Uncertainty, setup: Setup) -> None:
        super().__init__(options, setup)
        self._steps_of_pass: dict[int, int] = {}

    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        options = self.options
        if steps_in_phase % (options.check_every or self._default_interval(probe)) == 0:
            scores = probe.dropout_scores(self._sample_of_newest(options.sample), options.passes, options.dropout)
            self.checks.append(Check(self.current.phase, step, uncertainty=float(scores.var(axis=0).mean())))
            values = [check.uncertainty or 0.0 for check in self._checks_of_phase()]
            if len(values) - 1 - values.index(min(values)) >= options.patience:
                return "settled"
        return "cap" if options.cap is not None and steps_in_phase >= options.cap else None

    def _default_interval(self, probe: Probe) -> int:
        """One pass over the open pairs, or less if the cap would then end the phase before `patience` could."""
        if (phase := self.current.phase) not in self._steps_of_pass:
            self._steps_of_pass[phase] = math.ceil(probe.tokens()[self.open_pairs()].sum() / probe.tokens_per_step())
        steps, cap = self._steps_of_pass[phase], self.options.cap
        return min(steps, max(1, int(cap) // (2 * (self.options.patience + 1)))) if cap else steps
