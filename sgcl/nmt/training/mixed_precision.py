"""fairseq's optimizer for mixed precision on a GPU, with two corrections, bfloat16, and far fewer kernels."""

from typing import Any

import torch
from fairseq import optim


# Checkpoints store this class name, and fairseq refuses to resume under another.
class AMPOptimizer(optim.AMPOptimizer):
    def stop_scaling(self) -> None:
        """For bfloat16, which has the range of float32."""
        self._grad_scaler = torch.amp.GradScaler(enabled=False)

    def multiply_grads(self, factor: float | torch.Tensor) -> None:
        # With several workers the factor is a tensor.
        gradients = self._gradients()
        torch._foreach_mul_(gradients, factor.to(gradients[0]) if isinstance(factor, torch.Tensor) else factor)

    def clip_grad_norm(self, max_norm: float, aggregate_norm_fn: None = None) -> torch.Tensor:
        self.scaler.unscale_(self.optimizer)
        norm = self.clip(max_norm)
        if not (torch.isfinite(norm) or (self.scaler.is_enabled() and self.next_loss_scale > self.min_loss_scale)):
            raise FloatingPointError("no lower loss scale can make the gradients finite")
        return norm

    def clip(self, max_norm: float) -> torch.Tensor:
        """Returns the gradients' norm as it was."""
        gradients = self._gradients()
        norm = torch.stack(torch._foreach_norm(gradients)).norm()
        if max_norm > 0:
            torch._foreach_mul_(gradients, (max_norm / (norm + 1e-6)).clamp_(max=1))
        return norm

    def step(self) -> None:
        # fairseq unscales one object and steps its wrapper, whose gradients the scaler then unscales again.
        self.scaler.step(self.optimizer)
        self.scaler.update()

    def state_dict(self) -> dict[str, Any]:
        """Adds the loss scale, which fairseq does not save."""
        return super().state_dict() | {"scaler": self.scaler.state_dict()}

    def load_state_dict(self, state_dict: dict[str, Any], optimizer_overrides: Any = None) -> None:
        super().load_state_dict(state_dict, optimizer_overrides)
        if state_dict.get("scaler"):
            self.scaler.load_state_dict(state_dict["scaler"])

    def _gradients(self) -> list[torch.Tensor]:
        return [parameter.grad for parameter in self.params if parameter.grad is not None]
