"""Jobs that SLURM still holds for a results folder. A queued job holds no file lock."""

import logging
from pathlib import Path

from sgcl.errors import UserError
from sgcl.runtime.atomic import write_lines
from sgcl.workflow.slurm.commands import ask, is_configured

log = logging.getLogger(__name__)
# All jobs of one run share a name, which no other job has: not even the one that a driver runs in.
_JOB_NAME = Path(".snakemake") / "slurm-job-name"


def queued_jobs(results: Path) -> dict[str, str]:
    """A description of each pending or running job, by its id."""
    try:
        return _ask_for_jobs(results, seconds=3)
    except UserError as error:
        log.warning("cannot tell whether SLURM still holds jobs of an earlier run: %s", error)
        return {}


def remember_job_name(results: Path, name: str) -> None:
    """Call before the first job is submitted."""
    # The earlier name is lost from here on, so this time a slow controller is waited for.
    if jobs := _ask_for_jobs(results, seconds=60):
        raise UserError(f"SLURM still holds jobs of an earlier run. Wait for them, or: scancel {' '.join(jobs)}")
    write_lines(results / _JOB_NAME, [name])


def forget_job_name(results: Path) -> None:
    (results / _JOB_NAME).unlink(missing_ok=True)


def _ask_for_jobs(results: Path, seconds: float) -> dict[str, str]:
    if not ((results / _JOB_NAME).exists() and is_configured()):
        return {}
    name = (results / _JOB_NAME).read_text().strip()
    rows = ask("squeue", "--all", "--noheader", f"--name={name}", "--format=%i|%T|%r|%k", seconds=seconds)
    jobs = {}
    for number, state, reason, comment in (row.split("|", 3) for row in rows):
        step = comment.removeprefix("rule_").replace("_wildcards_", " ")
        jobs[number] = f"{step}, {state.lower()}" + (f": {reason}" if state == "PENDING" and reason != "None" else "")
    return jobs
