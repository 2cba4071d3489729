"""How the rules and the timing of real steps lead to one choice, which all systems and seeds then share."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pydantic import BaseModel
from pydantic_core import PydanticCustomError

from sgcl.auto import recipe
from sgcl.auto.recipe import Budget, Corpus, Values
from sgcl.config.experiment import Experiment
from sgcl.config.machine import Machine
from sgcl.config.systems.recipes import changed
from sgcl.config.weights import step_operations
from sgcl.errors import UserError

MINUTES, STEPS, _VALIDATE_EVERY = "training.minutes", "training.steps", "training.validate_every"
# Each timing may show that another size fits, which is then timed in turn.
_MOST_TIMINGS = 3
# A timing takes this share of the budget, within these seconds.
_FOR_TIMING, _SHORTEST_TIMING, _LONGEST_TIMING = 0.007, 1.5, 60
# Enough for the phases of any curriculum.
_FEWEST_STEPS = 20


class Pace(NamedTuple):
    """In seconds."""

    step: float
    validation: float
    """With its checkpoint."""


class Request(NamedTuple):
    """All whose change calls for a new choice. Neither the machine nor the rules are among it."""

    given: Values
    """The user's settings, with `training.minutes`."""
    corpus_digest: str
    start: str | None
    """The identity of the pretrained model."""


class Choice(BaseModel):
    request: Request
    values: Values
    """All that was chosen."""
    corpus: Corpus
    pace: Pace


def speed_of(machine: Machine) -> float:
    return recipe.typical_speed(machine.gpus * machine.nodes, machine.threads * machine.nodes)


def typical_budget(minutes: float, machine: Machine) -> Budget:
    return Budget(60 * minutes, speed_of(machine), machine.gpus * machine.nodes)


def choose(
    experiment: Experiment, given: Values, corpus: Corpus, time_steps: Callable[[Experiment, float], Pace] | None = None
) -> tuple[Values, Pace]:
    """Without `time_steps`, this foresees the choice of a typical machine."""
    budget = typical_budget(given[MINUTES], experiment.machine)
    # The steps must not depend on which points a sweep tries.
    experiment = experiment.model_copy(update={"sweep": {}})

    def size_at(speed: float) -> Values:
        # A pretrained model brings its size, and the rules' rate would undo what it has learnt.
        return given if experiment.model.start_from else recipe.size(corpus, budget._replace(speed=speed), given)

    def operations(size: Values) -> float:
        sized = with_values(experiment, size)
        return step_operations(sized.model, sized.training, corpus.vocabulary)

    def completed(size: Values, pace: Pace) -> Values:
        known = _lengths(budget.seconds, pace, given) | size
        return known if experiment.model.start_from else recipe.training(corpus, known)

    size = size_at(budget.speed)
    pace = Pace(step := operations(size) / budget.speed, 20 * step)
    values = completed(size, pace)
    seconds = min(max(_SHORTEST_TIMING, _FOR_TIMING * budget.seconds), _LONGEST_TIMING)
    for left in reversed(range(_MOST_TIMINGS if time_steps else 0)):
        assert time_steps
        timed, pace = values, time_steps(with_values(experiment, values), seconds)
        if left and (fitting := size_at(speed := operations(size) / pace.step)) != size:
            size, values = fitting, completed(fitting, pace._replace(step=operations(fitting) / speed))
        # Dropout and the like take time, whatever their rate.
        elif _switched_on(values := completed(size, pace)) == _switched_on(timed):
            break
    return {key: value for key, value in sorted(values.items()) if key not in given}, pace


def _lengths(seconds: float, pace: Pace, given: Values) -> Values:
    """The steps and the validations that fill the budget together."""
    every = given.get(_VALIDATE_EVERY) or 1 / recipe.validations(seconds, pace.validation)
    if isinstance(every, int):
        steps = seconds / (pace.step + pace.validation / every)
        return {STEPS: max(_FEWEST_STEPS, round(steps))}
    count = math.ceil(round(1 / every, 6))
    # A huge validation set must not leave the model untrained.
    steps = max(_FEWEST_STEPS, max(seconds / 2, seconds - count * pace.validation) / pace.step)
    # With a remainder, the last validation would follow right after another.
    return {STEPS: count * max(1, round(steps / count)), _VALIDATE_EVERY: every}


def _switched_on(values: Values) -> set[str]:
    return {key for key, value in values.items() if value}


def with_values(experiment: Experiment, values: Values, own_keys: list[str] = []) -> Experiment:  # noqa: B006
    """The experiment as if the values were typed in place of the minutes. Guides keep their `own_keys`."""
    values = {MINUTES: None} | values

    def sections(holder: BaseModel, prefix: str, names: list[str]) -> dict[str, BaseModel]:
        changes = {key: value for key, value in values.items() if prefix + key not in own_keys}
        return {name: changed(section, name, changes) for name in names if (section := getattr(holder, name))}

    try:
        guides = {
            name: guide.model_copy(update=sections(guide, f"guides.{name}.", ["model", "training"]))
            for name, guide in experiment.guides.items()
        }
        return experiment.model_copy(update=sections(experiment, "", ["bpe", "model", "training"]) | {"guides": guides})
    except PydanticCustomError as error:
        raise _conflict(error) from error


def checked(experiment: Experiment) -> Experiment:
    """Only now is it known whether the steps suffice for each system."""
    try:
        experiment.recipes.check()
    except PydanticCustomError as error:
        raise _conflict(error) from error
    return experiment


def _conflict(error: PydanticCustomError) -> UserError:
    key, reason = ((error.context or {})[name] for name in ("key", "reason"))
    return UserError(f"a setting of yours does not fit what was chosen for `{MINUTES}`. {key}: {reason}")
