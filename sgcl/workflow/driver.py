"""What a driver does before its first job. There is one at a time, and it adopts an earlier one's jobs or waits."""

import os
from collections.abc import Iterable
from pathlib import Path

from sgcl.errors import UserError
from sgcl.migrations.folders import is_current, migrate
from sgcl.plan.plan import Plan, latest_plan
from sgcl.plan.run_folder import RunFolder, remove_earlier_runs
from sgcl.runtime import locks
from sgcl.workflow.adapter.workflow import forget_interruption
from sgcl.workflow.slurm.backoff import outlasting_outages
from sgcl.workflow.slurm.queue import Queue, QueuedJob, queued_jobs

DRIVER = "driver"


def take_over(results: Path) -> int:
    """Returns the descriptor of the driver's lock. No job of an earlier run may be alive."""
    descriptor = locks.claim(results, DRIVER)
    _refuse(results, _processes(results), queued_jobs(results))
    return descriptor


def prepare_if_idle(plan: Plan, own: RunFolder | None = None) -> bool:
    """Makes the folder ready for Snakemake to judge it, unless another driver is at work there."""
    if DRIVER in locks.running(plan.folder):
        return False
    if not is_current(plan.folder):
        os.close(take_over_run(plan, False, own))
    forget_interruption(plan.folder)
    return True


def take_over_run(plan: Plan, under_slurm: bool, own: RunFolder | None = None) -> int:
    """Like `take_over`, but a run under SLURM goes on beside the queued jobs that it can adopt."""
    results = plan.folder
    if not (under_slurm and (queue := Queue.remembered(results))):
        descriptor, queued = take_over(results), {}
    else:
        descriptor = locks.claim(results, DRIVER)
        queued = {job.number: job for job in outlasting_outages(queue.jobs) if job.is_alive}
        others = {name: one for name, one in _processes(results).items() if locks.slurm_job_of(one) not in queued}
        _refuse(results, others, {})
        if queued and (obstacle := _obstacle_to_adoption(plan, queued.values())):
            _refuse(results, {}, {number: job.description for number, job in queued.items()}, obstacle)
    # A queued job reads the folder of the run that submitted it.
    if not queued:
        remove_earlier_runs(results, own)
    migrate(plan)
    return descriptor


def _obstacle_to_adoption(plan: Plan, jobs: Iterable[QueuedJob]) -> str | None:
    if not is_current(plan.folder):
        return "They are of another version of sgcl, so this run cannot adopt them. "
    # With other settings, a new job could replace the inputs of an old one while it runs.
    if latest_plan(plan.folder).settings_by_content != plan.settings_by_content:
        return "They have other settings or files than this run, so it cannot adopt them. "
    if not all(job.comment.startswith("rule_") for job in jobs):
        return "Their comments do not name a rule, so this run cannot adopt them. "
    return None


def _processes(results: Path) -> dict[str, str]:
    return {name: process for name, process in locks.running(results).items() if name != DRIVER}


def _refuse(results: Path, processes: dict[str, str], queued: dict[str, str], why: str = "") -> None:
    alive = [f"{name} ({process})" for name, process in processes.items()]
    alive += [f"SLURM job {job} ({description})" for job, description in queued.items()]
    if alive:
        raise UserError(
            f"jobs of an earlier run are still alive in {results}:\n"
            + "".join(f"  {job}\n" for job in alive)
            + f"{why}Wait for them, or end them with `kill` or `scancel`, and then run this again. "
            "A training keeps its checkpoints either way."
        )
