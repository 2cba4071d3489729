"""A system is a criterion and a schedule."""

from typing import Annotated, Any, Literal

from pydantic import model_validator

from sgcl.config.section import AS_TYPED, OneOrMore, Share, plainly_spelt, refusal
from sgcl.config.systems.rankings import Ranking
from sgcl.curriculum.schedules import SCHEDULES
from sgcl.schema import StepCount, one_of


class System(Ranking):
    schedule: Annotated[str, one_of(SCHEDULES), AS_TYPED] = "fixed"
    """[What opens more pairs](systems.md#schedules)."""
    regimen: Annotated[Literal["baby-steps", "one-pass"], AS_TYPED] = "baby-steps"
    """With `one-pass`, phase k trains on subset k alone."""
    restarts: bool | None = None
    """Warm up in each phase, as `fixed` and `dynamic` do."""
    phases: Annotated[list[StepCount], OneOrMore] | None = None
    drop: Share | None = None
    model: dict[str, Any] | None = None
    training: dict[str, Any] | None = None
    """Its own values of these settings, which sweeps leave alone."""

    @property
    def own_keys(self) -> dict[str, Any]:
        sections = {"model": self.model or {}, "training": self.training or {}}
        return {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}

    @property
    def is_vanilla(self) -> bool:
        """Whether it is trained like the vanilla, apart from its own `model` and `training` keys."""
        return self.criterion == "none" and not self.restarts_warmup

    @property
    def restarts_warmup(self) -> bool:
        return SCHEDULES[self.schedule].restarts_by_default if self.restarts is None else self.restarts

    @model_validator(mode="before")
    @classmethod
    def _verdicts_come_from_the_audit(cls, given: Any) -> Any:
        options = SCHEDULES.get(str(plainly_spelt(given.get("schedule")))) if isinstance(given, dict) else None
        return {"criterion": "audit"} | given if options and options.verdicts_used else given

    @model_validator(mode="after")
    def _makes_sense(self) -> "System":
        schedule, one_pass = self.schedule, self.regimen == "one-pass"
        if self.phases and schedule != "fixed":
            raise refusal("phases", f"only the schedule `fixed` has phases of a set length, not `{schedule}`")
        if self.drop and schedule != "filter":
            raise refusal("drop", f"only the schedule `filter` drops pairs, not `{schedule}`")
        if not SCHEDULES[schedule].by_subsets:
            for key, given in {"subsets": self.subsets, "regimen": one_pass}.items():
                if given:
                    raise refusal(key, f"`{schedule}` opens a share of the pairs, and knows no subsets")
        if SCHEDULES[schedule].verdicts_used and (self.criterion != "audit" or self.reverse):
            raise refusal("reverse" if self.reverse else "criterion", f"`{schedule}` follows the audit's verdicts")
        if self.restarts and (reason := SCHEDULES[schedule].why_no_restarts):
            raise refusal("restarts", reason)
        if self.criterion == "loss-decline" and schedule == "filter":
            raise refusal("criterion", "`filter` drops pairs before any loss has declined. Try the criterion `loss`.")
        if self.criterion == "loss-decline" and one_pass:
            raise refusal("regimen", "`loss-decline` ranks anew in each phase, so one pass would miss some pairs")
        if self.criterion == "none":
            if schedule != "fixed" or one_pass:
                key = "regimen" if one_pass else "schedule"
                raise refusal(key, "needs pairs in an order. For an arbitrary one, name the criterion `random`.")
            if self.is_vanilla and not self.own_keys:
                raise refusal("restarts", "without a criterion and without restarts, this is the vanilla")
        return self


AUDITED_SYSTEMS = {"cleaned": System(schedule="clean"), "repaired": System(schedule="repair")}
NAMED_SYSTEMS = {
    "fixed": System(),
    "dynamic": System(schedule="dynamic"),
    "competence": System(criterion="rarity", schedule="competence-time"),
    "norm": System(criterion="norm", schedule="competence-norm"),
    "uncertainty": System(criterion="cross-entropy", schedule="uncertainty"),
    "loss-decline": System(criterion="loss-decline", schedule="competence-bleu"),
    "random-order": System(criterion="random"),
    "hardest-first": System(reverse=True),
    "restarts-only": System(criterion="none"),
    "filtered": System(schedule="filter"),
    **AUDITED_SYSTEMS,
}
