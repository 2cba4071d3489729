"""What Snakemake's process tells `sgcl run`. It goes through a file, so that either process can outlive the other."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["planned", "started", "submitted", "finished", "failed", "ended_attempt", "message", "refused"]


class Event(NamedTuple):
    kind: Kind
    """After `ended_attempt`, a cluster's job is either submitted again or has failed."""
    text: str
    """The name of a job, or else the words of a message or of a refusal to run."""


def send(file: Path, *events: Event) -> None:
    # The run goes on through a fault of the file system, and its view must not be what ends it.
    with suppress(OSError), file.open("ab", buffering=0) as stream:
        stream.write("".join(f"{json.dumps(event)}\n" for event in events).encode())


class MessageSender(logging.Handler):
    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    def emit(self, record: logging.LogRecord) -> None:
        send(self._file, Event("refused" if record.levelno >= logging.ERROR else "message", self.format(record)))


class GrowingFile:
    """Gives each whole line once."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0

    def new_lines(self) -> list[str]:
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(self._offset)
            *lines, _ = file.read().split(b"\n")
            self._offset += sum(len(line) + 1 for line in lines)
            return [line.decode(errors="replace") for line in lines]
        return []

    def new_events(self) -> list[Event]:
        events = []
        for line in self.new_lines():
            # A full disk leaves half a line.
            with suppress(ValueError):
                events.append(Event(*json.loads(line)))
        return events
