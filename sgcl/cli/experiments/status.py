"""`sgcl status`: each stage as done, running, interrupted, failed, stale or waiting. Nothing is written."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator

from sgcl.cli.experiments.options import plan_from, run_command
from sgcl.cli.experiments.profiles import latest_profile
from sgcl.errors import UserError
from sgcl.plan.replacements import replacement_of
from sgcl.plan.targets import Selection
from sgcl.plan.training import STEP
from sgcl.results.records import Job
from sgcl.runtime import locks
from sgcl.runtime.logs import failure_reason, has_finished, was_interrupted
from sgcl.runtime.progress import read_snapshot
from sgcl.workflow.driver import DRIVER
from sgcl.workflow.slurm.queue import queued_jobs
from sgcl.workflow.terminal.wording import hanging, shown_path


def main(arguments: Namespace) -> int:
    plan = plan_from(arguments)
    groups: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job, state, detail in _job_states(Selection(plan)):
        stands_alone = state in ("running", "interrupted", "failed") or job.step == STEP
        groups[job.name if stands_alone else job.step, state, detail].append(job)
    states, profile = {state for _, state, _ in groups}, latest_profile(plan.folder)
    width = max(8, *map(len, states))
    print(shown_path(plan.folder))
    for (_, state, detail), (job, *alike) in groups.items():
        name = f"{job.label.split()[0]} ({len(alike) + 1} jobs)" if alike else job.label
        if state == "failed":
            print(f"  {state:{width}} {name}")
            log, rerun = shown_path(plan.folder / job.log), run_command(arguments, profile, job)
            for line in [*detail.splitlines(), f"Log: {log}", f"Rerun it with: {rerun}"]:
                print(f"{'':{width + 5}}{line.strip()}")
        else:
            print(hanging(f"  {state:{width}} {name:26} ", detail))
    for number, description in queued_jobs(plan.folder).items():
        print(f"SLURM job {number}: {description}")
    if driver := locks.running(plan.folder).get(DRIVER):
        print(f"The driver is running ({driver}).")
    else:
        print(
            "No driver is running." + f" To go on: {run_command(arguments, profile, None)}" * ("interrupted" in states)
        )
    return 0


def _job_states(selection: Selection) -> Iterator[tuple[Job, str, str]]:
    """In the order of the pipeline. Jobs that only fill the cache are left out, unless they run or have failed."""
    alive, pending = locks.running(selection.plan.folder), {job.name for job in selection.pending}
    for job in selection.jobs:
        if job.name in pending or selection.freshness.record(job):
            state, detail = _state(selection, job, job.name in pending, alive.get(job.label))
            if job.is_recorded or state in ("running", "failed"):
                yield job, state, detail


def _state(selection: Selection, job: Job, is_pending: bool, process: str | None) -> tuple[str, str]:
    """With a detail, from the records, the locks and the logs."""
    folder, freshness = selection.plan.folder, selection.freshness
    log, snapshot = folder / job.log, read_snapshot(folder / job.snapshot)
    if process:
        return "running", "; ".join(filter(None, [snapshot and snapshot.text.partition("\n")[0], process]))
    exists = [(folder / path).exists() for path in job.output_paths]
    if job.is_recorded and not is_pending:
        return "done", "" if all(exists) else "its output was deleted, and is rebuilt when it is needed"
    if was_interrupted(log):
        return "interrupted", snapshot.text if snapshot and snapshot.has_stopped else ""
    if log.exists() and not has_finished(log):
        return "failed", failure_reason(log)
    if not any(exists) or not job.is_recorded:
        return "waiting", ""
    try:
        return "stale", str(replacement_of(selection.plan, freshness, job) or selection.reason(job))
    except UserError as error:
        return "stale", str(error)
