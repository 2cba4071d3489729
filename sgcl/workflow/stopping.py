"""Stops Snakemake and this machine's jobs. Snakemake by itself would wait for each job to finish."""

import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from sgcl.runtime import locks
from sgcl.workflow.driver import DRIVER

# Enough for a training to end its step and write a checkpoint.
_SECONDS_BEFORE_KILLING = 30


def stop(snakemake: subprocess.Popen, results: Path, cancels: bool, is_urgent: Callable[[], bool]) -> None:
    """With `cancels`, Snakemake first cancels a cluster's jobs. Otherwise they stay, for the next driver to adopt."""
    signalled: set[psutil.Process] = set()
    if cancels:
        snakemake.send_signal(signal.SIGINT)
    else:
        # Held still, it starts no job after its processes are listed.
        snakemake.send_signal(signal.SIGSTOP)
        _terminate(_family(snakemake.pid)[1:], signalled)
        snakemake.kill()
    deadline = time.monotonic() + _SECONDS_BEFORE_KILLING
    while True:
        has_ended = snakemake.poll() is not None
        # Ctrl-C ends the shell between Snakemake and a job, so only the job's lock still leads to it.
        holders = (locks.local_process(one) for name, one in locks.running(results).items() if name != DRIVER)
        _terminate([process for pid in filter(None, holders) for process in _family(pid)], signalled)
        alive = list(filter(_is_alive, signalled))
        if has_ended and not alive:
            return
        if is_urgent() or time.monotonic() > deadline:
            for process in alive:
                with suppress(psutil.Error):
                    process.kill()
            # Unless the user insists, a slow controller gets all the time that cancelling takes.
            if is_urgent():
                snakemake.kill()
                snakemake.wait()
                return
        time.sleep(0.1)


def _family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    return []


def _terminate(processes: list[psutil.Process], signalled: set[psutil.Process]) -> None:
    for process in (one for one in processes if one not in signalled):
        with suppress(psutil.Error):
            process.terminate()
            signalled.add(process)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
