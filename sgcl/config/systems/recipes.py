"""How each system is trained: the experiment's settings, then a point of the sweep, and last the system's own keys."""

import math
import re
from collections.abc import Iterator
from itertools import product
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from sgcl.config.curriculum import Curriculum
from sgcl.config.files.problems import describe
from sgcl.config.section import Section, refusal
from sgcl.config.sections import Sections
from sgcl.config.systems.rankings import Ranking
from sgcl.config.systems.sweeps import Point, point_name
from sgcl.config.training import Model, Training
from sgcl.curriculum.schedules import SCHEDULES, ScheduleSettings, key_of

SomeSection = TypeVar("SomeSection", bound=Section)


class Recipe(Section):
    """All that decides a training, beside the corpus and the seed. Lengths are in steps."""

    model: Model = Model()
    training: Training = Training()
    schedule: ScheduleSettings = ScheduleSettings()
    ranking: str | None = None
    own_budget: bool = False
    """Whether it sets its own steps or patience. Otherwise a curriculum gets the steps that the vanilla used."""

    @property
    def budget(self) -> tuple[int | None, ...]:
        """The settings that decide how much computing the training takes."""
        model, training = self.model, self.training
        shape = model.layers, model.decoder_layers or model.layers, model.width, model.feed_forward
        return *shape, training.steps * training.tokens_per_step, training.patience if self.own_budget else None

    def differences_from(self, other: "Recipe") -> str:
        """The keys of `model` and `training` that differ, except lengths that merely scale with the steps."""
        found = []
        for section in ("model", "training"):
            own, theirs = (dict(getattr(recipe, section)) for recipe in (self, other))
            for key, value in own.items():
                is_scaled = key in ("warmup", "validate_every") and math.isclose(
                    value / own["steps"], theirs[key] / theirs["steps"], abs_tol=1 / min(own["steps"], theirs["steps"])
                )
                if value != theirs[key] and not (is_scaled and own["steps"] != theirs["steps"]):
                    found.append(f"{section}.{key}={value}")
        return ", ".join(found)


