"""Train one system, or go on with it, and copy out its best checkpoints and its record."""

import json
import logging
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from sgcl.config.text import Text
from sgcl.config.training import Model, Training
from sgcl.curriculum.schedules import ScheduleSettings
from sgcl.curriculum.schedules.base import Check, Phase
from sgcl.curriculum.splitting import ranks_of
from sgcl.nmt.devices import Device
from sgcl.nmt.training import checkpoints
from sgcl.nmt.training.loop import Job, train
from sgcl.nmt.training.validators import validator_for
from sgcl.results.ranking_tables import read_ranking
from sgcl.results.training_folder import (
    RECORD,
    digest,
    file_blocks,
    folder_for,
    text_without_line_numbers,
    validation_curve,
)
from sgcl.runtime.atomic import write_json, written_aside
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)
_TABLES = {
    "phases": [field.name for field in fields(Phase)],
    "checks": [field.name for field in fields(Check)],
    "log": ["step", "phase", "learning_rate", "loss", "tokens"],
}


def main(
    data: Path,
    valid: Path,
    language: str,
    text: Text,
    model: Model,
    training: Training,
    seed: int,
    checkpoint_root: Path,
    checkpoint_minutes: float,
    gpus: int,
    threads: int,
    weights: Path,
    record: Path,
    basis: str = "{}",
    workers: int = 0,
    schedule: ScheduleSettings = ScheduleSettings(),  # noqa: B008
    subsets: Path | None = None,
    recovered: Path | None = None,
    vanilla_record: Path | None = None,
) -> None:
    """The last four make it a curriculum. `workers` is by default one for each GPU.

    `basis` is stored as it is, so that the driver can tell later which settings have changed.
    """
    lines = np.load(data / "lines.npy")
    ease, membership = read_ranking(subsets, lines) if subsets else (None, np.ones(len(lines), np.int16))
    ranks = ranks_of(ease, seed) if ease is not None and schedule.opens_shares else None
    del ease, lines
    curve = validation_curve(vanilla_record) if vanilla_record and schedule.follows_vanillas_bleu else []
    if vanilla_record:
        used = json.loads(vanilla_record.read_text())["steps"]
        schedule = schedule.scaled(used / training.steps)
        training = training.model_copy(update={"steps": used, "patience": None})
    translations = recovered if schedule.needs_guide_translations else None
    identity = {
        "seed": seed,
        "corpus": digest(file_blocks(sorted(path for path in data.iterdir() if path.suffix in (".txt", ".bin")))),
        "validation_set": digest(text_without_line_numbers(valid)),
        "subsets": digest([(membership if ranks is None else ranks).tobytes()]) if subsets else None,
        "vanilla_translations": digest(text_without_line_numbers(translations)) if translations else None,
        "language": language,
        "text": text.changed(),
        "model": model.changed(),
        "training": training.changed(),
        "curriculum": schedule.changed(),
        **({"vanilla_validations": digest([repr(curve).encode()])} if curve else {}),
    }
    folder = folder_for(checkpoint_root, identity)
    if (folder / RECORD).exists():
        log.info("already trained in %s", folder)
    else:
        built = schedule.build(membership, seed, ranks, curve)
        validator = validator_for(valid, recovered, language, text)
        workers = workers or max(1, gpus)
        device = Device(gpus, threads=max(1, threads // workers))
        job = Job(data, folder, model, training, seed, built, validator, device, checkpoint_minutes)
        write_json(folder / RECORD, train(job, workers))
    finished = json.loads((folder / RECORD).read_text())
    with written_aside(weights) as target:
        checkpoints.export(folder, finished["best_steps"], data, target)
    _write_record(finished | {"checkpoints": str(folder), "basis": json.loads(basis)}, record)


def _write_record(finished: dict[str, Any], path: Path) -> None:
    *_, metric = validation_columns = list(finished["validations"][0])
    best = max(row[metric] for row in finished["validations"])
    score = "BLEU" if metric == "bleu" else metric
    log.info(f"{finished['steps']} steps, ended by: {finished['ended_by']}. Best validation {score} {best:.2f}")
    if finished["still_improving"]:
        log.warning(f"validation {score} was still rising at the end; more `training.steps` would give a better model")
    for name, columns in (_TABLES | {"validations": validation_columns}).items():
        write_table(path.with_name(f"{name}.tsv"), columns, finished.pop(name))
    write_json(path, finished)
