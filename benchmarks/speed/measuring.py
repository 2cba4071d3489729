"""The time and memory of a command with all its processes."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.25
# Reading a large process's memory takes time from the cores that are measured.
_SHARE_FOR_SAMPLES = 0.01
# With this, `sgcl` and `python` are those of this interpreter.
SHELL_PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: list[str], folder: Path, variables: dict[str, str] | None = None, status: int = 0) -> Cost:
    """Memory is the highest sum over the processes, with shared pages counted once. Output goes to `output.txt`."""
    started = time.monotonic()
    samples, ended = [0], threading.Event()

    def sample(process: psutil.Process) -> None:
        spent = 0.0
        while not ended.wait(max(_SECONDS_BETWEEN_SAMPLES, spent / _SHARE_FOR_SAMPLES)):
            began = time.thread_time()
            with contextlib.suppress(psutil.Error):
                samples.append(sum(part.memory_full_info().pss for part in [process, *process.children(True)]))
            spent = time.thread_time() - began

    with (
        (folder / "output.txt").open("w") as output,
        subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=subprocess.STDOUT) as process,
    ):
        threading.Thread(target=sample, args=[psutil.Process(process.pid)], daemon=True).start()
        # Unlike getrusage, this leaves out the commands that other threads run.
        _, outcome, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(outcome)
    ended.set()
    seconds = time.monotonic() - started
    if process.returncode != status:
        ending = (folder / "output.txt").read_text(errors="replace")[-3000:]
        sys.exit(f"{ending}\n{' '.join(command)} ended with status {process.returncode} in {folder}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(samples) / 1e6)


def shell(line: str, folder: Path, variables: dict[str, str] | None = None) -> Cost:
    return measure(["bash", "-ec", line], folder, {**(variables or os.environ), "PATH": SHELL_PATH})
