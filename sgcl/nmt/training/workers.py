"""Data-parallel workers. On one machine worker 0 is the step's own process. It is the only one that writes."""

import logging
import multiprocessing
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import TypeVar

import torch
import torch.distributed
from fairseq.distributed import utils as distributed
from omegaconf import DictConfig

from sgcl.errors import UserError
from sgcl.nmt.devices import Device
from sgcl.runtime.logs import LevelFormatter, error_text, log_through
from sgcl.runtime.parallel import end_with_parent

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")
# Where all workers meet one error, worker 0 gets this long to report it.
_GRACE_SECONDS = 3


def run_on_workers(work: Callable[[DictConfig], Result], config: DictConfig, device: Device) -> Result:
    """On this machine. Returns worker 0's result. `work` must be picklable."""
    count = config.distributed_training.distributed_world_size
    if count == 1:
        device.prepare_torch()
        return work(config)
    for library in ("GLOO", "NCCL"):
        os.environ.setdefault(f"{library}_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory() as folder:
        config.distributed_training.distributed_init_method = f"file://{folder}/rendezvous"
        spawn = multiprocessing.get_context("spawn")
        others = [
            spawn.Process(target=_run_later_worker, args=(work, config, device, rank), daemon=True)
            for rank in range(1, count)
        ]
        for process in others:
            process.start()
        try:
            with _watching(others):
                result = as_worker(work, config, device, rank=0, gpu=0)
        except BaseException:
            # They wait for this worker inside a library, where no handler of SIGTERM runs.
            for process in others:
                process.kill()
            raise
        for process in others:
            process.join()
    return result


def as_worker(work: Callable[[DictConfig], Result], config: DictConfig, device: Device, rank: int, gpu: int) -> Result:
    device.prepare_torch(gpu)
    config.distributed_training.distributed_rank = rank
    config.distributed_training.device_id = gpu
    distributed.distributed_init(config)
    result = work(config)
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
    # fairseq would hand the destroyed group to this process's next training.
    vars(distributed.get_global_group).pop("_global_group", None)
    return result


@contextmanager
def reporting_errors(rank: int) -> Iterator[None]:
    """For a worker in a process of its own, whose standard error is the step's log."""
    log_through(handler := logging.StreamHandler())
    handler.setFormatter(LevelFormatter())
    logger = logging.getLogger("sgcl")
    if rank:
        logger.setLevel(logging.ERROR)
    try:
        yield
    except (UserError, OSError) as error:
        logger.error("%s", error_text(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def map_across_ranks(work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """Each worker computes a share of the items, and every worker gets all results, in order."""
    if not torch.distributed.is_initialized():
        return work(items)
    rank, count = torch.distributed.get_rank(), torch.distributed.get_world_size()
    shares: list[list[Result]] = [[] for _ in range(count)]
    torch.distributed.all_gather_object(shares, work(items[rank::count]))
    return [shares[index % count][index // count] for index in range(len(items))]


def broadcast_from_rank_0(value: Result) -> Result:
    values = [value]
    if torch.distributed.is_initialized():
        torch.distributed.broadcast_object_list(values)
    return values[0]


def _run_later_worker(work: Callable[[DictConfig], object], config: DictConfig, device: Device, rank: int) -> None:
    end_with_parent()
    with reporting_errors(rank):
        as_worker(work, config, device, rank, gpu=rank)


@contextmanager
def _watching(others: Sequence[BaseProcess]) -> Iterator[None]:
    """Ends this process when another worker fails. NCCL would wait ten minutes for it, and then not say why."""
    is_over = threading.Event()

    def failure(seconds: float | None) -> str | None:
        ended = wait([process.sentinel for process in others], seconds)
        for rank, process in enumerate(others, 1):
            if process.sentinel in ended:
                process.join()
            if status := process.exitcode:
                return f"worker {rank} " + (f"was killed by signal {-status}" if status < 0 else "has failed")
        return None

    def watch() -> None:
        wait([process.sentinel for process in others])
        if not is_over.wait(_GRACE_SECONDS) and (cause := failure(0)):
            log.info("%s", cause)
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except RuntimeError:
        is_over.set()
        # Gloo notices at once, but names only a closed connection.
        if not (cause := failure(_GRACE_SECONDS)):
            raise
        log.info("%s", cause)
        sys.exit(1)
    finally:
        is_over.set()
