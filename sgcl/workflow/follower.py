"""Follows Snakemake's process from start to end, and tells the user what its jobs do."""

import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import closing, suppress

from rich.console import Console

from sgcl.plan.run_folder import RunFolder
from sgcl.results.records import SNAPSHOTS, Job
from sgcl.runtime.logs import failure_reason, mark_interrupted, messages_in
from sgcl.runtime.signals import on_stop_signal
from sgcl.wording import counted
from sgcl.workflow.events import Event, GrowingFile
from sgcl.workflow.run_state import Followed, RunState
from sgcl.workflow.slurm.queue import queued_jobs
from sgcl.workflow.stopping import stop
from sgcl.workflow.terminal.live_view import LiveView
from sgcl.workflow.terminal.plain_view import PlainView
from sgcl.workflow.terminal.wording import shown_path

SNAKEMAKE_LOG = "logs/snakemake.log"
_POLL_SECONDS = 0.2
# A cluster's file system is shared.
_CLUSTER_POLL_SECONDS = 3
_LINES_OF_CRASH = 15


class Follower:
    def __init__(self, folder: RunFolder, state: RunState, command: Callable[[Job | None], str], verbose: bool) -> None:
        """`command` gives the user's command that makes one job's output, or else the whole of it."""
        self._folder, self._results, self._state = folder, folder.results, state
        self._command, self._verbose = command, verbose
        self._events, self._output = GrowingFile(folder.events), GrowingFile(folder.results / SNAKEMAKE_LOG)
        self._signals: list[signal.Signals] = []
        self._causes: dict[str, str] = {}
        self._logs: dict[str, GrowingFile] = {}
        self._was_refused, self._looked_at_cluster = False, 0.0
        console = Console(stderr=True)
        # A variable such as FORCE_COLOR must not put a live picture into a file.
        is_live = console.file.isatty() and not console.is_dumb_terminal
        self._view = LiveView(state, console) if is_live else PlainView(state)

    def follow(self, start: Callable[[], subprocess.Popen]) -> int:
        """Returns the exit status."""
        with closing(self._view), on_stop_signal(self._signals.append):
            shutil.rmtree(self._results / SNAPSHOTS, ignore_errors=True)
            self._folder.events.touch()
            snakemake = start()
            while snakemake.poll() is None and not self._signals:
                self._catch_up()
                with suppress(OSError):
                    self._view.refresh()
                time.sleep(_POLL_SECONDS)
            if self._signals:
                return self._stop(snakemake)
            self._catch_up()
            if status := snakemake.returncode:
                self._explain_ending(status)
        return status if status >= 0 else 128 - status

    def _catch_up(self) -> None:
        for line in self._output.new_lines() if self._verbose else ():
            self._view.say(line)
        for event in self._events.new_events():
            # A fault of the file system must not leave the run without anyone to stop it.
            with suppress(OSError):
                self._handle(event)
        if looks_at_cluster := time.monotonic() - self._looked_at_cluster >= _CLUSTER_POLL_SECONDS:
            self._looked_at_cluster = time.monotonic()
        for followed in self._state.having("queued", "running"):
            if looks_at_cluster or not followed.is_on_cluster:
                self._state.refresh(followed)
                # Until the job has begun, its log may be that of an earlier attempt.
                if followed.snapshot:
                    self._pass_on_warnings(followed.job)

    def _pass_on_warnings(self, job: Job) -> None:
        log = self._logs.setdefault(job.name, GrowingFile(self._results / job.log))
        text = "\n".join(log.new_lines())
        for note in messages_in(text, "note"):
            self._view.say(note)
        for warning in messages_in(text, "warning"):
            self._view.say(f"warning: {job.label}: {warning}")

    def _handle(self, event: Event) -> None:
        if event.kind in ("message", "refused"):
            self._was_refused |= event.kind == "refused"
            self._view.say(event.text)
            return
        if event.text not in self._state.jobs:
            self._state.jobs[event.text] = Followed(self._folder.job(event.text))
        followed = self._state.jobs[event.text]
        match event.kind:
            case "started":
                followed.state, followed.started = "running", time.monotonic()
                self._view.started(followed)
            case "submitted":
                followed.state, followed.started, followed.is_on_cluster = "queued", time.monotonic(), True
                self._logs.pop(event.text, None)
            case "finished":
                self._state.finish(followed)
                self._view.finished(followed)
                self._pass_on_warnings(followed.job)
            case "ended_attempt" if followed.state != "failed":
                followed.state = "waiting"
                (self._results / followed.job.snapshot).unlink(missing_ok=True)
            # Snakemake takes a job that a signal has stopped for a failure.
            case "failed" if followed.state != "failed" and not self._signals:
                followed.state = "failed"
                self._pass_on_warnings(followed.job)
                self._explain_failure(followed.job)

    def _explain_failure(self, job: Job) -> None:
        log = self._results / job.log
        first = self._causes.setdefault(cause := failure_reason(log), job.label)
        self._view.say(f"error in {job.label}: {cause if first == job.label else f'the same as in {first}.'}")
        self._view.say(f"  Log: {shown_path(log)}\n  Rerun it with: {self._command(job)}")
        if others := self._state.having("queued", "running"):
            self._view.say(f"The run waits for {counted(len(others), 'other job')}. Ctrl-C stops it.")

    def _explain_ending(self, status: int) -> None:
        jobs, failed = self._state.jobs, self._state.having("failed")
        if failed:
            names = ", ".join(one.job.label for one in failed)
            self._view.say(
                f"The run has ended with {len(self._state.having('done'))} of {len(jobs)} jobs done. Failed: {names}."
            )
        elif not self._was_refused:
            ending = "".join(f"\n  {line}" for line in self._output.new_lines()[-_LINES_OF_CRASH:])
            how = f"was killed by signal {-status}" if status < 0 else "has failed"
            self._view.say(f"error: Snakemake {how}.{ending}\n  Log: {shown_path(self._results / SNAKEMAKE_LOG)}")

    def _stop(self, snakemake: subprocess.Popen) -> int:
        self._view.close()
        self._view, number = PlainView(self._state), self._signals[0]
        self._view.say("\nStopping. A training first saves its place.")
        cancels = number == signal.SIGINT
        # A closed terminal may send its signal twice, so only Ctrl-C counts as insisting.
        stop(snakemake, self._results, cancels, lambda: signal.SIGINT in self._signals[1:])
        self._looked_at_cluster = 0
        self._catch_up()
        for followed in self._state.having("running", "queued", "waiting"):
            job, snapshot = followed.job, followed.snapshot
            if followed.started and (cancels or not followed.is_on_cluster):
                mark_interrupted(self._results / job.log)
            if snapshot and snapshot.has_stopped:
                self._view.say(f"  {job.label} {snapshot.text}.")
        if in_queue := queued_jobs(self._results):
            fate = "Cancelled jobs take a moment to leave" if cancels else "The next run adopts such jobs"
            self._view.say(f"SLURM still has {counted(len(in_queue), 'job')} of this run. {fate}.")
        self._view.say(f"The run was interrupted. To go on: {self._command(None)}")
        return 128 + number
