"""Whether the results and the cache have room for a run."""

import os
import shutil
import tempfile
from pathlib import Path

from sgcl.config.experiment import Experiment
from sgcl.config.systems.guides import EARLY_PERCENTAGES
from sgcl.config.systems.recipes import Recipe
from sgcl.config.weights import weight_counts
from sgcl.plan.foreseen import foreseen
from sgcl.plan.targets import Selection
from sgcl.plan.training import STEP, really_trains, run_of
from sgcl.results.layout import VANILLA
from sgcl.results.records import Job
from sgcl.runtime.locks import try_lock
from sgcl.runtime.model_environment import is_built
from sgcl.workflow.machine_checks import Finding
from sgcl.workflow.terminal.wording import shown_path

_ENVIRONMENT_BYTES = {"cpu": 3e9, "cuda": 12e9}
# What a job writes, in multiples of the training text.
_CORPUS_COPIES = {
    **dict.fromkeys(["generate_synthetic", "read_corpus", "misalign", "clean_corpus", "audit_corpus"], 1.1),
    "segment_corpus": 1.3,
    **dict.fromkeys(["binarize", "reverse_corpus", "language_model_corpus", "distillation_corpus"], 0.6),
    **dict.fromkeys(["decode_shard", "decode_with_transformers", "translate_training_set"], 1.3),
    "score_recovery": 1.7,
    "learn_lexicon": 1.1,
    "build_memory": 3.0,
    **dict.fromkeys(["score_text", "score_loss", "score_at_random", "score_audit", "split"], 0.15),
}
_REPORT_BYTES = 3e6


def disk_findings(selection: Selection, set_bytes: dict[str, float]) -> list[Finding]:
    plan, machine = selection.plan, selection.plan.experiment.machine
    environment = 0 if is_built(machine) else _ENVIRONMENT_BYTES["cuda" if machine.gpus else "cpu"]
    experiment = foreseen(plan, set_bytes.get("train"))
    results = sum(_written_bytes(experiment, job, set_bytes) for job in selection.pending)
    uncounted = "" if set_bytes else ", without the corpora"
    return [
        _disk_finding("results", plan.folder, results, uncounted, "`--results`"),
        _disk_finding("cache", machine.cache_folder, environment, uncounted, "`machine.cache`"),
    ]


def _written_bytes(experiment: Experiment, job: Job, set_bytes: dict[str, float]) -> float:
    mert, name = experiment.mert, job.name.rpartition("/")[2]
    if job.step == STEP:
        recipe = experiment.recipes.of(run_of(job).tried_system)
        return 4 * sum(weight_counts(experiment, recipe)) * _copies_of_weights(recipe, really_trains(experiment, job))
    match job.step_name:
        case "convert_guide" | "copy_early_weights" | "import_start":
            return 4 * sum(weight_counts(experiment, experiment.recipes.of(VANILLA)))
        case "tune_weights" | "translate_tuned":
            return 2 * mert.list_length * set_bytes.get("valid" if job.step_name == "tune_weights" else name, 0)
        case "write_report":
            return _REPORT_BYTES
    text = set_bytes.get(name if job.step_name == "read_corpus" else "train", 0) / job.options.get("shards", 1)
    return _CORPUS_COPIES.get(job.step_name, 0) * text


def _copies_of_weights(recipe: Recipe, has_checkpoints: bool) -> float:
    """The model has its best weights and their average. A checkpoint to resume from also has the optimizer's state."""
    training = recipe.training
    of_model, to_resume = training.keep_best + 1, 2 * (3 if training.optimizer == "adam" else 2.7)
    return of_model + has_checkpoints * (training.keep_best + 1 + to_resume + len(EARLY_PERCENTAGES))


def _disk_finding(subject: str, folder: Path, needed: float, uncounted: str, setting: str) -> Finding:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    fix = f"Name another folder with {setting}."
    try:
        # Some cluster file systems have no locks, which are what keeps a second trainer out.
        with tempfile.TemporaryDirectory(dir=existing) as scratch:
            if (descriptor := try_lock(Path(scratch) / "lock")) is not None:
                os.close(descriptor)
    except OSError as error:
        return Finding("problem", subject, f"cannot write and lock a file in {existing}: {error.strerror}. {fix}")
    free = shutil.disk_usage(existing).free
    added = f"about {_size(needed)}" if needed else "nothing"
    text = f"{shown_path(folder)} has {_size(free)} free, and the run adds {added}{uncounted}."
    return Finding("problem", subject, f"{text} {fix}") if free <= needed else Finding("ok", subject, text)


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
