"""How pairs are ranked, and when each subset opens."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from sgcl.config.section import OneOrMore, Section
from sgcl.config.step_count import StepCount, in_steps

Engine = Literal["ctranslate2", "fairseq"]
Metric = Literal["bleu", "chrf", "ter"]
Smoothing = Literal["add-k", "exp", "floor", "none"]


class Recovery(Section):
    engine: Engine = "ctranslate2"
    """What decodes the training set."""
    shards: Annotated[int, Field(ge=1, le=1000)] = 2
    """Jobs that decode the training set. The translations are the same for any number."""
    metric: Metric = "bleu"
    """The sentence score. TER counts as 100 - TER, so that higher is always easier."""
    smoothing: Smoothing = "add-k"
    """sacreBLEU's smoothing of sentence BLEU. Add-one reproduces scores that the paper prints."""


class Fixed(Section):
    phases: Annotated[list[StepCount], OneOrMore] | None = None
    """The length of each phase; the last may be left out. By default all but the last share 30% of the budget."""

    def opening_phases(self, subsets: int, budget: int) -> list[int]:
        """The length of each phase but the last, which takes the rest."""
        phases = self.phases or [0.3 / (subsets - 1)] * subsets
        return [in_steps(phase, budget) for phase in phases[: subsets - 1]]


class Dynamic(Section):
    sample: PositiveInt = 3000
    """Pairs drawn from the newest subset for the checks."""
    first_check: StepCount = 20 / 300
    """Steps from the start of a phase to its first check."""
    check_every: StepCount = 10 / 300
    """Steps between later checks."""
    wins: PositiveInt = 2
    """Checks in a row at which the model must beat the vanilla."""
    cap: StepCount | None = None
    """The longest that a phase lasts. By default all but the last share 60% of the budget."""

    def with_shares_in_steps(self, subsets: int, budget: int) -> "Dynamic":
        cap = self.cap or 0.6 / (subsets - 1)
        counts = {"first_check": self.first_check, "check_every": self.check_every, "cap": cap}
        return self.model_copy(update={key: in_steps(count, budget) for key, count in counts.items()})


class Pace(Section):
    """One system's schedule, in steps. With neither field it is the vanilla's."""

    fixed: list[int] | None = None
    dynamic: Dynamic | None = None

    def scaled(self, factor: float) -> "Pace":
        """The same proportions within a budget that patience has shortened."""

        def shrunk(steps: float) -> int:
            return max(1, int(steps * factor))

        dynamic = self.dynamic and self.dynamic.model_copy(
            update={key: shrunk(getattr(self.dynamic, key)) for key in ("first_check", "check_every", "cap")}
        )
        return Pace(fixed=self.fixed and [shrunk(length) for length in self.fixed], dynamic=dynamic)


class Curriculum(Section):
    subsets: Annotated[int, Field(ge=2, le=100)] = 4
    """K, the number of subsets and of phases."""
    fixed: Fixed = Fixed()
    dynamic: Dynamic = Dynamic()

    def pace(self, system: str, budget: int) -> Pace:
        if system == "fixed":
            return Pace(fixed=self.fixed.opening_phases(self.subsets, budget))
        return Pace(dynamic=self.dynamic.with_shares_in_steps(self.subsets, budget))
