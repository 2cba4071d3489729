"""Progress as whole lines, which stay readable in a log and when several jobs share a terminal."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
log = logging.getLogger(__name__)
SECONDS_BETWEEN_LINES = 15


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """Logs how far a job is and, where the total is known, the time left."""

    def __init__(self, unit: str, total: int | None, done: int = 0) -> None:
        self._unit = unit
        self._total = total
        self._done = self._done_at_start = done
        self._started = self._last_line = time.monotonic()

    def advance(self, amount: int = 1, note: str = "") -> None:
        self._done += amount
        now = time.monotonic()
        if now - self._last_line < SECONDS_BETWEEN_LINES or self._done == self._done_at_start:
            return
        self._last_line = now
        if self._total is None:
            line = f"{self._done:,} {self._unit}"
        else:
            left = (now - self._started) * max(self._total - self._done, 0) / (self._done - self._done_at_start)
            line = f"{self._done:,} of {self._total:,} {self._unit}, {duration(left)} left"
        log.info("%s%s", line, f" ({note})" if note else "")


def tracked(items: Iterable[Item], unit: str, total: int | None) -> Iterator[Item]:
    progress = Progress(unit, total)
    for item in items:
        yield item
        progress.advance()
