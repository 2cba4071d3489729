"""Submits a run's jobs and follows them to their ends, through outages and refusals.

It rests on `sbatch` and `squeue` alone. The accounting is asked only how a job ended that the queue has forgotten.
"""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sgcl.workflow.adapter.slurm_plugin import Submission
from sgcl.workflow.slurm import accounting
from sgcl.workflow.slurm.backoff import REMINDER_SECONDS, BackOff
from sgcl.workflow.slurm.commands import SlurmError, sbatch
from sgcl.workflow.slurm.queue import FINAL_STATES, Queue, QueuedJob, cancel
from sgcl.workflow.slurm.refusals import is_outage, lasting_cause, may_pass
from sgcl.workflow.slurm.resubmission import REFUSED, VANISHED, Ending

log = logging.getLogger(__name__)
# A controller that has just started may list no jobs for a moment.
_OMISSIONS = 3
# A site's filter may word a passing refusal in any way.
_TRIES_OF_OTHER_REFUSALS = 3
# Idle polls become rarer, but stay within the five minutes for which SLURM remembers a job by default.
_SLOWEST_POLL_FACTOR = 4


class Run(NamedTuple):
    """What the dispatcher asks of the run, and tells it."""

    results: Path
    restore: Callable[[str], None]
    """Puts back the outputs that Snakemake has deleted, since the job may wait for days."""
    is_done: Callable[[str], bool]
    """Whether the records show a job as done, as after an earlier driver's attempt."""
    note_failure: Callable[[str, Ending], None]
    keeps_slurm_logs: bool = False


@dataclass(eq=False)
class _Attempt:
    submission: Submission
    refusals: BackOff
    queued: QueuedJob | None = None
    is_adopted: bool = False
    may_be_queued: bool = False
    """`sbatch` failed in a way that leaves open whether the controller took the job."""
    lasting_refusals: int = 0
    omissions: int = 0

    @property
    def label(self) -> str:
        return self.submission.job.replace("/", " ") or "a group of jobs"


