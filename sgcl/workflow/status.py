"""The state of each job of an experiment, from the records, the locks and the logs. Nothing is written."""

from pathlib import Path
from typing import NamedTuple

from sgcl.errors import UserError
from sgcl.plan.replacements import replacement_of
from sgcl.plan.targets import Selection
from sgcl.results.records import Job
from sgcl.runtime import locks
from sgcl.runtime.logs import failure_reason, has_finished, latest_progress, was_interrupted
from sgcl.runtime.progress import read_snapshot


class JobState(NamedTuple):
    job: Job
    state: str
    detail: str = ""


def job_states(selection: Selection) -> list[JobState]:
    """In the order of the pipeline. Jobs that only fill the cache are left out, unless they run or have failed."""
    alive, pending = locks.running(selection.plan.folder), {job.name for job in selection.pending}
    jobs = [job for job in selection.jobs if job.name in pending or selection.freshness.record(job)]
    states = [JobState(job, *_state(selection, job, job.name in pending, alive.get(job.label))) for job in jobs]
    return [one for one in states if one.job.is_recorded or one.state in ("running", "failed")]


def _state(selection: Selection, job: Job, is_pending: bool, process: str | None) -> tuple[str, str]:
    folder, freshness = selection.plan.folder, selection.freshness
    log = Path(folder, job.log)
    if process:
        return "running", "; ".join(filter(None, [latest_progress(log), process]))
    exists = [(folder / path).exists() for path in job.output_paths]
    if job.is_recorded and not is_pending:
        return "done", "" if all(exists) else "its output was deleted, and is rebuilt when it is needed"
    if was_interrupted(log):
        snapshot = read_snapshot(folder / job.snapshot)
        return "interrupted", snapshot.text if snapshot and snapshot.has_stopped else ""
    if log.exists() and not has_finished(log):
        return "failed", failure_reason(log)
    if not any(exists) or not job.is_recorded:
        return "waiting", ""
    try:
        return "stale", str(replacement_of(selection.plan, freshness, job) or selection.reason(job))
    except UserError as error:
        return "stale", str(error)
