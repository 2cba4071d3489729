"""How recovery is scored, and when each schedule opens more pairs."""

from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from sgcl.config.section import Label, Section
from sgcl.config.systems.guides import Written
from sgcl.config.systems.rankings import Metric, Subsets
from sgcl.config.systems.system import System
from sgcl.curriculum.schedules import SCHEDULES, ScheduleSettings, key_of
from sgcl.curriculum.schedules.base import ScheduleOptions
from sgcl.curriculum.timed import DecliningOrder, LossDecline

Engine = Literal["ctranslate2-float16", "ctranslate2", "ctranslate2-int8", "fairseq"]
Smoothing = Literal["add-k", "exp", "floor", "none"]


class Recovery(Section):
    guide: Label = "vanilla"
    """`vanilla`, `vanilla-10`, `-25`, `-50`, `pretrained`, or one of `guides`."""
    engine: Engine = "ctranslate2-float16"
    """GPUs take float16 after a check. `ctranslate2` and `fairseq` never do. `ctranslate2-int8` changes subsets."""
    shards: Annotated[int, Field(ge=1, le=1000)] = 2
    """Jobs that decode the training set."""
    metric: Label = "bleu"
    smoothing: Smoothing = "add-k"
    """The score (`bleu`, `chrf`, `ter` or your own), and sacreBLEU's smoothing."""


class Scoring(Section):
    """What the scoring of one guide's translations needs."""

    metric: Metric = "bleu"
    smoothing: Smoothing = "add-k"
    written: Written = "subwords"


class _SubsetCount(Section):
    subsets: Subsets = 4
    """The number of subsets and phases."""


_FIELDS: dict[str, Any] = {key_of(name): (options, options()) for name, options in SCHEDULES.items()}
_WithSchedules: Any = create_model("_WithSchedules", __base__=_SubsetCount, **_FIELDS)


class Curriculum(_WithSchedules):
    """Also has a section for each registered schedule, such as `dynamic`."""

    loss_decline: LossDecline = LossDecline()

    def schedule_of(self, system: System, budget: int) -> ScheduleSettings:
        if system.is_vanilla:
            return ScheduleSettings()
        subsets, options, loss_decline = system.subsets or self.subsets, self._options_of(system), None
        if system.criterion == "loss-decline":
            # Competence has no subsets, so a change of K must not retrain it.
            count = subsets if options.by_subsets else Curriculum().subsets
            order = DecliningOrder(**dict(self.loss_decline), subsets=count, reverse=system.reverse)
            loss_decline = order.with_shares_in_steps(subsets, budget)
        return ScheduleSettings(
            options=options.with_shares_in_steps(subsets, budget),
            loss_decline=loss_decline,
            one_pass=system.regimen == "one-pass",
            restarts=system.restarts_warmup,
        )

    def check_budget(self, name: str, system: System, budget: int) -> None:
        if system.is_vanilla:
            return
        has_own_phases = system.schedule == "fixed" and (system.phases or system.subsets)
        key = f"own_systems.{name}" if has_own_phases else f"curriculum.{key_of(system.schedule)}"
        self._options_of(system).check_budget(key, system.subsets or self.subsets, budget)

    def _options_of(self, system: System) -> ScheduleOptions:
        options = getattr(self, key_of(system.schedule))
        return options.model_copy(update={key: own for key in ("phases", "drop") if (own := getattr(system, key))})
