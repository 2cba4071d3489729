"""Jobs that SLURM holds for a results folder. A queued job holds no file lock."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sgcl.runtime.atomic import write_lines
from sgcl.workflow.slurm.commands import SlurmError, ask, is_configured

log = logging.getLogger(__name__)
_JOB_NAME = Path(".snakemake") / "slurm-job-name"
FINAL_STATES = (
    *("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY"),
    *("PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"),
)


class QueuedJob(NamedTuple):
    number: str
    state: str
    reason: str
    comment: str
    cluster: str = ""

    @property
    def is_alive(self) -> bool:
        return self.state not in FINAL_STATES

    @property
    def condition(self) -> str:
        has_reason = self.state == "PENDING" and self.reason not in ("", "None")
        return self.state.lower() + f": {self.reason}" * has_reason

    @property
    def description(self) -> str:
        return f"{self.comment.removeprefix('rule_').replace('_wildcards_', ' ')}, {self.condition}"


class Queue(NamedTuple):
    """A folder's jobs share a name, which no other job has: not even the one that a driver runs in."""

    name: str
    clusters: tuple[str, ...] = ("",)
    """Those that jobs went to. The empty name stands for the user's own."""

    @classmethod
    def remembered(cls, results: Path) -> "Queue | None":
        if not (results / _JOB_NAME).exists():
            return None
        name, *clusters = (results / _JOB_NAME).read_text().split() or [""]
        return cls(name, ("", *clusters)) if name else None

    def remember(self, results: Path) -> None:
        """Call before the first job is submitted."""
        write_lines(results / _JOB_NAME, filter(None, [self.name, *self.clusters]))

    def jobs(self, seconds: float = 60) -> list[QueuedJob]:
        """With those that ended a short while ago."""
        options = ["--all", "--noheader", f"--name={self.name}", "--states=all", "--format=%i|%T|%r|%k"]
        return [
            QueuedJob._make([*row.split("|", 3), cluster])
            for cluster in self.clusters
            for row in ask("squeue", *options, *_on(cluster), seconds=seconds)
            if row.count("|") >= 3
        ]


def cancel(number: str, cluster: str) -> None:
    ask("scancel", *_on(cluster), number)


def queued_jobs(results: Path) -> dict[str, str]:
    """A description of each pending or running job, by its id."""
    try:
        return _alive_jobs(results)
    except SlurmError as error:
        log.warning("cannot tell whether SLURM still holds jobs of an earlier run: %s", error)
        return {}


def forget_empty_queue(results: Path) -> None:
    """Later commands then need not ask SLURM. A run for fewer targets may leave jobs of an earlier one."""
    with suppress(SlurmError):
        if not _alive_jobs(results):
            (results / _JOB_NAME).unlink(missing_ok=True)


def _alive_jobs(results: Path) -> dict[str, str]:
    queue = Queue.remembered(results)
    jobs = queue.jobs(seconds=3) if queue and is_configured() else []
    return {job.number: job.description for job in jobs if job.is_alive}


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []
