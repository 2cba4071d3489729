"""Records of an earlier release, in the form of today's jobs.

A record keeps the values that it was made with, so a stale result stays stale. A result that a training rests on
also takes its job's present revision. Made again it might differ, and cost the training.
"""

from typing import Any

from sgcl.migrations.stored import RESULTS_FORMAT, completed
from sgcl.results import layout
from sgcl.results.freshness import Freshness
from sgcl.results.records import Job, Record, Records
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.checksums import json_digest

# The settings, inputs and outputs that a job has gained or lost since 0.2.0, by the first part of its name.
# Its old records take these from today's job. Name only those that the old result may be taken to satisfy.
CHANGED: dict[str, list[str]] = {}
PARTS = ("settings", "inputs", "outputs")
# In place of the checksum of an output that was deleted before its folder had records.
UNKNOWN = ""
_KEPT = (
    "an earlier release of sgcl made this, and the step has been corrected since. It is kept, because models rest on "
    "it. To train with the corrections, give the experiment another `name`."
)

Stored = dict[str, Any]


def stage_of(name: str) -> str:
    return name.partition("/")[0]


def migrate_records(jobs: list[Job], records: Records) -> None:
    """`jobs` are those of the folder's latest run."""
    folder, order = records.folder, {job.name: number for number, job in enumerate(jobs)}
    paths = {name: folder / layout.RECORDS / f"{name}.json" for name in records.names() if records.of(name)}
    stored: dict[str, list[Stored]] = {name: read_json(path)["records"] for name, path in paths.items()}
    _name_deleted_outputs([record for history in stored.values() for record in history])
    latest = [Record.model_validate(history[0]) for history in stored.values()]
    begun = [run.folder for part in (layout.MODELS, layout.CHECKPOINTS) for run in layout.runs_in(folder / part)]
    trainings = [path for path in begun if path.startswith(f"{layout.MODELS}/")]
    kept = {job.name for job in Freshness(jobs, records).leading_to(trainings, with_awaited=False)}
    # Later jobs come first, since `_name_deleted_outputs` needs the old form of the jobs before them.
    for name in sorted(stored, key=lambda name: -order.get(name, len(jobs))):
        alike = (job for job in jobs if stage_of(job.name) == stage_of(name))
        today = jobs[order[name]] if name in order else next(alike, None)
        history = [_migrated(record, today, name in kept, latest) for record in stored[name]]
        write_json(paths[name], {"format": RESULTS_FORMAT, "records": history})


def _name_deleted_outputs(records: list[Stored]) -> None:
    """In format 2, the key of a record stood in for the digest of such an output."""
    by_key = {}
    for record in records:
        job, files = record["job"], record["outputs"]
        by_key[json_digest([job.get("revision", 1), job.get("settings", {}), record["inputs"]])] = record
        lacking = (path for path in job.get("outputs", {}).values() if not Record.model_validate(record).files(path))
        files |= dict.fromkeys(lacking, UNKNOWN)
    for record in records:
        for path, digest in record["inputs"].items():
            if digest in by_key:
                record["inputs"][path] = Record.model_validate(by_key[digest]).digest(path)


def _migrated(record: Stored, today: Job | None, is_kept: bool, latest: list[Record]) -> Stored:
    job, warnings = dict(record["job"]), record.get("warnings", [])
    job.pop("basis", None)
    # Release 0.2.0 raised the revision of just those jobs that one of its corrections concerned.
    job["revision"] = job.get("revision", 1) - bool(job.pop("corrections", None))
    settings = job.get("settings", {})
    job["settings"] = _within(completed("job", settings), settings, today.settings if today else None)
    if parts := job.get("options", {}).get("parts"):
        job["options"] = job["options"] | {"parts": completed("decoder_parts", parts)}
    if today and today.name == job["name"]:
        changed = CHANGED.get(stage_of(today.name), [])
        for part in PARTS:
            own, theirs = job.get(part, {}), getattr(today, part)
            # In the order of today's job, which is that of its list of inputs.
            sources = {key: theirs if key in changed else own for key in theirs | own}
            job[part] = {key: source[key] for key, source in sources.items() if key in source}
        if is_kept and job["revision"] < today.revision:
            job["revision"], warnings = today.revision, [*warnings, *[_KEPT] * (_KEPT not in warnings)]

    def digest(path: str) -> str:
        return record["inputs"].get(path) or next((one.digest(path) for one in latest if one.files(path)), UNKNOWN)

    inputs = {path: digest(path) for path in Job.model_validate(job).input_paths}
    return record | {"job": job, "inputs": inputs, "warnings": warnings}


def _within(full: Any, stored: Any, today: Any) -> Any:
    """A job may take only some keys of a section. Of `full`, this leaves those that it took then or takes `today`."""
    if isinstance(full, dict) and isinstance(today, dict):
        stored = stored if isinstance(stored, dict) else {}
        keys = [key for key in full if key in stored or key in today]
        return {key: _within(full[key], stored.get(key), today.get(key)) for key in keys}
    if all(isinstance(one, list) and one for one in (full, stored, today)):
        return [_within(item, stored[n], today[min(n, len(today) - 1)]) for n, item in enumerate(full)]
    return full
