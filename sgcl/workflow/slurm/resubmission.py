"""Which failed cluster jobs are submitted again.

Snakemake's `retries` is a fixed number, which would end a long training or repeat a hopeless one.
"""

import sys
from pathlib import Path

from sgcl.plan.jobs.training import STEP, run_of
from sgcl.results.records import Job
from sgcl.runtime.logs import messages

ATTEMPTS = 3


def checkpoint_steps(folder: Path) -> dict[Path, int]:
    """The step, or MERT's round, that each subfolder would go on from. Other settings have other subfolders."""
    steps: dict[Path, int] = {}
    for path in [*folder.glob("*/resume-*.pt"), *folder.glob("*/round-*.nbest")]:
        steps[path.parent] = max(steps.get(path.parent, 0), int(path.stem.partition("-")[2]))
    return steps


class Attempts:
    """One job's attempts in this run."""

    def __init__(self, log: Path, checkpoints: Path | None) -> None:
        self._log, self._checkpoints = log, checkpoints
        self._steps = checkpoint_steps(checkpoints) if checkpoints else {}
        self._log_written = self._log_time()
        self.fruitless = 0
        """Failures in a row that brought no newer checkpoint."""

    def after_failure(self, preempted: bool) -> tuple[bool, str]:
        """Whether to submit the job again, and a sentence that says why."""
        # A job that never started leaves the log of an earlier one.
        started, self._log_written = self._log_time() != self._log_written, self._log_time()
        if started and messages(self._log, "error"):
            return False, "failed with an error that another attempt would meet too"
        if step := self._newer_step():
            self.fruitless = 0
            return True, f"was stopped, and goes on from checkpoint {step:,} in a new job"
        if preempted:
            return True, "was preempted, and is submitted again"
        self.fruitless += 1
        if self.fruitless < ATTEMPTS:
            return True, f"failed, and is submitted again with more memory (attempt {self.fruitless + 1} of {ATTEMPTS})"
        if not self._checkpoints:
            return False, f"failed {ATTEMPTS} times, and is given up"
        return False, (
            f"failed {ATTEMPTS} times in a row without a new checkpoint, and is given up. If its time ran out, "
            "lower `machine.checkpoint_minutes` or raise the profile's `time_limit_minutes`"
        )

    def _newer_step(self) -> int | None:
        steps = checkpoint_steps(self._checkpoints) if self._checkpoints else {}
        newer = {folder: step for folder, step in steps.items() if step > self._steps.get(folder, 0)}
        self._steps |= newer
        return max(newer.values(), default=None)

    def _log_time(self) -> int | None:
        return self._log.stat().st_mtime_ns if self._log.exists() else None


class Resubmission:
    """Takes the place of Snakemake's count of attempts, job by job."""

    def __init__(self, jobs: list[Job]) -> None:
        self._attempts = {job.name: Attempts(Path(job.log), _checkpoints_of(job)) for job in jobs}
        self.preempted: set[str] = set()

    def next_attempt(self, job: Job) -> int | None:
        """Memory grows with this number, and so only while a job gets nowhere, not with each time limit."""
        attempts = self._attempts[job.name]
        again, why = attempts.after_failure(preempted=job.name in self.preempted)
        self.preempted.discard(job.name)
        print(f"notice: {job.label} {why}.", file=sys.stderr, flush=True)
        return attempts.fruitless + 1 if again else None


def _checkpoints_of(job: Job) -> Path | None:
    if job.step == STEP:
        return Path(run_of(job).checkpoints)
    return Path(job.options["checkpoint_root"]) if "checkpoint_root" in job.options else None
