"""One update, as in fairseq's `Trainer.train_step`, without its statistics. It waits for a GPU just once."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from fairseq import utils
from fairseq.trainer import Trainer
from torch import Tensor

Sample = dict[str, Any]


class DivergenceError(Exception):
    """The gradients are not finite, and the weights are still as they were."""


class Update:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._model, self._criterion = trainer, trainer.get_model(), trainer.criterion
        self._parameters, self._device = list(trainer.optimizer.params), trainer.device
        self._seed, self._clip_norm = trainer.cfg.common.seed, trainer.cfg.optimization.clip_norm
        self._has_peers = trainer.data_parallel_world_size > 1

    def __call__(self, samples: list[Sample], step: int, meanwhile: Callable[[], None]) -> float:
        """Returns the loss of all workers, in bits per token."""
        if not self._model.training:
            self._model.train()
        optimizer, is_scaled = self._trainer.optimizer, self._criterion.precision == torch.float16
        samples = utils.apply_to_sample(self._on_device, samples)
        # With the right guess, the gradients need no further pass.
        expected_tokens = 1 if self._has_peers else sum(sample["ntokens"] for sample in samples)
        while True:
            self._seed_dropout(self._seed + step)
            scale = optimizer.scale if is_scaled else 1 / expected_tokens
            gradients, sums = self._gradients_and_sums(samples, scale)
            norm = torch.stack(torch._foreach_norm(gradients)).norm()
            results = torch.cat([sums, norm[None]])
            meanwhile()
            loss, tokens, norm = results.tolist()
            overflowed = not math.isfinite(norm)
            if not (optimizer.adapt_scale(overflowed) if is_scaled else not overflowed):
                raise DivergenceError
            if not overflowed:
                break
        factor = 1 / (scale * tokens)
        if self._clip_norm > 0:
            factor *= min(1, self._clip_norm / (factor * norm + 1e-6))
        if not math.isclose(factor, 1):
            torch._foreach_mul_(gradients, factor)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient
        optimizer.optimizer.step()
        for parameter in self._parameters:
            parameter.grad = None
        return loss / tokens / math.log(2)

    def _seed_dropout(self, seed: int) -> None:
        """A resumed training must drop the same states. `torch.manual_seed` would try each kind of device."""
        torch.default_generator.manual_seed(seed)
        if self._device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def _on_device(self, tensor: Tensor) -> Tensor:
        # From other memory than pinned, the copy may wait for the GPU.
        return tensor.pin_memory().to(self._device, non_blocking=True) if self._device.type == "cuda" else tensor

    def _gradients_and_sums(self, samples: list[Sample], scale: float) -> tuple[Sequence[Tensor], Tensor]:
        """Summed over all batches of all workers: the scaled gradients, the loss and the tokens."""
        gradients: Sequence[Tensor] = []
        total, tokens = torch.zeros((), device=self._device), sum(sample["ntokens"] for sample in samples)
        for sample in samples:
            loss = self._criterion(self._model, sample)[0]
            total += loss.detach()
            # `backward` would add each parameter's gradients on their own. Given the scale, `grad` would import sympy.
            found = torch.autograd.grad(loss * scale, self._parameters, materialize_grads=True)
            if gradients:
                torch._foreach_add_(gradients, found)
            else:
                gradients = [gradient.contiguous() for gradient in found]
            del found
        sums = torch.stack([total, torch.full_like(total, tokens)])
        if not self._has_peers:
            return gradients, sums
        # A worker without a batch must still take part in the exchange.
        parts = [*(gradients or map(torch.zeros_like, self._parameters)), sums]
        torch.distributed.all_reduce(exchanged := torch.cat([part.view(-1) for part in parts]))
        pieces = exchanged.split([part.numel() for part in parts])
        *gradients, sums = (piece.view_as(part) for piece, part in zip(pieces, parts, strict=True))
        return gradients, sums
