"""Which GPUs there are, and which of them a job gets."""

import logging
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from sgcl.errors import UserError
from sgcl.runtime.locks import try_lock

log = logging.getLogger(__name__)


def visible_gpus() -> list[str]:
    """The devices as `CUDA_VISIBLE_DEVICES` names them."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name.strip() for name in listed.split(",") if name.strip() not in ("", "-1", "NoDevFiles")]
    return query_gpus("index")


def query_gpus(field: str, *options: str) -> list[str]:
    """One value for each GPU, or none if `nvidia-smi` cannot tell."""
    if not shutil.which("nvidia-smi"):
        return []
    words = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader,nounits", *options]
    answer = subprocess.run(words, capture_output=True, text=True)
    return answer.stdout.split() if answer.returncode == 0 else []


def require_visible_gpus(count: int) -> list[str]:
    visible = visible_gpus()
    if len(visible) < count:
        raise UserError(
            f"machine.gpus: {count} needed, but {len(visible)} visible here (see `nvidia-smi` and "
            "CUDA_VISIBLE_DEVICES). Use `--set machine.gpus=0` for the CPU, or `--profile slurm` on a cluster."
        )
    return visible


def reserve_gpus(count: int, cache: Path, waits: bool = True) -> list[str]:
    """`count` GPUs that no other sgcl job holds, or none if it may not wait. This process keeps them to its end."""
    visible = require_visible_gpus(count)
    # SLURM numbers each job's devices from 0, so equal names mean equal devices only within a job.
    locks = cache / "gpus" / socket.gethostname()
    if "SLURM_JOB_ID" in os.environ:
        if len(visible) == count:
            return visible
        locks /= os.environ["SLURM_JOB_ID"]
    if not (reserved := _try_to_lock(visible, count, locks)) and waits:
        log.info("waiting for %d GPU(s) that other jobs hold", count)
        while not (reserved := _try_to_lock(visible, count, locks)):
            time.sleep(2)
    return reserved


def program_variables(gpus: int, cache: Path) -> dict[str, str]:
    """A user's program sees only the GPU that no training holds. Without `machine.gpus`, it is free to choose."""
    return dict(os.environ) | ({"CUDA_VISIBLE_DEVICES": ",".join(reserve_gpus(gpus, cache))} if gpus else {})


def _try_to_lock(devices: list[str], count: int, locks: Path) -> list[str]:
    """All or none, so that two waiting jobs cannot block each other."""
    held: dict[str, int] = {}
    for device in devices:
        if (descriptor := try_lock(locks / device.replace("/", "-"))) is None:
            continue
        # The lock must pass on to the model interpreter, which replaces this process.
        os.set_inheritable(descriptor, True)
        held[device] = descriptor
        if len(held) == count:
            return list(held)
    for descriptor in held.values():
        os.close(descriptor)
    return []