class Dispatcher:
    def __init__(self, run: Run, queue: Queue, earlier: list[QueuedJob], poll_seconds: float) -> None:
        """`earlier` is what the queue held when this driver began."""
        self._run, self._queue, self._poll_seconds = run, queue, poll_seconds
        self._adoptable = {job.comment: job for job in earlier if job.is_alive}
        self._known = {(job.cluster, job.number) for job in earlier}
        self._attempts: list[_Attempt] = []
        self._outage, self._next_poll, self._idle_polls, self._next_reminder = BackOff(poll_seconds), 0.0, 0, 0.0

    def add(self, submission: Submission) -> None:
        attempt = _Attempt(submission, BackOff(self._poll_seconds), self._adoptable.pop(submission.comment, None))
        self._run.restore(submission.job)
        if not attempt.queued and self._run.is_done(submission.job):
            # Its inputs came out as before, which is no reason to wait for a node.
            submission.succeed()
            return
        if attempt.queued:
            attempt.is_adopted = True
            log.info("%s is adopted as SLURM job %s.", attempt.label, attempt.queued.number)
            self._tell_condition(attempt.label, attempt.queued)
        self._attempts.append(attempt)

    def advance(self, now: float) -> None:
        """Does what is due at this time."""
        if now < self._outage.due:
            return
        try:
            if now >= self._next_poll and any(one.queued or one.may_be_queued for one in self._attempts):
                self._poll(now)
            self._submit_those_due(now)
        except (SlurmError, OSError) as error:
            who = "SLURM" if isinstance(error, SlurmError) else "the file system"
            self._outage.fail(now, f"{who} does not answer, so {len(self._attempts)} job(s) wait: {error}")

    def cancel_all(self) -> None:
        for job in filter(None, [*(one.queued for one in self._attempts), *self._adoptable.values()]):
            try:
                cancel(job.number, job.cluster)
            except SlurmError as error:
                log.warning("SLURM job %s and others may still be in the queue: %s", job.number, error)
                break
        self._attempts.clear()

    def _submit_those_due(self, now: float) -> None:
        for attempt in list(self._attempts):
            if attempt.queued or attempt.may_be_queued or now < attempt.refusals.due:
                continue
            submission = attempt.submission
            submission.log.parent.mkdir(parents=True, exist_ok=True)
            try:
                answer = sbatch(submission.options, submission.script)
            except SlurmError as error:
                if is_outage(error.words):
                    attempt.may_be_queued = True
                    raise
                self._after_refusal(attempt, error.words, now)
                continue
            # Sites print notices of their own around the number.
            numbers = [re.fullmatch(r"(?:Submitted batch job )?(\d+)(?:;(\S+))?", row.strip()) for row in answer]
            if not (found := next(filter(None, reversed(numbers)), None)):
                attempt.may_be_queued = True
                self._after_refusal(attempt, f"`sbatch` gave no job number, but: {' '.join(answer)}", now)
                continue
            self._follow(attempt, QueuedJob(found[1], "PENDING", "", submission.comment, found[2] or ""))
            self._next_poll, self._idle_polls = min(max(self._next_poll, now + 1), now + self._poll_seconds), 0

    def _after_refusal(self, attempt: _Attempt, words: str, now: float) -> None:
        attempt.lasting_refusals += not may_pass(words)
        if attempt.lasting_refusals < _TRIES_OF_OTHER_REFUSALS:
            attempt.refusals.fail(now, f"SLURM refuses {attempt.label} for now: {words}")
        else:
            self._fail(attempt, Ending(REFUSED, f"SLURM refuses the job: {words}"))

    def _follow(self, attempt: _Attempt, job: QueuedJob) -> None:
        attempt.queued = job
        self._known.add((job.cluster, job.number))
        log.info("%s was submitted as SLURM job %s.", attempt.label, job.number)
        if job.cluster not in self._queue.clusters:
            self._queue = self._queue._replace(clusters=(*self._queue.clusters, job.cluster))
            self._queue.remember(self._run.results)

    def _poll(self, now: float) -> None:
        listed = {(job.cluster, job.number): job for job in self._queue.jobs()}
        if self._outage.failures:
            log.info("SLURM answers again.")
            self._outage.reset()
        self._idle_polls += 1
        for attempt in list(self._attempts):
            if attempt.may_be_queued:
                attempt.may_be_queued = False
                new = (job for key, job in listed.items() if key not in self._known)
                if job := next((job for job in new if job.comment == attempt.submission.comment), None):
                    self._follow(attempt, job)
            if attempt.queued:
                self._update(attempt, attempt.queued, listed.get((attempt.queued.cluster, attempt.queued.number)))
        self._next_poll = now + self._poll_seconds * min(1 + self._idle_polls / 4, _SLOWEST_POLL_FACTOR)
        if now >= self._next_reminder:
            if self._next_reminder and (jobs := [(one.label, one.queued) for one in self._attempts if one.queued]):
                lines = (f"\n{label} (SLURM job {job.number}, {job.condition})" for label, job in jobs)
                log.info("waiting for:%s", "".join(lines))
            self._next_reminder = now + REMINDER_SECONDS

    def _update(self, attempt: _Attempt, before: QueuedJob, job: QueuedJob | None) -> None:
        attempt.omissions = 0 if job else attempt.omissions + 1
        if job and job.is_alive:
            if job.condition != before.condition:
                self._tell_condition(attempt.label, job)
            attempt.queued = job
        elif job:
            self._end(attempt, job.number, job.state)
        elif attempt.omissions >= _OMISSIONS:
            state = accounting.final_state(before.number, before.cluster)
            self._end(attempt, before.number, state if state and state in FINAL_STATES else VANISHED)
        else:
            self._idle_polls = 0

    def _tell_condition(self, label: str, job: QueuedJob) -> None:
        if cause := lasting_cause(job.state, job.reason):
            log.warning(
                f"{label} (SLURM job {job.number}) will not start by itself: {cause}. "
                "Change or release the job with `scontrol`, or stop the run with Ctrl-C and correct the profile."
            )
        elif job.state != "COMPLETING":
            log.info("%s (SLURM job %s) is %s.", label, job.number, job.condition)

    def _end(self, attempt: _Attempt, number: str, state: str) -> None:
        submission = attempt.submission
        slurm_log = submission.log.with_name(f"{number}.log")
        # Its place in the queue is free for a job that was refused.
        for other in self._attempts:
            other.refusals.due = 0 if not other.lasting_refusals else other.refusals.due
        self._idle_polls = 0
        is_done = (attempt.is_adopted or state != "COMPLETED") and self._run.is_done(submission.job)
        if attempt.is_adopted and state == "COMPLETED" and not is_done:
            attempt.queued, attempt.is_adopted = None, False
        elif state == "COMPLETED" or is_done:
            if not self._run.keeps_slurm_logs:
                slurm_log.unlink(missing_ok=True)
            self._attempts.remove(attempt)
            submission.succeed()
        else:
            what = "left the queue without a result" if state == VANISHED else f"ended as {state}"
            self._fail(attempt, Ending(state, f"SLURM job {number} {what}", slurm_log))

    def _fail(self, attempt: _Attempt, ending: Ending) -> None:
        self._attempts.remove(attempt)
        self._run.note_failure(attempt.submission.job, ending)
        attempt.submission.fail(f"{ending.words}.")
