"""File locks that tell what is alive. The kernel lifts them when their process ends, however it ends."""

import fcntl
import logging
import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sgcl.errors import UserError
from sgcl.runtime.storage_faults import patiently

log = logging.getLogger(__name__)
RUNNING = ".running"


def try_lock(path: Path) -> int | None:
    """The descriptor that holds the lock, or None if another process has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def claim(results: Path, name: str) -> int:
    """Mark `name` as running in this results folder until the process ends, or refuse to be the second."""
    path = results / RUNNING / name
    # `running` holds each lock for an instant.
    for _ in range(10):
        if (descriptor := _try_patiently(path)) is not None:
            in_job = f" in SLURM job {number}" if (number := os.environ.get("SLURM_JOB_ID")) else ""
            path.write_text(f"process {os.getpid()} on {socket.gethostname()}{in_job}")
            return descriptor
        time.sleep(0.05)
    raise UserError(f"'{name}' is still running in {results.resolve()} ({path.read_text()}). Wait for it, or end it.")


@contextmanager
def exclusively(results: Path, work: str) -> Iterator[None]:
    """Waits until no other process does this work in this results folder."""
    path = results / ".locks" / work
    if (descriptor := _try_patiently(path)) is None:
        log.info("waiting for another job that does the same work")
        while (descriptor := _try_patiently(path)) is None:
            time.sleep(1)
    try:
        yield
    finally:
        os.close(descriptor)


def running(results: Path) -> dict[str, str]:
    """What is running in this results folder, and in which process."""
    alive = {}
    for path in sorted((results / RUNNING).glob("*")):
        with path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                alive[path.name] = file.read()
    return alive


def slurm_job_of(process: str) -> str | None:
    """From a value of `running`."""
    return match[1] if (match := re.search(r" in SLURM job (\d+)$", process)) else None


def local_process(process: str) -> int | None:
    """The id in a value of `running`, if that process is on this machine and not in another SLURM job."""
    match = re.match(r"process (\d+) on (\S+)", process)
    is_here = match and match[2] == socket.gethostname() and slurm_job_of(process) == os.environ.get("SLURM_JOB_ID")
    return int(match[1]) if match and is_here else None


def _try_patiently(path: Path) -> int | None:
    return patiently(lambda: try_lock(path))
