"""fairseq's optimizer for mixed precision on a GPU. Its loss scale lies on the host, so reading it never waits."""

from typing import Any

from fairseq import optim

# As in PyTorch's `GradScaler`.
_STEPS_TO_GROW = 2000


# Checkpoints store this class name, and fairseq refuses to resume under another.
class AMPOptimizer(optim.AMPOptimizer):
    scale = 128.0
    """Used in float16 only, since bfloat16 has the range of float32."""
    _calm_steps = 0

    def adapt_scale(self, overflowed: bool) -> bool:
        """Returns false if no lower scale could make the gradients finite."""
        self._calm_steps = 0 if overflowed else (self._calm_steps + 1) % _STEPS_TO_GROW
        if not self._calm_steps:
            self.scale *= 0.5 if overflowed else 2
        return self.scale > self.min_loss_scale

    def state_dict(self) -> dict[str, Any]:
        """Adds the loss scale, which fairseq does not save."""
        return super().state_dict() | {"scaler": {"scale": self.scale, "_growth_tracker": self._calm_steps}}

    def load_state_dict(self, state_dict: dict[str, Any], optimizer_overrides: Any = None) -> None:
        super().load_state_dict(state_dict, optimizer_overrides)
        if saved := state_dict.get("scaler"):
            self.scale, self._calm_steps = saved["scale"], saved["_growth_tracker"]
