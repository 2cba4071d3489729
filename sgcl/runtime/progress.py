"""How far a job is: as whole lines for its log, and more often as a snapshot for the driver's view."""

import json
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")
log = logging.getLogger(__name__)
SECONDS_BETWEEN_LINES = 15
# It names the snapshot's file, also to the processes that a job starts.
SNAPSHOT_VARIABLE = "SGCL_SNAPSHOT"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"


class Snapshot(NamedTuple):
    """A job's latest message. The other fields are set where that tells its progress."""

    text: str
    unit: str = ""
    done: int = 0
    total: int | None = None
    seconds_left: float | None = None
    score: str = ""
    has_stopped: bool = False
    """The job was told to stop, and `text` says what it has kept."""


def note_stop(text: str) -> None:
    log.info("%s", text, extra={"snapshot": Snapshot(text, has_stopped=True)})


def read_snapshot(path: Path) -> Snapshot | None:
    with suppress(OSError, ValueError):
        return Snapshot(*json.loads(path.read_bytes()))
    return None


class SnapshotWriter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno <= logging.INFO and (file := os.environ.get(SNAPSHOT_VARIABLE)):
            snapshot = getattr(record, "snapshot", None) or Snapshot(record.getMessage())
            # No job may fail for the sake of a view.
            with suppress(OSError):
                (aside := Path(f"{file}.{os.getpid()}")).parent.mkdir(parents=True, exist_ok=True)
                aside.write_text(json.dumps(snapshot), encoding="utf-8")
                aside.replace(file)


class Progress:
    """Logs how far a job is and, where the total is known, the time left."""

    def __init__(self, unit: str, total: int | None, done: int = 0) -> None:
        self._unit = unit
        self._total = total
        self._done = self._done_at_start = done
        self._started = self._last_line = self._last_snapshot = time.monotonic()
        # A cluster's file system is shared, and its driver is seldom watched.
        self._interval = SECONDS_BETWEEN_LINES if "SLURM_JOB_ID" in os.environ else min(1, SECONDS_BETWEEN_LINES)

    def advance(self, amount: int = 1, note: str = "", score: str = "") -> None:
        """`score` is the latest on the validation set, such as `BLEU 31.2`."""
        self._done += amount
        now = time.monotonic()
        if now - self._last_snapshot < self._interval or self._done == self._done_at_start:
            return
        self._last_snapshot, line, left = now, f"{self._done:,} {self._unit}", None
        if self._total is not None:
            left = (now - self._started) * max(self._total - self._done, 0) / (self._done - self._done_at_start)
            line = f"{self._done:,} of {self._total:,} {self._unit}, {duration(left)} left"
        if notes := ", ".join(filter(None, [note, score and f"validation {score}"])):
            line += f" ({notes})"
        if is_for_log := now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
        snapshot = Snapshot(line, self._unit, self._done, self._total, left, score)
        log.log(logging.INFO if is_for_log else logging.DEBUG, "%s", line, extra={"snapshot": snapshot})


def tracked(items: Iterable[Item], unit: str, total: int | None) -> Iterator[Item]:
    progress = Progress(unit, total)
    for item in items:
        yield item
        progress.advance()
