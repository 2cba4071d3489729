"""A run as a picture that is redrawn in place, for a terminal."""

import time
from contextlib import suppress

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from sgcl.plan.stages import by_stage
from sgcl.runtime.progress import duration
from sgcl.workflow.run_state import Followed, RunState

_STYLES = {"done": "green", "running": "bold cyan", "queued": "cyan", "failed": "bold red", "waiting": "dim"}
_STYLES_OF_MESSAGES = {"error": "red", "warning": "yellow"}
_BAR_WIDTH, _LONGEST_LABEL = 16, 30


class LiveView:
    def __init__(self, state: RunState, console: Console) -> None:
        self._state, self._console = state, console
        self._live = Live(console=console, auto_refresh=False, transient=True, vertical_overflow="crop")
        self._live.start()

    def say(self, text: str) -> None:
        (line := Text(text)).stylize(_STYLES_OF_MESSAGES.get(word := text.split(" ")[0].rstrip(":"), ""), 0, len(word))
        # The terminal may have been closed. Soft wrapping leaves a path or command whole, to be copied.
        with suppress(OSError):
            self._console.print(line, soft_wrap=True)

    def started(self, followed: Followed) -> None:
        """The next picture shows it."""

    def finished(self, followed: Followed) -> None:
        """The next picture shows it."""

    def refresh(self) -> None:
        with suppress(OSError):
            self._live.update(self._picture(), refresh=True)

    def close(self) -> None:
        with suppress(OSError):
            self._live.stop()

    def _picture(self) -> RenderableType:
        state = self._state
        heading = Text.assemble(
            (state.plan.experiment.name, "bold"), f"  {duration(time.monotonic() - state.started)} so far"
        )
        if not state.jobs:
            return heading.append(", planning the jobs")
        seconds = state.seconds_left()
        heading.append(f", about {duration(seconds)} left" if seconds else ", time left not yet known")
        stages = self._stages()
        # The heading, the stages and the line of the cursor keep their room.
        return Group(heading, stages, *self._jobs(most=max(1, self._console.height - stages.row_count - 4)))

    def _stages(self) -> Table:
        table = Table.grid(Column(width=14), Column(width=8), Column(justify="right"), padding=(0, 1))
        for stage, jobs in by_stage(one.job for one in self._state.jobs.values()).items():
            states = [self._state.jobs[job.name].state for job in jobs]
            state = next(one for one in ("failed", "running", "queued", "waiting", "done") if one in states)
            table.add_row(f"  {stage}", Text(state, _STYLES[state]), f"{states.count('done')} of {len(jobs)}")
        return table

    def _jobs(self, most: int) -> list[RenderableType]:
        active = [*self._state.having("running"), *self._state.having("queued")]
        if not active:
            return []
        shown = active if len(active) <= most else active[: most - 1]
        label = min(_LONGEST_LABEL, max(len(one.job.label) for one in self._state.jobs.values()))
        # The terminal's echo of Ctrl-C must fit on the last line, or a line of the picture would stay behind.
        rest = max(1, self._console.width - label - _BAR_WIDTH - 5)
        table = Table.grid(*(Column(width=width, no_wrap=True) for width in (label, _BAR_WIDTH, rest)), padding=(0, 1))
        for one in shown:
            snapshot = one.snapshot
            total, done = (snapshot.total, snapshot.done) if snapshot else (None, 0)
            # Without a total the bar pulses, to show that the job is alive.
            bar = ProgressBar(1 if one.state == "queued" else total, done, _BAR_WIDTH, complete_style="cyan")
            table.add_row(Text(one.job.label), bar, Text(_progress(one)))
        return [Text(), table, *[Text(f"and {len(active) - len(shown)} more", "dim")] * (len(shown) < len(active))]


def _progress(followed: Followed) -> str:
    snapshot = followed.snapshot
    if followed.state == "queued":
        return "in the queue"
    if not (snapshot and snapshot.total and snapshot.seconds_left is not None):
        return " ".join(snapshot.text.split()) if snapshot else ""
    share = f"{min(1, snapshot.done / snapshot.total):4.0%}, {duration(snapshot.seconds_left)} left"
    return f"{share}, {snapshot.score}" if snapshot.score else share if snapshot.unit == "steps" else snapshot.text