class Recipes:
    def __init__(self, experiment: Sections) -> None:
        self._experiment, self._systems = experiment, experiment.curricula

    def swept_keys(self, system: str) -> list[str]:
        """The keys of the sweep that can change this system."""
        is_trained = system in self._experiment.trained_systems and not self._experiment.is_distilled(system)
        return [key for key in self._experiment.sweep if is_trained and self._is_open(system, key)]

    def points(self, system: str) -> list[Point]:
        """Empty if the sweep leaves this system alone."""
        keys, sweep = self.swept_keys(system), self._experiment.sweep
        return [dict(zip(keys, values, strict=True)) for values in product(*map(sweep.__getitem__, keys)) if keys]

    def trials(self, system: str) -> dict[str, Point]:
        """Each point, by the name under which its model lies in `models/`."""
        return {f"{system}@{point_name(point)}": point for point in self.points(system)}

    def trainings_of_sweep(self) -> int:
        experiment = self._experiment
        return sum(
            math.prod(len(experiment.sweep[key]) for key in keys) + len(experiment.seeds_of(system)) - 1
            for system in experiment.trained_systems
            if (keys := self.swept_keys(system))
        )

    def all(self) -> Iterator[Recipe]:
        for system in self._experiment.trained_systems:
            yield from (self.of(system, point) for point in self.points(system) or [{}])

    def of(self, system: str, point: Point | None = None) -> Recipe:
        """The recipe of a system, trained guide or feature model. Without `point`, the sweep's first is taken."""
        experiment, own = self._experiment, self._systems.get(system)
        point = point or {key: experiment.sweep[key][0] for key in self.swept_keys(system)}
        guide, changes = experiment.trained_guides.get(system), point | (own.own_keys if own else {})
        model = changed((guide and guide.model) or experiment.model, "model", changes)
        # The start counts by its content, as an input of the training.
        model = model.model_copy(update={"start_from": None})
        training = changed((guide and guide.training) or experiment.training, "training", changes)
        # Where a sweep or a system sets the steps, the experiment's patience must not cut them short.
        if "training.steps" in changes and "training.patience" not in changes:
            training = training.model_copy(update={"patience": None})
        if not own:
            return Recipe(model=model, training=training.with_shares_in_steps())
        ranking = self._ranking(system, point)
        return Recipe(
            model=model,
            training=training.with_shares_in_steps(),
            schedule=self._curriculum(point).schedule_of(own, training.steps),
            ranking=ranking.name if ranking else None,
            own_budget="training.steps" in changes or "training.patience" in changes,
        )

    def rankings(self, system: str) -> list[Ranking]:
        """A system has several if the number of subsets is swept."""
        key = "curriculum.subsets"
        counts = self._experiment.sweep[key] if key in self.swept_keys(system) else [None]
        return [ranking for count in counts if (ranking := self._ranking(system, {key: count}))]

    def recovery_ranking(self, recipes: dict[str, Recipe]) -> str:
        """The name of the plain ranking by recovery. If subsets are swept, the first system that uses it decides."""
        users = (name for name in self._systems if self._experiment.ranking_of(name) == Ranking() and name in recipes)
        return next(filter(None, (recipes[name].ranking for name in users)), Ranking().name)

    def check(self) -> None:
        experiment = self._experiment
        for key in experiment.sweep:
            if not any(key in self.swept_keys(system) for system in experiment.trained_systems):
                raise refusal(f"sweep.{key}", "would change none of `systems`")
        if {"training.steps", "training.patience"} <= experiment.sweep.keys():
            raise refusal("sweep", "`training.steps` and `training.patience` cannot be swept together")
        if (count := self.trainings_of_sweep()) > experiment.sweep_limit:
            limit = experiment.sweep_limit
            raise refusal("sweep", f"needs {count:,} trainings, and `sweep_limit` allows {limit:,}. Raise it to go on.")
        for system in experiment.trained_systems:
            for point in self.points(system) or [{}]:
                self._check(system, point)

    def _check(self, system: str, point: Point) -> None:
        own = self._systems.get(system)
        try:
            recipe = self.of(system, point)
            if own:
                self._curriculum(point).check_budget(system, own, recipe.training.steps)
        except PydanticCustomError as error:
            key, reason = ((error.context or {})[name] for name in ("key", "reason"))
            if own and own.own_keys and re.match(r"(model|training)\.", key) and key not in point:
                raise refusal(f"own_systems.{system}.{key}", reason) from error
            if point:
                shown = ", ".join(f"{name}={value}" for name, value in point.items())
                raise refusal("sweep", f"'{system}' cannot be trained with {shown}. {key}: {reason}") from error
            raise

    def _ranking(self, system: str, point: Point) -> Ranking | None:
        ranking, subsets = self._experiment.ranking_of(system), point.get("curriculum.subsets")
        if ranking and subsets and subsets != self._experiment.curriculum.subsets:
            return ranking.model_copy(update={"subsets": subsets})
        return ranking

    def _curriculum(self, point: Point) -> Curriculum:
        return changed(self._experiment.curriculum, "curriculum", point)

    def _is_open(self, system: str, key: str) -> bool:
        own, (section, name, *_) = self._systems.get(system), key.split(".")
        if own and key in own.own_keys:
            return False
        if section != "curriculum":
            return key != "training.patience" or not own
        if not own or own.is_vanilla:
            return False
        if name == "subsets":
            return SCHEDULES[own.schedule].by_subsets and not own.subsets
        if name == "loss_decline":
            return own.criterion == "loss-decline"
        return name == key_of(own.schedule) and not (own.phases or own.drop)


def changed(section: SomeSection, name: str, changes: Point) -> SomeSection:
    """A copy of the section, with those of the changes whose dotted keys begin with `name`."""
    own = {key.removeprefix(f"{name}."): value for key, value in changes.items() if key.startswith(f"{name}.")}
    if not own:
        return section
    values = dict(section)
    for key, value in own.items():
        outer, _, inner = key.partition(".")
        is_nested = inner and isinstance(values.get(outer), Section | dict)
        values |= {outer: dict(values[outer]) | {inner: value}} if is_nested else {key: value}
    try:
        return type(section).model_validate(values)
    except ValidationError as error:
        key, reason = describe(error.errors()[0])
        raise refusal(f"{name}.{key}", reason) from error
