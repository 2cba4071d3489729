"""`python -m benchmarks.gpu_operators`, in the model environment: what the host does for a GPU in one training step.

It needs no GPU. A 6+6 model takes the GPU's branches on the CPU, with one or two batches in a step.

- An operator is a call of PyTorch's dispatcher that computes or copies, in the forward pass, the backward pass or the
  optimizer. One on a list of tensors counts once, though a GPU may take a few kernels for it.
- Views and allocations launch nothing, and are counted apart.
- A sync reads a value, or a shape that depends on values, or sends numbers from Python without pinning them.

Copying the batch to the GPU and exchanging gradients between GPUs are left out. These are counts, and no speeds.
"""

import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from sgcl.config.training import Model, Training
from sgcl.nmt.training.fairseq_trainer import build_trainer, fairseq_config
from sgcl.nmt.training.packing import packed_sample
from sgcl.nmt.training.training_pairs import TrainingPairs
from tests.gpu.bench import as_in_auto, write_corpus

# Counts do not depend on the widths.
_SIX_AND_SIX = Model(width=16, feed_forward=32, heads=2)
_SYNCS = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "_unique2"}
_NO_KERNELS = {"_unsafe_view", "empty", "empty_like", "empty_strided", "new_empty", "scalar_tensor"}
# The n-grams are updated once in so many steps.
_STEPS = 4


class _Operators(TorchDispatchMode):
    def __init__(self, counts: Counter) -> None:
        super().__init__()
        self._counts = counts

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        result, name = operator(*arguments, **options or {}), operator.overloadpacket.__name__
        by_mask = name.startswith("index") and any(one.dtype == torch.bool for one in _indices(arguments))
        if name in _SYNCS or by_mask or (name == "lift_fresh" and result.dim()):
            self._counts["syncs"] += 1
        elif operator.namespace == "aten":
            self._counts["views" if operator.is_view or name in _NO_KERNELS else "operators"] += 1
        return result


def _indices(arguments: Any) -> list[torch.Tensor]:
    return [one for one in arguments[1] if one is not None] if isinstance(arguments[1], list | tuple) else []


class _Reads(TorchFunctionMode):
    """On the CPU, these do not reach the dispatcher."""

    def __init__(self, counts: Counter) -> None:
        super().__init__()
        self._counts = counts

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        self._counts["syncs"] += function in (torch.Tensor.tolist, torch.Tensor.numpy, torch.Tensor.cpu)
        return function(*arguments, **options or {})


@contextmanager
def counted_as_on_gpu() -> Iterator[Counter]:
    def dropout(states: torch.Tensor, p: float, **_: Any) -> torch.Tensor:
        return torch.native_dropout(states, p, True)[0]

    counts: Counter = Counter()
    with (
        mock.patch.object(torch.Tensor, "is_cuda", True),
        mock.patch("torch.nn.functional.dropout", dropout),
        mock.patch("fairseq.utils.move_to_cuda", lambda inputs: inputs),
        _Reads(counts),
        _Operators(counts),
    ):
        yield counts


def counts_of_step(step: Callable[[], Any]) -> dict[str, float]:
    # The first builds the optimizer's state.
    with counted_as_on_gpu():
        step()
    with counted_as_on_gpu() as counts:
        for _ in range(_STEPS):
            step()
    return {kind: counts[kind] / _STEPS for kind in ("operators", "views", "syncs")}


def counts_of_training(
    data: Path, optimizer: str, precision: str, batches: int = 1, shape: Model = _SIX_AND_SIX
) -> dict[str, float]:
    """`muon-ngrams` stands for all of `auto`'s recipe."""
    pairs, batch, is_auto = TrainingPairs(data), np.arange(4), optimizer == "muon-ngrams"
    shape = as_in_auto(shape) if is_auto else shape
    config = fairseq_config(data, data, shape, Training(optimizer=optimizer, warmup=1000), 1, 1, cuda=False)
    config.common.amp = True
    trainer = build_trainer(config, precision)
    sample = packed_sample(pairs, batch, None, 0.3, np.random.default_rng(1)) if is_auto else pairs.sample(batch)
    return counts_of_step(lambda: trainer.train_step([sample] * batches))


def main() -> None:
    logging.disable(logging.INFO)
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder), pairs=50, words=12, longest=6)
        for optimizer in ("adam", "muon", "muon-ngrams"):
            for precision, batches in (("bfloat16", 1), ("float16", 1), ("bfloat16", 2)):
                counts = counts_of_training(Path(folder, "binarized"), optimizer, precision, batches)
                print(f"{optimizer}, {precision}, batches: {batches}", counts)


if __name__ == "__main__":
    main()
