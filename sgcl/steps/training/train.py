"""Train one system, go on with it, or find it trained already. Then put its model in place."""

import logging
import shutil
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from sgcl.auto.choice import checked, with_values
from sgcl.auto.recipe import Values
from sgcl.config.experiment import Experiment
from sgcl.config.systems.recipes import Recipe
from sgcl.config.training import Model, Training
from sgcl.curriculum.schedules import ScheduleSettings
from sgcl.curriculum.schedules.base import Check, Phase
from sgcl.errors import UserError
from sgcl.nmt.training import checkpoints
from sgcl.nmt.training.choosing import choice_for
from sgcl.nmt.training.inputs import Corpus, Guidance, Hardware, Notation, TrainingInputs
from sgcl.nmt.training.loop import train
from sgcl.results.auto_choices import AUTO_CHOICE, write_auto_choice
from sgcl.results.layout import Run
from sgcl.results.models import (
    FINISHED,
    OUTCOME,
    TRANSFORMERS,
    WEIGHTS,
    Manifest,
    Models,
    add_text_files,
    has_best_weights,
)
from sgcl.results.sweeps import read_choice, recipe_of
from sgcl.runtime import locks
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.checksums import json_digest, sha256_of
from sgcl.runtime.tables import read_table, write_table
from sgcl.steps import with_grouped_arguments

log = logging.getLogger(__name__)
_TABLES = {
    "phases": [field.name for field in fields(Phase)],
    "checks": [field.name for field in fields(Check)],
    "log": ["step", "phase", "learning_rate", "loss", "tokens"],
}
_REMADE = "its inputs were made again and came out different, although your settings and files are unchanged."
_HOW_TO_RETRAIN = "To train on the new ones, give the experiment another `name`."


class Settings(NamedTuple):
    model: Model = Model()
    training: Training = Training()
    schedule: ScheduleSettings = ScheduleSettings()
    own_budget: bool = False
    choice: Path | None = None
    """A sweep's choice, which takes the place of the others."""

    def recipe(self) -> Recipe:
        if self.choice:
            return read_choice(self.choice).recipe
        return Recipe(model=self.model, training=self.training, schedule=self.schedule, own_budget=self.own_budget)


class Auto(NamedTuple):
    """With `training.minutes`, a choice takes the place of the `Settings` that nobody has given."""

    given: Values = {}  # noqa: RUF012
    own_keys: list[str] = []  # noqa: RUF012
    experiment: Experiment | None = None
    chooses_merges: bool = False


@with_grouped_arguments
def main(
    corpus: Corpus,
    notation: Notation,
    settings: Settings,
    auto: Auto,
    guidance: Guidance,
    hardware: Hardware,
    system: str,
    seed: int,
    cache: Path,
    start: Path | None = None,
    kept_model: Path | None = None,
) -> None:
    """`kept_model` was trained from the same settings and files of the user's, whatever the inputs are now."""
    run, models = Run(system, seed), Models(Path(), cache)
    if auto.experiment and auto.given:
        chosen = choice_for(auto.experiment, auto.given, auto.chooses_merges, models, notation, hardware, start)
        experiment = checked(with_values(auto.experiment, chosen.values, auto.own_keys))
        recipe = recipe_of(experiment, run, read_choice(settings.choice).point if settings.choice else None)
    else:
        chosen, recipe = None, settings.recipe()
    training = TrainingInputs(run, corpus, notation, recipe, guidance, start)
    identity = training.identity()
    # Two systems may amount to the same training.
    with locks.exclusively(Path(), json_digest(identity)):
        name = models.name_of(identity)
        trained_with: dict[str, Any] | None = identity
        kept = models.manifest(kept_model) if kept_model else None
        if kept and kept.identity != name and not (settings.choice and _has_other_recipe(kept, identity)):
            _require_vocabulary(kept, [*corpus.data.glob("dict.*.txt"), *notation.codes])
            log.warning(f"{_REMADE} The finished model is kept. {_HOW_TO_RETRAIN}")
            name, trained_with = kept.identity, kept.trained_with
        models.require_restorable(run, name)
        folder, earlier = models.checkpoints(name, run), models.with_whole_weights(name)
        if earlier or has_best_weights(folder):
            log.info("already trained in %s", earlier or folder)
        else:
            folder = models.start(name, identity, run)
            write_json(folder / FINISHED, train(training.job(folder, hardware), hardware.workers_of_node))
        with models.installing(run, name, notation.text_form(), trained_with) as place:
            if earlier:
                shutil.copytree(earlier, place)
            else:
                place.mkdir()
                _export_weights(folder, corpus.data, place / WEIGHTS)
            if not earlier or (models.damaged(earlier) and (folder / FINISHED).exists()):
                _write_tables(read_json(folder / FINISHED) | {"checkpoints": str(folder)}, place)
            if notation.codes:
                add_text_files(place, notation.codes, corpus.valid)
            if notation.codes and start and (start / TRANSFORMERS).is_dir():
                shutil.copytree(start / TRANSFORMERS, place / TRANSFORMERS, dirs_exist_ok=True)
            if chosen and trained_with is identity:
                write_auto_choice(place / AUTO_CHOICE, chosen)
            _log_outcome(place)


def _has_other_recipe(model: Manifest, identity: dict[str, Any]) -> bool:
    """A sweep may have come to choose another point."""
    known = model.trained_with
    return bool(known and any(known[key] != identity[key] for key in ("model", "training", "curriculum")))


def _require_vocabulary(model: Manifest, files: list[Path]) -> None:
    """Later jobs would give the model other subwords than it knows."""
    if not set(map(sha256_of, files)) <= set(model.sha256.values()):
        raise UserError(
            f"{_REMADE} The finished model has other subwords. It is kept, and `sgcl translate` still uses it. "
            f"{_HOW_TO_RETRAIN}"
        )


def _export_weights(folder: Path, data: Path, weights: Path) -> None:
    finished = read_json(folder / FINISHED)
    checkpoints.export(folder, finished["best_steps"], data, weights)
    if (by_chrf := finished.get("best_steps_by_chrf")) and by_chrf != finished["best_steps"]:
        checkpoints.export(folder, by_chrf, data, weights / "chrf")


def _write_tables(finished: dict[str, Any], model: Path) -> None:
    for name, columns in (_TABLES | {"validations": list(finished["validations"][-1])}).items():
        write_table(model / f"{name}.tsv", columns, finished.pop(name))
    write_json(model / OUTCOME, finished)


def _log_outcome(model: Path) -> None:
    outcome, validations = read_json(model / OUTCOME), read_table(model / "validations.tsv")
    _, _, metric, *_ = validations[0]
    best, score = max(float(row[metric]) for row in validations), "BLEU" if metric == "bleu" else metric
    log.info(f"{outcome['steps']} steps, ended by: {outcome['ended_by']}. Best validation {score} {best:.2f}")
    if repair := outcome.get("repair"):
        log.info(
            "the repair: " + ", ".join(f"{count:,} pairs {key.replace('_', ' ')}" for key, count in repair.items())
        )
    if outcome["still_improving"]:
        log.warning(f"validation {score} was still rising at the end; more `training.steps` would give a better model")
