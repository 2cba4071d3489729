"""Gives records to a results folder of format 1, which has none.

A result gets a record under the settings of the folder's latest run if something shows that they made it. That is
Snakemake's own metadata or, where that is lost, a finished model or a whole report with those settings.
"""

import ast
import base64
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from sgcl.config.mert import FEATURE_MODELS
from sgcl.config.text import Cleaning
from sgcl.errors import UserError
from sgcl.plan.jobs import jobs_of
from sgcl.plan.jobs.training import STEP, run_of
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.freshness import Freshness
from sgcl.results.layout import Run
from sgcl.results.models import IDENTITY, MANIFEST, Models, add_text_files, without_line_numbers
from sgcl.results.provenance import stored_provenance
from sgcl.results.records import Job, Record, Records, Usage
from sgcl.runtime.atomic import read_json
from sgcl.runtime.checksums import digest, json_digest
from sgcl.runtime.logs import has_finished, messages
from sgcl.runtime.tables import read_table


def latest_plan(folder: Path, cache: Path | None = None) -> Plan:
    """That of the folder's latest run, for the place where the folder lies now."""
    provenance, folder = stored_provenance(folder), folder.resolve()
    settings = provenance["settings"] | {"results": str(folder.parent)}
    settings["machine"] |= {"cache": str(cache)} if cache else {}
    # Format 1 does not name the experiment's file, which mostly lies beside `results/`.
    origins = provenance.get("experiment_file", [f"../../{folder.name}.yaml"])
    plan = Plan(experiment=settings, checksums=provenance["input_sha256"], origins=origins)
    # The folder may have been given any name.
    return plan.model_copy(update={"experiment": plan.experiment.model_copy(update={"name": folder.name})})


def records_of(plan: Plan) -> Records:
    """Writes nothing, so that a folder of any format can be looked at."""
    cache, is_old = plan.experiment.machine.cache_folder, stored_provenance(plan.folder).get("format") == 1
    return Records(plan.folder, cache, _all_inferred_records(plan) if is_old else None)


def upgrade(present: Plan) -> None:
    """Only adds files. The folder keeps format 1 until the run writes its provenance, so this may be repeated."""
    folder, cache = present.folder, present.experiment.machine.cache_folder
    if stored_provenance(folder).get("format") != 1:
        return
    plan, models = latest_plan(folder, cache), Models(folder, cache)
    for run in layout.runs_in(folder / layout.MODELS):
        if not (folder / run.file(MANIFEST)).exists() and (manifest := models.manifest(folder / run.folder)):
            if models.damaged(folder / run.folder):
                continue
            if form := text_form_of(plan, run):
                codes = [folder / name for name in layout.both_codes()]
                add_text_files(folder / run.folder, codes, folder / layout.subwords("valid"))
            models.write_manifest(folder / run.folder, manifest.identity, form)
    shutil.rmtree(folder / layout.RECORDS, ignore_errors=True)
    for record in _all_inferred_records(present).values():
        Records(folder, cache).store(record)


def text_form_of(plan: Plan, run: Run) -> dict[str, Any] | None:
    """That of a model of format 1, if the BPE codes and the validation set in the results folder are still its own."""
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
            longest = Cleaning(**basis["cleaning"]).max_subwords
            return {"source": languages[0], "target": languages[1], "text": basis["text"], "max_subwords": longest}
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


def _all_inferred_records(present: Plan) -> dict[str, Record]:
    """The folder's latest run may have been a trial with other settings than the present ones."""
    latest = latest_plan(present.folder, present.experiment.machine.cache_folder)
    found = _inferred_records(latest, [layout.REPORT_PAGE] if _report_has_settings(latest) else [])
    return (
        found if latest.settings_by_content == present.settings_by_content else found | _inferred_records(present, [])
    )


def _inferred_records(plan: Plan, known_to_be_current: list[str]) -> dict[str, Record]:
    jobs = jobs_of(plan, [run.seed for run in layout.runs_in(plan.folder / layout.MODELS)])
    records = Records(plan.folder, plan.experiment.machine.cache_folder)
    graph, found = Freshness(jobs, records), dict[str, Record]()
    vouched_for = {
        job.name for job in graph.leading_to([*known_to_be_current, *_vouched_for(plan, jobs)], with_awaited=False)
    }
    metadata = {job.name: _metadata(plan.folder, job) for job in jobs}
    for job in jobs:
        makers = {path: maker.name for path in job.input_paths if (maker := graph.maker(path))}
        log = plan.folder / job.log
        if not (job.is_recorded and set(makers.values()) <= found.keys()) or (log.exists() and not has_finished(log)):
            continue
        if own := metadata[job.name]:
            downloads = [maker.name for maker in graph.makers(job.after) if maker.rule == "download_file"]
            earlier = [other["endtime"] for name in [*makers.values(), *downloads] if (other := metadata[name])]
            is_current = _has_settings(own, job) and own["endtime"] >= max(earlier, default=0)
        else:
            is_current = job.name in vouched_for
        if is_current:
            inputs = {path: found[name].digest(path) for path, name in makers.items()}
            basis = {key: value for key, value in job.basis.items() if not key.startswith("revision of")}
            as_run = job.model_copy(update={"revision": 1, "corrections": [], "basis": basis})
            found[job.name] = records.describe(as_run, inputs, _usage(plan.folder, job), messages(log, "warning"))
            if job.step == STEP:
                found[job.name].outputs |= dict.fromkeys(_lacking(plan, job), "")
    return found


