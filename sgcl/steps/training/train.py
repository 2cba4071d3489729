"""Train one system, go on with it, or find it trained already. Then put its model in place."""

import logging
import shutil
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from sgcl.config.text import Text
from sgcl.config.training import Model, Training
from sgcl.corpus.origins import Origins
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.corpus.tokenization.text_revisions import LATEST_REVISION
from sgcl.curriculum.linear_decay import LinearDecay
from sgcl.curriculum.schedules import ScheduleSettings
from sgcl.curriculum.schedules.base import Check, Phase
from sgcl.curriculum.splitting import ranks_of
from sgcl.errors import UserError
from sgcl.nmt.devices import Device
from sgcl.nmt.training import checkpoints
from sgcl.nmt.training.loop import Job, train
from sgcl.nmt.training.validators import validator_for
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.results.models import (
    FINISHED,
    MANIFEST,
    OUTCOME,
    TRANSFORMERS,
    WEIGHTS,
    Models,
    add_text_files,
    has_best_weights,
    validation_curve,
    without_line_numbers,
)
from sgcl.results.ranking_tables import read_ranking
from sgcl.results.sweeps import read_choice
from sgcl.results.verdicts import read_verdicts
from sgcl.runtime import locks
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.checksums import digest, file_blocks, json_digest
from sgcl.runtime.tables import read_table, write_table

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
    seed: int,
    system: str,
    cache: Path,
    checkpoint_minutes: float,
    gpus: int,
    threads: int,
    model: Model = Model(),  # noqa: B008
    training: Training = Training(),  # noqa: B008
    choice: Path | None = None,
    codes: list[Path] = [],  # noqa: B006
    source_language: str | None = None,
    max_subwords: int | None = None,
    subword_model: str = "subword-nmt",
    workers: int = 0,
    schedule: ScheduleSettings = ScheduleSettings(),  # noqa: B008
    subsets: Path | None = None,
    recovered: Path | None = None,
    vanilla_outcome: Path | None = None,
    own_budget: bool = False,
    verdicts: Path | None = None,
    trusted: Path | None = None,
    origins: Path | None = None,
    corpus_weights: list[float] = [],  # noqa: B006
    start: Path | None = None,
) -> None:
    """The model keeps `codes` and the next three, to translate with. `origins` tells which pair has which weight.

    A sweep's `choice` takes the place of the settings that it holds. `workers` is by default one for each GPU.
    """
    if choice:
        recipe = read_choice(choice).recipe
        model, training, schedule, own_budget = recipe.model, recipe.training, recipe.schedule, recipe.own_budget
        subsets = Path(layout.subsets(recipe.ranking, seed)) if recipe.ranking else None
    lines, corpora = kept_lines(data), Origins(origins).corpora_of
    repeats = np.array(corpus_weights, np.float32)[corpora(lines)] if corpus_weights else None
    spared = np.isin(lines, np.load(trusted)) if trusted else None
    audited = read_verdicts(verdicts, lines, spared) if verdicts else None
    if audited is not None and not audited["keep"].any():
        raise UserError(f"the audit keeps none of the training pairs. See {layout.AUDIT_PAGE}, and `audit.cut`.")
    by_pair = {"repeats": repeats, "trusted": None if verdicts else spared}
    by_pair |= {f"audit_{column}": audited[column] for column in schedule.verdicts_used if audited is not None}
    # The verdicts alone decide such a training, whatever the order of the scores.
    subsets = None if verdicts else subsets
    ease, membership = read_ranking(subsets, lines) if subsets else (None, np.ones(len(lines), np.int16))
    ranks = ranks_of(ease, seed) if ease is not None and schedule.opens_shares else None
    del ease, lines
    curve = validation_curve(vanilla_outcome) if vanilla_outcome and schedule.follows_vanillas_bleu else []
    if curve and own_budget:
        # The vanilla's pace is meant as a share of the budget.
        curve = [(round(step * training.steps / curve[-1][0]), bleu) for step, bleu in curve]
    decay = None
    if vanilla_outcome and not own_budget:
        vanilla = read_json(vanilla_outcome)
        used, cut = vanilla["steps"], vanilla.get("out_of_patience_at")
        decay = LinearDecay(int(training.warmup), training.steps, cut) if cut and training.decay == "linear" else None
        schedule = schedule.scaled(used / training.steps)
        training = training.model_copy(update={"steps": used, "patience": None})
    translations = recovered if schedule.needs_guide_translations else None
    identity = {
        "seed": seed,
        "corpus": digest(file_blocks(sorted(path for path in data.iterdir() if path.suffix in (".txt", ".bin")))),
        "validation_set": digest(without_line_numbers(valid)),
        "subsets": digest([(membership if ranks is None else ranks).tobytes()]) if subsets else None,
        "vanilla_translations": digest(without_line_numbers(translations)) if translations else None,
        "language": language,
        "text": text.all_values(),
        "model": model.all_values(),
        "training": training.all_values(),
        "curriculum": schedule.all_values(),
        **({"start": read_json(start / MANIFEST)["identity"]} if start else {}),
        **({"vanilla_validations": digest([repr(curve).encode()])} if curve else {}),
        **({"vanillas_decay": asdict(decay)} if decay else {}),
        **{key: digest([values.tobytes()]) for key, values in by_pair.items() if values is not None},
    }

    def train_in(folder: Path) -> dict[str, Any]:
        built = schedule.build(membership, seed, ranks, curve, audited, spared)
        validator = validator_for(valid, recovered, language, text)
        count = workers or max(1, gpus)
        device = Device(gpus, threads=max(1, threads // count))
        begun = model
        if start:
            from sgcl.nmt.pretrained.start import started

            begun = started(model, start / WEIGHTS / "best-1.pt", reverse=system == "reverse")
        job = Job(data, folder, begun, training, seed, built, validator, device, checkpoint_minutes, decay, repeats)
        return train(job, count)

    run, models = Run(system, seed), Models(Path(), cache)
    form: dict[str, Any] = {
        "source": source_language,
        "target": language,
        "text": text.all_values(),
        "max_subwords": max_subwords,
    }
    form |= {"subword_model": subword_model, "text_revision": LATEST_REVISION}
    # Two systems may amount to the same training.
    with locks.exclusively(Path(), json_digest(identity)):
        name = models.name_of(identity)
        models.require_restorable(run, name)
        folder, earlier = models.checkpoints(name, run), models.with_whole_weights(name)
        if earlier or has_best_weights(folder):
            log.info("already trained in %s", earlier or folder)
        else:
            folder = models.start(name, identity, run)
            write_json(folder / FINISHED, train_in(folder))
        with models.installing(run, name, form if codes else None, identity) as place:
            if earlier:
                shutil.copytree(earlier, place)
            else:
                place.mkdir()
                checkpoints.export(folder, read_json(folder / FINISHED)["best_steps"], data, place / WEIGHTS)
            if not earlier or (models.damaged(earlier) and (folder / FINISHED).exists()):
                _write_tables(read_json(folder / FINISHED) | {"checkpoints": str(folder)}, place)
            if codes:
                add_text_files(place, codes, valid)
            if codes and start and (start / TRANSFORMERS).is_dir():
                shutil.copytree(start / TRANSFORMERS, place / TRANSFORMERS, dirs_exist_ok=True)
            _log_outcome(place)


def _write_tables(finished: dict[str, Any], model: Path) -> None:
    for name, columns in (_TABLES | {"validations": list(finished["validations"][0])}).items():
        write_table(model / f"{name}.tsv", columns, finished.pop(name))
    write_json(model / OUTCOME, finished)


def _log_outcome(model: Path) -> None:
    outcome, validations = read_json(model / OUTCOME), read_table(model / "validations.tsv")
    *_, metric = validations[0]
    best, score = max(float(row[metric]) for row in validations), "BLEU" if metric == "bleu" else metric
    log.info(f"{outcome['steps']} steps, ended by: {outcome['ended_by']}. Best validation {score} {best:.2f}")
    if repair := outcome.get("repair"):
        log.info(
            "the repair: " + ", ".join(f"{count:,} pairs {key.replace('_', ' ')}" for key, count in repair.items())
        )
    if outcome["still_improving"]:
        log.warning(f"validation {score} was still rising at the end; more `training.steps` would give a better model")
