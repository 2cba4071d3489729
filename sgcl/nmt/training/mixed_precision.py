"""fairseq's optimizer for mixed precision on a GPU, with two corrections."""

from typing import Any

from fairseq import optim


# Checkpoints store this class name, and fairseq refuses to resume under another.
class AMPOptimizer(optim.AMPOptimizer):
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
