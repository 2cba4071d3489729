"""Which jobs of a run wait, run or have ended, and how long the rest will take."""

import time
from dataclasses import dataclass
from typing import Literal

from sgcl.plan.durations import Durations, set_bytes, typical_speeds
from sgcl.plan.foreseen import foreseen
from sgcl.plan.makespan import Capacity, makespan
from sgcl.plan.targets import Selection
from sgcl.plan.training import STEP
from sgcl.results.records import Job
from sgcl.runtime.progress import Snapshot, read_snapshot

_SECONDS_BETWEEN_FORECASTS = 5


@dataclass
class Followed:
    job: Job
    state: Literal["waiting", "queued", "running", "done", "failed"] = "waiting"
    is_on_cluster: bool = False
    started: float = 0
    seconds: float = 0
    """From its start to now, or to its end."""
    snapshot: Snapshot | None = None
    whole_seconds: float | None = None
    """What the job takes from start to end, as far as this run has shown it."""


class RunState:
    def __init__(self, selection: Selection, capacity: Capacity) -> None:
        self.plan, self._selection, self._capacity = selection.plan, selection, capacity
        self.jobs: dict[str, Followed] = {}
        self.started = time.monotonic()
        self._interval: float = _SECONDS_BETWEEN_FORECASTS
        self._forecast: tuple[float, float | None] = -_SECONDS_BETWEEN_FORECASTS, None

    def having(self, *states: str) -> list[Followed]:
        return [one for one in self.jobs.values() if one.state in states]

    def refresh(self, followed: Followed) -> None:
        """For a cluster's job, the first snapshot shows that it has left the queue."""
        snapshot = followed.snapshot = read_snapshot(self.plan.folder / followed.job.snapshot)
        if snapshot and followed.state == "queued":
            followed.state, followed.started = "running", time.monotonic()
        followed.seconds = time.monotonic() - followed.started
        if (left := _seconds_left(followed)) and snapshot and snapshot.total:
            followed.whole_seconds = left * snapshot.total / max(1, snapshot.total - snapshot.done)

    def finish(self, followed: Followed) -> None:
        self.refresh(followed)
        # A training may have been resumed or found finished, so only its pace tells how long the next will take.
        if followed.state == "running" and followed.job.step != STEP:
            followed.whole_seconds = followed.seconds
        followed.state = "done"

    def seconds_left(self) -> float | None:
        """None until a training has shown how fast this machine is, if one is to come."""
        made, seconds = self._forecast
        if (now := time.monotonic()) - made >= self._interval:
            made, seconds = self._forecast = now, self._new_forecast()
            # With thousands of jobs, forecasts must not take a core from the trainings.
            self._interval = max(_SECONDS_BETWEEN_FORECASTS, 100 * (time.monotonic() - now))
        return seconds and max(1, seconds - (now - made))

    def _new_forecast(self) -> float | None:
        sizes, unfinished = set_bytes(self.plan), self.having("waiting", "queued", "running")
        experiment = foreseen(self.plan, sizes.get("train"))
        expected = Durations(experiment, sizes, typical_speeds(experiment))
        seen = [(one.job, one.whole_seconds) for one in self.jobs.values() if one.whole_seconds]
        if any(one.job.step == STEP for one in unfinished) and not any(job.step == STEP for job, _ in seen):
            return None
        corrected = expected.corrected_by(seen)

        def left(one: Followed) -> float:
            own = _seconds_left(one)
            return max(1, corrected(one.job) - one.seconds * (one.state == "running")) if own is None else own

        seconds, running = {one.job.name: left(one) for one in unfinished}, self.having("running")
        return makespan(self._selection, seconds, self._capacity, [one.job.name for one in running])


def _seconds_left(followed: Followed) -> float | None:
    """Only where the progress covers the whole job. Others count through several parts in turn."""
    job, snapshot = followed.job, followed.snapshot
    if not snapshot or not (snapshot.unit == "steps" or job.step_name in ("decode_shard", "decode_with_transformers")):
        return None
    return snapshot.seconds_left
