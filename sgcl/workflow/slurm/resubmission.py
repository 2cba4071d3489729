"""Which failed cluster jobs are submitted again.

Snakemake's `retries` is a fixed number, which would end a long training or repeat a hopeless one.
"""

import logging
from pathlib import Path
from typing import NamedTuple

from sgcl.plan.training import STEP, run_of
from sgcl.results.records import Job
from sgcl.runtime.logs import failure_reason, has_lasting_error
from sgcl.runtime.storage_faults import patiently

log = logging.getLogger(__name__)
ATTEMPTS = 3
REFUSED, VANISHED = "refused", "vanished"
# These are no fault of the job's.
_INTERRUPTIONS = {"PREEMPTED": "was preempted", "NODE_FAIL": "lost its node"}


class Ending(NamedTuple):
    state: str
    """SLURM's name for it, or one of the two above."""
    words: str
    slurm_log: Path | None = None


def checkpoint_steps(folder: Path) -> dict[Path, int]:
    """The step that each subfolder would go on from. Other settings have other subfolders."""
    steps: dict[Path, int] = {}
    for path in folder.glob("*/resume-*.pt"):
        steps[path.parent] = max(steps.get(path.parent, 0), int(path.stem.partition("-")[2]))
    return steps


class Attempts:
    """One job's attempts in this run."""

    def __init__(self, log: Path, checkpoints: Path | None) -> None:
        self._log, self._checkpoints = log, checkpoints
        self._steps = checkpoint_steps(checkpoints) if checkpoints else {}
        self._log_written, self._started = self._log_time(), False
        self.fruitless = 0
        """Failures in a row that brought no newer checkpoint."""

    def after_failure(self, state: str) -> tuple[bool, str]:
        """Whether to submit the job again, and a sentence that says why."""
        # A job that never started leaves the log of an earlier one.
        self._started, self._log_written = self._log_time() != self._log_written, self._log_time()
        if state == REFUSED:
            return False, "is given up"
        if self._started and has_lasting_error(self._log):
            return False, "failed with an error that another attempt would meet too"
        if step := self._newer_step():
            self.fruitless = 0
            return True, f"was stopped, and goes on from checkpoint {step:,} in a new job"
        if state in _INTERRUPTIONS:
            return True, f"{_INTERRUPTIONS[state]}, and is submitted again"
        self.fruitless += 1
        if self.fruitless < ATTEMPTS:
            return True, f"failed, and is submitted again with more memory (attempt {self.fruitless + 1} of {ATTEMPTS})"
        if not self._checkpoints:
            return False, f"failed {ATTEMPTS} times, and is given up"
        return False, (
            f"failed {ATTEMPTS} times in a row without a new checkpoint, and is given up. If its time ran out, "
            "lower `machine.checkpoint_minutes` or raise the profile's `time_limit_minutes`"
        )

    def write_cause(self, ending: Ending) -> None:
        """Into the job's log, where the run's last words and `sgcl status` look for it."""
        if self._started and has_lasting_error(self._log):
            return
        # A job that never reached its step has left only SLURM's log.
        file = self._log if self._started else ending.slurm_log
        cause = f"{ending.words}: {failure_reason(file)}" if file and file.exists() else ending.words
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("a" if self._started else "w", encoding="utf-8") as stream:
            stream.write(f"\nerror: {cause}\n")

    def _newer_step(self) -> int | None:
        steps = checkpoint_steps(self._checkpoints) if self._checkpoints else {}
        newer = {folder: step for folder, step in steps.items() if step > self._steps.get(folder, 0)}
        self._steps |= newer
        return max(newer.values(), default=None)

    def _log_time(self) -> int | None:
        return self._log.stat().st_mtime_ns if self._log.exists() else None


class Resubmission:
    """Takes the place of Snakemake's count of attempts, job by job."""

    def __init__(self, results: Path, jobs: list[Job]) -> None:
        self._attempts = {job.name: Attempts(results / job.log, _checkpoints_of(results, job)) for job in jobs}
        self.endings: dict[str, Ending] = {}
        """By the job's name. One that SLURM calls completed can fail too, if its outputs never show."""

    def next_attempt(self, job: Job) -> int | None:
        """Memory grows with this number, and so only while a job gets nowhere, not with each time limit."""
        attempts = self._attempts[job.name]
        ending = self.endings.pop(job.name, Ending(VANISHED, "its SLURM job left no result"))
        again, why = patiently(lambda: attempts.after_failure(ending.state))
        # The cause of a job that is given up follows as its error.
        log.info(f"notice: {job.label} {why}" + (f" ({ending.words})." if again else "."))
        if not again:
            patiently(lambda: attempts.write_cause(ending))
        return attempts.fruitless + 1 if again else None


def _checkpoints_of(results: Path, job: Job) -> Path | None:
    return results / run_of(job).checkpoints if job.step == STEP else None
