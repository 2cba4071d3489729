"""A step's log file. Its own messages also reach the terminal; what libraries print does not."""

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

from sgcl.errors import UserError
from sgcl.runtime import locks
from sgcl.runtime.progress import SnapshotWriter
from sgcl.runtime.storage_faults import passing_fault

_FINISHED, _INTERRUPTED = "The step has finished.\n", "The step was interrupted.\n"
_MAY_PASS = "This is a fault of the file system, which may pass."


class LevelFormatter(logging.Formatter):
    def __init__(self, prefix: str = "") -> None:
        super().__init__()
        self._prefix = prefix

    def format(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        return self._prefix + level + record.getMessage().replace("\n", "\n  ")


def label(log: Path) -> str:
    """`train vanilla seed-1` for `logs/train/vanilla/seed-1.log`."""
    return " ".join(log.with_suffix("").parts[1:] if log.parts[0] == "logs" else [log.stem])


def log_through(*handlers: logging.Handler) -> None:
    """These get sgcl's messages. The job's snapshot also gets the progress between them."""
    for handler in handlers:
        handler.setLevel(logging.INFO)
    logger = logging.getLogger("sgcl")
    logger.handlers, logger.propagate = [*handlers, SnapshotWriter()], False
    logger.setLevel(logging.DEBUG)
    # Under `nohup` a job outlives its terminal, and must not fill its log with complaints about that.
    logging.raiseExceptions = False


def log_to(path: Path, capture_output: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = logging.FileHandler(path, encoding="utf-8")
    file.setFormatter(LevelFormatter())
    terminal = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    terminal.setFormatter(LevelFormatter(f"[{label(path)}] "))
    log_through(file, terminal)
    if capture_output:
        assert file.stream is not None
        for descriptor in (1, 2):
            os.dup2(file.stream.fileno(), descriptor)


def run_logged(log: Path, work: Callable[[], object], capture_output: bool = True) -> int:
    """Does a step's work under its lock, and returns the exit status. A user's slip gets no traceback."""
    log_to(log, capture_output)
    logger = logging.getLogger("sgcl")
    try:
        locks.claim(Path(), label(log))
        work()
    except ChildProcessError as error:
        # Like a crash of the step itself, so it is tried again.
        raise SystemExit(str(error)) from None
    except (UserError, OSError) as error:
        logger.error("%s", error_text(error))
        return 1
    except KeyboardInterrupt:
        mark_interrupted(log)
        return 130
    with log.open("a") as file:
        file.write(_FINISHED)
    return 0


def mark_interrupted(log: Path) -> None:
    if not (has_finished(log) or was_interrupted(log)):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a") as file:
            file.write(_INTERRUPTED)


def was_interrupted(log: Path) -> bool:
    """Whether the step was stopped from outside, and nothing has called that a failure since."""
    _, mark, later = _text(log).rpartition(_INTERRUPTED)
    return bool(mark) and not re.search("^error: ", later, re.MULTILINE)


def error_text(error: UserError | OSError) -> str:
    text = f"{error.filename or Path.cwd()}: {error.strerror or error}" if isinstance(error, OSError) else str(error)
    return f"{text}\n{_MAY_PASS}" if passing_fault(error) else text


def has_lasting_error(log: Path) -> bool:
    """Whether the step has reported an error that another attempt would meet too."""
    return any(_MAY_PASS not in error for error in messages(log, "error"))


def messages(log: Path, level: str) -> list[str]:
    """The messages of the level `warning` or `error` in a log."""
    return messages_in(_text(log), level)


def messages_in(text: str, level: str) -> list[str]:
    return re.findall(rf"^{level}: (.*(?:\n  .*)*)", text, re.MULTILINE)


def has_finished(log: Path) -> bool:
    return _FINISHED in _text(log)


def failure_reason(log: Path) -> str:
    """Why a step failed: its error, or else the end of its log."""
    if errors := messages(log, "error"):
        return errors[-1]
    if was_interrupted(log):
        return "it was stopped by a signal"
    ending = "".join(f"\n  {line}" for line in _text(log).splitlines()[-8:])
    return f"it was killed or crashed. Its log ends:{ending}" if ending else "it was killed before it wrote anything"


def _text(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
