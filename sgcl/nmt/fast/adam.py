"""fairseq's Adam in one call of PyTorch's fused kernel. The state is fairseq's, so checkpoints are too."""

import inspect
import math
from typing import Any

import torch
from fairseq.optim.adam import Adam
from torch.optim.adamw import adamw

# These methods would import PyTorch's compiler only to switch it off, which is a third of a training's start.
for _name in ("add_param_group", "zero_grad", "state_dict", "load_state_dict"):
    setattr(torch.optim.Optimizer, _name, inspect.unwrap(getattr(torch.optim.Optimizer, _name)))


class FusedAdam(Adam):
    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        [group] = self.param_groups
        self._update_with_adam(group)

    def _update_with_adam(self, group: dict[str, Any]) -> None:
        parameters = [parameter for parameter in group["params"] if parameter.grad is not None]
        states = [self.state[parameter] for parameter in parameters]
        for parameter, state in zip(parameters, states, strict=True):
            if not state:
                state.update(step=0, exp_avg=torch.zeros_like(parameter), exp_avg_sq=torch.zeros_like(parameter))
            state["step"] += 1
        step, (beta1, beta2) = states[0]["step"], group["betas"]
        adamw(
            parameters,
            [parameter.grad for parameter in parameters],
            [state["exp_avg"] for state in states],
            [state["exp_avg_sq"] for state in states],
            [],
            list(torch.full([len(states)], step - 1.0, device=parameters[0].device)),
            fused=True,
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            # fairseq adds epsilon before it corrects the bias, and PyTorch after.
            eps=group["eps"] / math.sqrt(1 - beta2**step),
            maximize=False,
        )
