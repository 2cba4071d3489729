"""How `training.minutes` becomes settings, on machines whose pace is known exactly."""

import itertools

import pytest

from sgcl import bundle
from sgcl.auto.choice import Pace, checked, choose, with_values
from sgcl.auto.recipe import Corpus
from sgcl.config.files.loading import load_experiment
from sgcl.config.weights import step_operations
from sgcl.errors import UserError

DATA = ("data", {"source": "synsrc", "target": "syntgt", "synthetic": {}})


def experiment_with(given):
    return load_experiment([bundle.presets()["auto"]], [DATA, *given.items()])


def corpus_of(pairs):
    return Corpus(pairs, 25 * pairs, 27 * pairs, vocabulary=4400, valid_length=25)


def pace_at(speed, experiment):
    """Each step has a fixed cost, dropout slows it, and a validation takes as long as 15 steps."""
    step = 0.01 + step_operations(experiment.model, experiment.training, 4400) / speed
    return Pace(step * (1.3 if experiment.model.dropout else 1), 15 * step)


def chosen(given, pairs=40_000, speed=1e11, machine=()):
    """The experiment as it is trained, the seconds that this takes, and the chosen values."""
    experiment = experiment_with(given | dict(machine))
    values, _ = choose(experiment, given, corpus_of(pairs), lambda trial, _: pace_at(speed, trial))
    final = checked(with_values(experiment, values))
    pace, training = pace_at(speed, final), final.recipes.of("vanilla").training
    return final, training.steps * pace.step + -(-training.steps // training.validate_every) * pace.validation, values


@pytest.mark.parametrize(("gpus", "speed"), [(0, 2e10), (0, 1e11), (0, 2e12), (1, 3e12), (1, 1e14), (8, 5e14)])
def test_any_corpus_and_budget_get_a_training_that_fills_the_budget(gpus, speed):
    for pairs, minutes in itertools.product([1000, 40_000, 1_000_000, 20_000_000], [2, 10, 600, 10_000]):
        final, seconds, _ = chosen({"training.minutes": minutes}, pairs, speed, {"machine.gpus": gpus})
        assert seconds == pytest.approx(60 * minutes, rel=0.03), (pairs, minutes)
        assert final.model.pre_norm and final.training.minutes is None


def test_the_model_grows_with_the_measured_speed_but_not_beyond_the_corpus():
    def operations(pairs, speed):
        final, *_ = chosen({"training.minutes": 60}, pairs, speed)
        return step_operations(final.model, final.training, 4400) / final.training.tokens_per_step

    assert operations(5_000_000, 1e11) < operations(5_000_000, 1e14) > operations(1000, 1e14)


@pytest.mark.parametrize(
    "given",
    [
        {"model.width": 320, "model.dropout": 0},
        {"training.tokens_per_step": 500, "training.optimizer": "adam"},
        {"training.validate_every": 50},
        {"training.validate_every": 0.02},
    ],
)
def test_a_given_setting_wins_and_the_steps_are_fitted_to_it(given):
    final, seconds, values = chosen({"training.minutes": 10} | given)
    for key, value in given.items():
        section, name = key.split(".")
        assert getattr(getattr(final, section), name) == value and key not in values
    assert seconds == pytest.approx(600, rel=0.05)


def test_given_steps_win_over_the_minutes():
    assert chosen({"training.minutes": 10, "training.steps": 77})[0].training.steps == 77


def test_a_setting_that_the_chosen_steps_cannot_hold_is_named():
    with pytest.raises(UserError, match=r"does not fit what was chosen.*training\.warmup: 9000 steps exceed"):
        chosen({"training.minutes": 1, "training.warmup": 9000})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sweep", {"training.minutes": [1, 2]}),
        ("own_systems.long", {"criterion": "none", "training": {"minutes": 9}}),
        ("guides.quick", {"training": {"minutes": 1}}),
    ],
)
def test_no_training_has_minutes_of_its_own(key, value):
    with pytest.raises(UserError, match=rf"{key}\.training\.minutes: all trainings share one choice"):
        experiment_with({key: value})