def _lacking(plan: Plan, job: Job) -> list[str]:
    """Files that a model should have and that the upgrade cannot give it. Its job then runs, and completes it."""
    run, models = run_of(job), Models(plan.folder, plan.experiment.machine.cache_folder)
    texts = [*job.inputs["codes"], str(job.inputs["valid"])] if "codes" in job.inputs else []
    gone = [path for path in texts if not (plan.folder / path).exists()]
    return [run.file(name) for name in [*gone, *models.damaged(plan.folder / run.folder)]]


def _metadata(folder: Path, job: Job) -> dict[str, Any] | None:
    output = run_of(job).outcome if job.step == STEP else next(iter(job.outputs.values()))
    with suppress(OSError, ValueError):
        found = json.loads(
            (folder / ".snakemake/metadata" / base64.urlsafe_b64encode(output.encode()).decode()).read_text()
        )
        return found if found.get("endtime") else None
    return None


def _has_settings(metadata: dict[str, Any], job: Job) -> bool:
    """Snakemake kept the values of a job's settings, without their names. Sections were JSON."""
    unstored = ["seed", *["language", "text"] * (job.rule in ("tune_weights", "translate_tuned"))]
    values = [value for key, value in job.settings.items() if key not in unstored]
    # The rule for other guides than the vanilla had a setting for the user's own files.
    values += [{}] * (job.rule == "decode_shard")
    for value in map(ast.literal_eval, metadata["params"]):
        value = json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
        if value not in values:
            return False
        values.remove(value)
    # Trainings did not name the BPE codes among their inputs, and all jobs named the receipts that they waited for.
    inputs = set(job.input_paths) - set(job.inputs.get("codes", []) if job.step == STEP else [])
    return inputs == {path for path in metadata["input"] if not path.startswith("fetched/")}


def _vouched_for(plan: Plan, jobs: list[Job]) -> list[str]:
    """Models that show by themselves that they, and all before them, were made with the plan's settings."""
    paths = []
    for job in jobs:
        if job.step == STEP and "choice" not in job.inputs and _model_has_settings(plan, job):
            paths.append((run := run_of(job)).folder)
            # No other model can have translated the training set.
            if run.system == layout.VANILLA and len([*(plan.folder / run.checkpoints).glob("*")]) == 1:
                shards = plan.ordering.decoded(run.system, run.seed)
                paths += [shard for shard in shards if (plan.folder / shard).exists()]
    return paths


def _report_has_settings(plan: Plan) -> bool:
    files, settings = plan.folder / layout.REPORT_FILES, stored_provenance(plan.folder)["settings"]
    shown = {key: value for key, value in settings.items() if key not in ("results", "mirror", "machine")}
    with suppress(OSError, UserError, KeyError):
        inputs = {row["sha256"] for row in read_table(files / "tables/inputs.tsv")} if plan.checksums else set()
        text = json.dumps(shown, separators=(",", ":"), ensure_ascii=False)
        same = read_json(files / ".sources.json")["settings"] == digest([text.encode()])
        return same and inputs == set(plan.checksums.values()) and (files / ".whole").exists()
    return False


def _model_has_settings(plan: Plan, job: Job) -> bool:
    experiment, run = plan.experiment, run_of(job)
    expected = _text_basis(plan) | {key: job.settings[key] for key in ("model", "training")}
    if run.system in experiment.curricula:
        expected["curriculum"] = {"subsets": experiment.curriculum.subsets, **job.settings["schedule"]}
        ranking = experiment.ranking_of(run.system)
        expected["ranking"] = (ranking and ranking.non_default_values()) or None
        if plan.ordering.recovery_behind(run.system):
            expected["recovery"] = {k: v for k, v in experiment.recovery.non_default_values().items() if k != "shards"}
    with suppress(OSError, UserError, KeyError):
        return read_json(plan.folder / run.outcome)["basis"] == {k: v for k, v in expected.items() if v is not None}
    return False


def _text_basis(plan: Plan) -> dict[str, Any]:
    """What a `training.json` of format 1 says of its corpus."""
    experiment, data = plan.experiment, plan.experiment.data
    deciding = {"train", "valid", *experiment.cleaning.drop_overlap} & plan.corpora.keys()
    return {
        "data": {
            **{name: json_digest(plan.content(name))[:8] for name in deciding},
            "hold_out": {**plan.held_out, "seed": data.hold_out.seed} if plan.held_out else {},
            "synthetic": data.synthetic.non_default_values() if data.synthetic else {},
        },
        **{key: getattr(experiment, key).non_default_values() for key in ("text", "cleaning", "bpe")},
        "noise": experiment.noise.non_default_values() if experiment.noise else None,
    }


def _usage(folder: Path, job: Job) -> Usage:
    with suppress(OSError, IndexError, KeyError):
        row = read_table(folder / f"benchmarks/{job.name}.tsv")[0]
        # Snakemake has no sample of a short job.
        seconds, cpu, peak = (float(row[key]) if row[key][:1].isdigit() else 0 for key in ("s", "cpu_time", "max_rss"))
        return Usage(seconds=seconds, cpu_seconds=cpu, peak_mb=peak)
    return Usage()
