"""What a sweep found for one system: the trials' table, and the recipe that validation chose."""

from pathlib import Path
from typing import Any

from sgcl.config.evaluation import Metric
from sgcl.config.experiment import Experiment
from sgcl.config.section import Section
from sgcl.config.systems.recipes import Recipe
from sgcl.config.systems.sweeps import Point
from sgcl.migrations.stored import migrated_choice
from sgcl.results.layout import VANILLA, Run
from sgcl.runtime.atomic import read_json


class Choice(Section):
    """It tells nothing of the other trials. So a new value that loses changes nothing that rests on the choice."""

    point: dict[str, Any]
    recipe: Recipe


def outcome_columns(metric: Metric) -> list[str]:
    """In `sweep.tsv`, these follow the system, the seed and the swept keys."""
    return [f"valid_{metric}", "chosen", "at_edge", "device_seconds", "model"]


def read_choice(path: Path) -> Choice:
    return Choice.model_validate(migrated_choice(read_json(path)))


def recipe_of(experiment: Experiment, run: Run, chosen: Point | None = None) -> Recipe:
    recipes = experiment.recipes
    return recipes.of(run.tried_system, chosen or recipes.trials(run.tried_system).get(run.system))


def own_settings(recipes: dict[str, Recipe]) -> dict[str, str]:
    """The keys of `model` and `training` in which each system differs from the vanilla."""
    vanilla = recipes.get(VANILLA)
    return {system: recipe.differences_from(vanilla) for system, recipe in recipes.items() if vanilla}
