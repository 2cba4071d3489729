"""Results folders of format 1, which 0.1.0 wrote. They have no records, and their models have no manifest or codes.

A result gets a record under a plan's settings if something shows that they made it. That is Snakemake's own
metadata or, where that is lost, a finished model with those settings.
"""

import ast
import base64
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from sgcl.config.mert import FEATURE_MODELS
from sgcl.errors import UserError
from sgcl.migrations.records import CHANGED, PARTS, UNKNOWN, stage_of
from sgcl.migrations.stored import as_released, completed
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.freshness import Freshness
from sgcl.results.layout import Run
from sgcl.results.models import IDENTITY, MANIFEST, Models, add_text_files, without_line_numbers
from sgcl.results.records import Job, Record, Records, Usage
from sgcl.runtime.atomic import read_json
from sgcl.runtime.checksums import digest, json_digest
from sgcl.runtime.logs import has_finished, messages
from sgcl.runtime.tables import read_table

METADATA = ".snakemake/metadata"
# Their scores have been corrected since, and they are quickly made again.
_CORRECTED = ("summarize", "compare_seeds")


def complete_models(plan: Plan, place: Path) -> None:
    """`place` is the plan's folder, or a view of it."""
    models = Models(place, plan.experiment.machine.cache_folder)
    for run in layout.runs_in(place / layout.MODELS):
        model = place / run.folder
        if not (model / MANIFEST).exists() and (manifest := models.manifest(model)) and not models.damaged(model):
            if form := _text_form(plan, run):
                add_text_files(model, [place / name for name in layout.both_codes()], place / layout.subwords("valid"))
            models.write_manifest(model, manifest.identity, form)


def _text_form(plan: Plan, run: Run) -> dict[str, Any] | None:
    """None unless the BPE codes and the validation set in the results folder are still the model's own."""
    folder, languages = plan.folder, [plan.experiment.data.source, plan.experiment.data.target]
    with suppress(OSError, UserError, KeyError):
        outcome = read_json(folder / run.outcome)
        basis, identity = outcome["basis"], folder / outcome["checkpoints"] / IDENTITY
        if identity.exists():
            trained = read_json(identity)
            # The latest run may have swapped the languages.
            languages = languages if trained["language"] == languages[1] else languages[::-1]
            valid = digest(without_line_numbers(folder / layout.subwords("valid")))
            fits = (trained["language"], trained["validation_set"]) == (languages[1], valid)
        else:
            fits = all(basis.get(key) == value for key, value in _text_basis(plan).items())
        if fits and run.system not in FEATURE_MODELS and _codes_give_validation_set(folder):
            longest = completed("cleaning", basis["cleaning"])["max_subwords"]
            form = {"source": languages[0], "target": languages[1], "text": basis["text"], "max_subwords": longest}
            return completed("text_form", form)
    return None


def _codes_give_validation_set(folder: Path) -> bool:
    from sgcl.corpus.pairs import read_pairs
    from sgcl.corpus.subwords.segmentation import join_subwords
    from sgcl.corpus.subwords.subword_nmt_model import segmenter

    source_codes, target_codes = (folder / name for name in layout.both_codes())
    segment = segmenter(source_codes)
    sources = (pair.source.split() for pair in read_pairs(folder / layout.subwords("valid")))
    fits = all(segment(" ".join(join_subwords(" ".join(source)))) == source for source in sources)
    return fits and target_codes.exists()


def write_records(plan: Plan, jobs: list[Job], records: Records) -> None:
    folder, jobs = plan.folder, [_as_run(job) for job in jobs if stage_of(job.name) not in _CORRECTED]
    graph, found = Freshness(jobs, records), dict[str, Record]()
    vouched_for = {job.name for job in graph.leading_to(_vouched_for(plan, jobs), with_awaited=False)}
    metadata = {job.name: _metadata(folder, job) for job in jobs}
    for job in jobs:
        makers = {path: maker.name if (maker := graph.maker(path)) else "" for path in job.input_paths}
        log = folder / job.log
        if not (job.is_recorded and set(makers.values()) <= found.keys()) or (log.exists() and not has_finished(log)):
            continue
        if own := metadata[job.name]:
            downloads = [maker.name for maker in graph.makers(job.after) if stage_of(maker.name) == "download"]
            earlier = [other["endtime"] for name in [*makers.values(), *downloads] if (other := metadata[name])]
            is_current = _has_settings(own, job) and own["endtime"] >= max(earlier, default=0)
        else:
            is_current = job.name in vouched_for
        if is_current:
            inputs = {path: found[name].digest(path) for path, name in makers.items()}
            record = found[job.name] = records.describe(job, inputs, _usage(folder, job), messages(log, "warning"))
            record.outputs |= dict.fromkeys(_lacking(plan, job), UNKNOWN)
            records.store(record)


def _as_run(job: Job) -> Job:
    """Without what the job has gained since. `migrate_records` adds that again."""
    later = CHANGED.get(stage_of(job.name), [])
    parts = {part: {key: value for key, value in getattr(job, part).items() if key not in later} for part in PARTS}
    return job.model_copy(update={**parts, "revision": 1})


