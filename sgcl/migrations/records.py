"""Records of an earlier release, in the form of today's jobs.

A record keeps the values that it was made with, so a stale result stays stale. A result that a training rests on
also takes its job's present revision. Made again it might differ, and cost the training.
"""

from pathlib import Path
from typing import Any

from sgcl.migrations.stored import RESULTS_FORMAT, completed
from sgcl.results import layout
from sgcl.results.freshness import Freshness
from sgcl.results.records import Job, Record, Records
from sgcl.runtime.atomic import read_json, write_json, write_lines

# The settings, inputs and outputs that a job has gained or lost since 0.2.0, by the first part of its name.
# Its old records take these from today's job. Name only those that the old result may be taken to satisfy.
CHANGED: dict[str, list[str]] = {
    "learn_bpe": ["text"],
    "segment": ["text", "rules_off"],
    "binarize": ["text"],
    "tune_weights": ["beam", "metric", "rounds"],
    "train": ["vanilla_outcome"],
}
PARTS = ("settings", "inputs", "outputs")
# In place of a checksum that no file has.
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
    _rename_splits(folder / layout.RECORDS)
    paths = {name: folder / layout.RECORDS / f"{name}.json" for name in records.names() if records.of(name)}
    stored: dict[str, list[Stored]] = {name: read_json(path)["records"] for name, path in paths.items()}
    begun = [run.outcome for part in (layout.MODELS, layout.CHECKPOINTS) for run in layout.runs_in(folder / part)]
    trainings = [path for path in begun if path.startswith(f"{layout.MODELS}/")]
    kept = {job.name for job in Freshness(jobs, records).leading_to(trainings, with_awaited=False)}
    names = sorted(stored, key=lambda name: order.get(name, len(jobs)))
    digests, keys = dict[str, str](), dict[str, str]()
    for name in names:
        alike = (job for job in jobs if stage_of(job.name) == stage_of(name))
        today = jobs[order[name]] if name in order else next(alike, None)
        for record in reversed(stored[name]):
            old_key, old_inputs = Record.model_validate(record).key, record["inputs"]
            _migrate_job(record, today, name in kept)
            paths_read = Job.model_validate(record["job"]).input_paths
            inputs = {path: old_inputs.get(path) or digests.get(path, UNKNOWN) for path in paths_read}
            # A record's key stands in for the digest of a deleted output.
            record["inputs"] = {path: keys.get(digest, digest) for path, digest in inputs.items()}
            migrated = Record.model_validate(record)
            keys[old_key] = migrated.key
            digests |= {path: migrated.digest(path) for path in [*migrated.job.output_paths, *migrated.outputs]}
    # Later jobs come first, so that a second attempt still finds the old keys that they name.
    for name in reversed(names):
        write_json(paths[name], {"format": RESULTS_FORMAT, "records": stored[name]})


def _rename_splits(records: Path) -> None:
    """In 0.2.0, the job that split by recovery did not have its ranking in its name."""
    for path in records.glob("split/seed-*.json"):
        name = f"split/{layout.RECOVERY}/{path.stem}"
        write_lines(records / f"{name}.json", [path.read_text("utf-8").replace(f'"split/{path.stem}"', f'"{name}"')])
        path.unlink()


def _migrate_job(record: Stored, today: Job | None, is_kept: bool) -> None:
    job = record["job"]
    for key in ("basis", "shown"):
        job.pop(key, None)
    # Release 0.2.0 raised the revision of just those jobs that one of its corrections concerned.
    job["revision"] = job.get("revision", 1) - bool(job.pop("corrections", None))
    settings = job.get("settings", {})
    job["settings"] = _within(completed("job", settings), settings, today.settings if today else None)
    if parts := job.get("options", {}).get("parts"):
        job["options"] = job["options"] | {"parts": completed("decoder_parts", parts)}
    if today and today.name == job["name"]:
        changed, job["after"] = CHANGED.get(stage_of(today.name), []), today.after
        for part in PARTS:
            own, theirs = job.get(part, {}), getattr(today, part)
            # In the order of today's job, which is that of its list of inputs.
            sources = {key: theirs if key in changed else own for key in theirs | own}
            job[part] = {key: source[key] for key, source in sources.items() if key in source}
        if is_kept and job["revision"] < today.revision:
            job["revision"], record["warnings"] = today.revision, [*dict.fromkeys([*record.get("warnings", []), _KEPT])]


def _within(full: Any, stored: Any, today: Any) -> Any:
    """A job may take only some keys of a section. Of `full`, this leaves those that it took then or takes `today`."""
    if isinstance(full, dict) and isinstance(today, dict):
        stored = stored if isinstance(stored, dict) else {}
        keys = [key for key in full if key in stored or key in today]
        return {key: _within(full[key], stored.get(key), today.get(key)) for key in keys}
    if all(isinstance(one, list) and one for one in (full, stored, today)):
        return [_within(item, stored[n], today[min(n, len(today) - 1)]) for n, item in enumerate(full)]
    return full
