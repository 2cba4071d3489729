"""An ordered map over several processes that holds only a few chunks in memory."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_work: Callable[[list], Any]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk


def map_chunks(
    work: Callable[[list[Item]], Result], items: Iterable[Item], processes: int, size: int = 1000
) -> Iterator[Result]:
    """Apply `work` to each chunk of `items`. `Pool.imap` would read the whole corpus ahead."""
    if processes == 1:
        yield from map(work, chunks(items, size))
        return
    # Forked workers inherit `work` with its tokenizers and tables, so nothing is pickled or loaded twice.
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(processes, fork, _start_worker, (work,)) as pool:
        pending: deque[Future] = deque()
        for chunk in chunks(items, size):
            pending.append(pool.submit(_run, chunk))
            if len(pending) > 3 * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def end_with_parent() -> None:
    """Make this worker exit if its parent is killed. It would otherwise wait for work forever."""

    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _start_worker(work: Callable[[list], Any]) -> None:
    global _work
    _work = work
    end_with_parent()


def _run(chunk: list) -> Any:
    return _work(chunk)
