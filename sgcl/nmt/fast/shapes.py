"""Few distinct shapes for bfloat16 products on the CPU.

oneDNN compiles a kernel for each new shape, and every batch has its own. That can take a third of a small model's step.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

_ROWS = 64
_ARE_FEW = ContextVar("few_shapes", default=False)


@contextmanager
def few_shapes(enabled: bool) -> Iterator[None]:
    token = _ARE_FEW.set(enabled)
    try:
        yield
    finally:
        _ARE_FEW.reset(token)


def are_few() -> bool:
    return _ARE_FEW.get()


def spare_rows(rows: int) -> int:
    return -rows % _ROWS


def by_rows(work: Callable[[Tensor], Tensor], states: Tensor) -> Tensor:
    """`work(states)`, for work that treats each token alone."""
    if not are_few():
        return work(states)
    rows = states.flatten(0, -2).bfloat16()
    padded = torch.cat([rows, rows.new_zeros(spare_rows(len(rows)), rows.shape[1])])
    return work(padded)[: len(rows)].unflatten(0, states.shape[:-1])
