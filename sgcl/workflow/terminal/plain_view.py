"""A run as whole lines, for a file or a pipe."""

import sys
import time
from contextlib import suppress

from sgcl.runtime.progress import duration
from sgcl.workflow.run_state import Followed, RunState

# Progress comes less often as a job gets older, so that a run of weeks stays readable.
_FIRST_INTERVAL, _LAST_INTERVAL = 30, 1800


class PlainView:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._told_at: dict[str, float] = {}

    def say(self, text: str) -> None:
        # The reader of a pipe may be gone, and the run goes on without it.
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)

    def started(self, followed: Followed) -> None:
        self._line("start", followed.job.label)

    def finished(self, followed: Followed) -> None:
        snapshot, count = followed.snapshot, f"{len(self._state.having('done'))} of {len(self._state.jobs)}"
        outcome = f": {snapshot.text}" if snapshot and snapshot.text and not snapshot.unit else ""
        self._line("done", f"{followed.job.label} ({duration(followed.seconds)}, job {count}){outcome}")

    def refresh(self) -> None:
        for followed in self._state.having("running"):
            told_at, snapshot = self._told_at.get(followed.job.name, 0), followed.snapshot
            interval = min(max(_FIRST_INTERVAL, told_at / 2), _LAST_INTERVAL)
            if not 0 <= followed.seconds - told_at < interval:
                self._told_at[followed.job.name] = followed.seconds
                text = (snapshot and snapshot.text) or f"{duration(followed.seconds)} so far"
                left = (
                    f"; the run has about {duration(seconds)} left" if (seconds := self._state.seconds_left()) else ""
                )
                self._line("", f"{followed.job.label}: {text}{left}")

    def close(self) -> None:
        """Lines need no ending."""

    def _line(self, word: str, text: str) -> None:
        self.say(f"{time.strftime('%m-%d %H:%M:%S')} {word:5} {text}")