def _trained(job: Job) -> Run | None:
    return Run(job.name.split("/")[1], job.settings["seed"]) if stage_of(job.name) == "train" else None


def _lacking(plan: Plan, job: Job) -> list[str]:
    """Files that a model should have and that the migration cannot give it. Its job then runs, and completes it."""
    if not (run := _trained(job)):
        return []
    texts = [*job.inputs["codes"], str(job.inputs["valid"])] if "codes" in job.inputs else []
    gone = [path for path in texts if not (plan.folder / path).exists()]
    damaged = Models(plan.folder, plan.experiment.machine.cache_folder).damaged(plan.folder / run.folder)
    return [run.file(name) for name in [*gone, *damaged]]


def _metadata(folder: Path, job: Job) -> dict[str, Any] | None:
    output = run.outcome if (run := _trained(job)) else next(iter(job.output_paths), "")
    with suppress(OSError, ValueError):
        found = json.loads((folder / METADATA / base64.urlsafe_b64encode(output.encode()).decode()).read_text())
        return found if found.get("endtime") else None
    return None


def _has_settings(metadata: dict[str, Any], job: Job) -> bool:
    """Snakemake kept the values of a job's settings, without their names. Sections were JSON."""
    is_mert = stage_of(job.name) == "tune_weights" or job.name.startswith("translate/mert/")
    unstored = ["seed", *["language", "text"] * is_mert]
    values = [value for key, value in _as_stored(job.settings).items() if key not in unstored]
    # The rule for other guides than the vanilla had a setting for the user's own files.
    values += [{}] * (stage_of(job.name) == "decode")
    for value in map(ast.literal_eval, metadata["params"]):
        value = json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
        if value not in values:
            return False
        values.remove(value)
    # All jobs named the receipts that they waited for.
    inputs = {path for path in metadata["input"] if not path.startswith("fetched/")}
    if run := _trained(job):
        # A training did not name the BPE codes, and every curriculum named the vanilla's outcome.
        inputs = {*inputs, *job.inputs.get("codes", [])} - {Run(layout.VANILLA, run.seed).outcome}
    return inputs == set(job.input_paths)


def _vouched_for(plan: Plan, jobs: list[Job]) -> list[str]:
    """Models that show by themselves that they, and all before them, were made with the plan's settings."""
    paths = []
    for job in jobs:
        if (run := _trained(job)) and "choice" not in job.inputs and _model_has_settings(plan, run, job):
            paths.append(run.outcome)
            # No other model can have translated the training set.
            if run.system == layout.VANILLA and len([*(plan.folder / run.checkpoints).glob("*")]) == 1:
                shards = plan.ordering.decoded(run.system, run.seed)
                paths += [shard for shard in shards if (plan.folder / shard).exists()]
    return paths


def _model_has_settings(plan: Plan, run: Run, job: Job) -> bool:
    experiment, settings = plan.experiment, _as_stored(job.settings)
    expected = _text_basis(plan) | {key: settings[key] for key in ("model", "training")}
    if run.system in experiment.curricula:
        expected["curriculum"] = {"subsets": experiment.curriculum.subsets, **settings["schedule"]}
        ranking = experiment.ranking_of(run.system)
        expected["ranking"] = (ranking and as_released("ranking", ranking.all_values())) or None
        if plan.ordering.recovery_behind(run.system):
            expected["recovery"] = as_released("recovery", experiment.recovery.all_values("shards"))
    with suppress(OSError, UserError, KeyError):
        return read_json(plan.folder / run.outcome)["basis"] == {k: v for k, v in expected.items() if v is not None}
    return False


def _text_basis(plan: Plan) -> dict[str, Any]:
    """What a `training.json` of format 1 says of its corpus."""
    experiment, data = plan.experiment, plan.experiment.data
    deciding = {"train", "valid", *experiment.cleaning.drop_overlap} & plan.corpora.keys()
    settings = experiment.all_values()
    return {
        "data": {
            **{name: json_digest(as_released("corpus", plan.content(name)))[:8] for name in deciding},
            "hold_out": {**plan.held_out, "seed": data.hold_out.seed} if plan.held_out else {},
            "synthetic": as_released("synthetic", settings["data"]["synthetic"]) or {},
        },
        **_as_stored({key: settings[key] for key in ("text", "cleaning", "bpe", "noise")}),
    }


def _as_stored(settings: dict[str, Any]) -> dict[str, Any]:
    """That release had the first revision of the text's rules, and did not name it."""
    released = as_released("job", settings)
    released.get("text", {}).pop("revision", None)
    return released


def _usage(folder: Path, job: Job) -> Usage:
    with suppress(OSError, IndexError, KeyError):
        row = read_table(folder / f"benchmarks/{job.name}.tsv")[0]
        # Snakemake has no sample of a short job.
        seconds, cpu, peak = (float(row[key]) if row[key][:1].isdigit() else 0 for key in ("s", "cpu_time", "max_rss"))
        return Usage(seconds=seconds, cpu_seconds=cpu, peak_mb=peak)
    return Usage()
