"""Data-parallel workers on one machine. Worker 0 is the step's own process, and the only one that writes."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
import torch.distributed
from fairseq.distributed import utils as distributed
from omegaconf import DictConfig

from sgcl.runtime.parallel import end_with_parent

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_on_workers(work: Callable[[DictConfig], Result], config: DictConfig) -> Result:
    """Returns worker 0's result. `work` must be picklable."""
    count = config.distributed_training.distributed_world_size
    if count == 1:
        return work(config)
    for library in ("GLOO", "NCCL"):
        os.environ.setdefault(f"{library}_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory() as folder:
        config.distributed_training.distributed_init_method = f"file://{folder}/rendezvous"
        spawn = multiprocessing.get_context("spawn")
        others = [
            spawn.Process(target=_run_worker, args=(work, config, rank, torch.get_num_threads()), daemon=True)
            for rank in range(1, count)
        ]
        for process in others:
            process.start()
        result = _run_worker(work, config, 0, torch.get_num_threads())
        for process in others:
            process.join()
    return result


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


def _run_worker(work: Callable[[DictConfig], Result], config: DictConfig, rank: int, threads: int) -> Result:
    if rank:
        end_with_parent()
    torch.set_num_threads(threads)
    config.distributed_training.distributed_rank = rank
    config.distributed_training.device_id = rank
    if not config.common.cpu:
        torch.cuda.set_device(rank)
    distributed.distributed_init(config)
    result = work(config)
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
    return result
