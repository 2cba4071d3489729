"""One training on several nodes of a SLURM job. `srun` starts `torchrun` on each, and that starts the workers.

The step's own process keeps its locks and waits. It hands the work over in a folder, for
`python -m sgcl.nmt.training.nodes FOLDER`.
"""

import logging
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from omegaconf import DictConfig

from sgcl.nmt.devices import Device
from sgcl.nmt.training.workers import as_worker, reporting_errors
from sgcl.runtime.atomic import atomic_write, remove

log = logging.getLogger(__name__)
Result = TypeVar("Result")
_WORK, _RESULT = "work.pickle", "result.pickle"


def run_on_nodes(work: Callable[[DictConfig], Result], config: DictConfig, device: Device, folder: Path) -> Result:
    """Returns worker 0's result. `work` must be picklable, and all nodes must see `folder`."""
    nodes, exchange = device.training_nodes, folder / ".nodes"
    workers = config.distributed_training.distributed_world_size // nodes
    config.distributed_training.distributed_init_method = "env://"
    remove(exchange)
    _store((work, config, device), exchange / _WORK)
    srun = ["srun", f"--nodes={nodes}", f"--ntasks={nodes}", f"--cpus-per-task={workers * device.threads}"]
    # A job's own script runs on its first node, which so has rank 0.
    torchrun = [f"--nnodes={nodes}", f"--nproc-per-node={workers}", f"--master-addr={socket.gethostname()}"]
    torchrun += [f"--master-port={_free_port()}", "-m", __name__, str(exchange)]
    on_node = ["sh", "-c", 'exec "$0" -m torch.distributed.run --node-rank="$SLURM_NODEID" "$@"', sys.executable]
    # Each node has its own GPUs.
    variables = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    log.info("training on %d nodes, with %d worker(s) on each", nodes, workers)
    try:
        if status := subprocess.call([*srun, "--kill-on-bad-exit", *on_node, *torchrun], env=variables):
            log.info("a worker has failed, and `srun` ended with status %d", status)
            raise SystemExit(1)
        return pickle.loads((exchange / _RESULT).read_bytes())
    finally:
        remove(exchange)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("localhost", 0))
        return probe.getsockname()[1]


def _store(value: object, path: Path) -> None:
    with atomic_write(path) as aside, aside.open("wb") as file:
        pickle.dump(value, file)


def _run_worker(exchange: Path) -> None:
    rank = int(os.environ["RANK"])
    with reporting_errors(rank):
        work, config, device = pickle.loads((exchange / _WORK).read_bytes())
        result = as_worker(work, config, device, rank, gpu=int(os.environ["LOCAL_RANK"]))
        if not rank:
            _store(result, exchange / _RESULT)


if __name__ == "__main__":
    _run_worker(Path(sys.argv[1]))
