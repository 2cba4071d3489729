"""Schedules: which pairs are open at a step, and when the warm-up restarts."""

from pkgutil import resolve_name
from typing import Any

from pydantic import Field, SerializationInfo, SerializerFunctionWrapHandler, model_serializer, model_validator

from sgcl.curriculum.probe import Array
from sgcl.curriculum.schedules.base import Curve, Schedule, ScheduleOptions, Setup
from sgcl.curriculum.timed import DecliningOrder
from sgcl.schema import Section

_REGISTRY = {
    "fixed": "sgcl.curriculum.schedules.fixed:Fixed",
    "dynamic": "sgcl.curriculum.schedules.dynamic:Dynamic",
    "uncertainty": "sgcl.curriculum.schedules.uncertainty:Uncertainty",
    "competence-time": "sgcl.curriculum.schedules.competence:CompetenceTime",
    "competence-norm": "sgcl.curriculum.schedules.competence:CompetenceNorm",
    "competence-bleu": "sgcl.curriculum.schedules.competence:CompetenceBleu",
    "filter": "sgcl.curriculum.schedules.filtering:Filter",
    "clean": "sgcl.curriculum.schedules.auditing:Clean",
    "repair": "sgcl.curriculum.schedules.auditing:Repair",
}
SCHEDULES: dict[str, type[ScheduleOptions]] = {name: resolve_name(place) for name, place in _REGISTRY.items()}


def key_of(name: str) -> str:
    """A schedule's key under `curriculum`, and in the JSON of `ScheduleSettings`."""
    return name.replace("-", "_")


class ScheduleSettings(Section):
    """One system's schedule, with all lengths in steps. Without options, it is the vanilla's.

    In its JSON the options stand under their schedule's key, as in `{"dynamic": {"cap": 60}}`.
    """

    options: ScheduleOptions | None = Field(default=None, exclude=True)
    loss_decline: DecliningOrder | None = None
    one_pass: bool = False
    restarts: bool = True

    @property
    def opens_shares(self) -> bool:
        return bool(self.options and not self.options.by_subsets)

    @property
    def traits(self) -> ScheduleOptions:
        """What the schedule asks of its training. The vanilla's asks for nothing."""
        return self.options or ScheduleOptions()

    def scaled(self, factor: float) -> "ScheduleSettings":
        """The same proportions within a budget that patience has shortened."""
        parts = {"options": self.options, "loss_decline": self.loss_decline}
        return self.model_copy(update={key: part.scaled(factor) for key, part in parts.items() if part})

    def build(
        self,
        subsets: Array,
        seed: int,
        ranks: Array | None = None,
        vanilla: Curve = (),
        verdicts: Array | None = None,
        trusted: Array | None = None,
    ) -> Schedule:
        from sgcl.curriculum.order import ByLossDecline, Order

        order = ByLossDecline(len(subsets), self.loss_decline, seed) if self.loss_decline else Order(subsets, ranks)
        restarts = self.restarts and not self.traits.why_no_restarts
        setup = Setup(order, seed, self.one_pass, restarts, vanilla, verdicts, trusted)
        return self.options.build(setup) if self.options else Schedule(setup)

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, given: Any) -> Any:
        for name, kind in SCHEDULES.items():
            if isinstance(given, dict) and key_of(name) in given:
                options = (rest := dict(given)).pop(key_of(name))
                return rest | {"options": kind.model_validate(options)}
        return given

    @model_serializer(mode="wrap")
    def _to_json(self, other_fields: SerializerFunctionWrapHandler, info: SerializationInfo) -> dict[str, Any]:
        if not self.options:
            return other_fields(self)
        [name] = [name for name, kind in SCHEDULES.items() if type(self.options) is kind]
        options = self.options.model_dump(mode="json", exclude_defaults=info.exclude_defaults)
        return {key_of(name): options} | other_fields(self)
