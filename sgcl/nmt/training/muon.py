"""Muon (Jordan et al. 2024) for the layers' matrices, and Adam for all other weights.

Muon's updates are scaled to the size of Adam's (Liu et al. 2025), so that the two share one rate and one weight decay.
"""

import math
from collections import defaultdict
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdamConfig
from torch import Tensor, nn

from sgcl.nmt.fast.adam import FusedAdam

MATRICES = "matrices"
_NEWTON_SCHULZ_STEPS, _COEFFICIENTS = 5, (3.4445, -4.7750, 2.0315)
_SIZE_OF_ADAMS_UPDATE = 0.2


def mark_matrices(model: Any) -> None:
    """An optimizer sees no names, so fairseq's convention is to set `param_group` on a parameter."""
    for layer in (*model.encoder.layers, *model.decoder.layers):
        for parameter in layer.parameters():
            if parameter.dim() == 2:
                parameter.param_group = MATRICES


def orthogonalised(matrices: Tensor) -> Tensor:
    """A stack of matrices that are no taller than wide, with their singular values brought close to 1."""
    a, b, c = _COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(matrices, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


class Muon(FusedAdam):
    momentum = 0.95
    precision = torch.float32
    """The type in which updates are orthogonalised. It is not saved, as a training may resume on another processor."""

    def __init__(self, parameters: list[nn.Parameter], **settings: Any) -> None:
        matrices = [one for one in parameters if getattr(one, "param_group", None) == MATRICES]
        others = [one for one in parameters if getattr(one, "param_group", None) != MATRICES]
        super().__init__([{"params": others}, {"params": matrices}], **settings)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        others, matrices = self.param_groups
        self._update_with_adam(others)
        # One product over all matrices of a shape is far quicker than a product for each.
        by_shape = defaultdict(list)
        for matrix in matrices["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
        rate = matrices["lr"]
        for shape, group in by_shape.items():
            torch._foreach_mul_(group, 1 - rate * matrices["weight_decay"])
            updates = self._orthogonalised(torch.stack(self._with_momentum(group)))
            torch._foreach_add_(group, updates.unbind(), alpha=-rate * _SIZE_OF_ADAMS_UPDATE * math.sqrt(max(shape)))

    def _orthogonalised(self, directions: Tensor) -> Tensor:
        """In place, and for matrices of any shape."""
        wide = directions.mT if directions.shape[1] > directions.shape[2] else directions
        wide.copy_(orthogonalised(wide.to(self.precision, memory_format=torch.contiguous_format)))
        return directions

    def _with_momentum(self, matrices: list[Tensor]) -> list[Tensor]:
        """The gradients with Nesterov's momentum."""
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
        gradients = [matrix.grad for matrix in matrices]
        means = [self.state[matrix]["momentum_buffer"] for matrix in matrices]
        torch._foreach_lerp_(means, gradients, 1 - self.momentum)
        return torch._foreach_lerp(gradients, means, self.momentum)


# Checkpoints store this class name, and fairseq refuses to resume under another.
@register_optimizer("muon", dataclass=FairseqAdamConfig)
class FairseqMuon(FairseqOptimizer):
    def __init__(self, cfg: FairseqAdamConfig, parameters: list[nn.Parameter]) -> None:
        super().__init__(cfg)
        self._optimizer = Muon(list(parameters), **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        betas = tuple(float(beta) for beta in self.cfg.adam_betas.strip("()").split(","))
        return {"lr": self.cfg.lr[0], "betas": betas, "eps": self.cfg.adam_eps, "weight_decay": self.cfg.weight_decay}
