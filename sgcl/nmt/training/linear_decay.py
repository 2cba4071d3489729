"""A learning rate that warms up, and then falls along a line to zero."""

from dataclasses import dataclass, field

from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from sgcl.curriculum.linear_decay import LinearDecay


@dataclass
class LinearDecayConfig(FairseqDataclass):
    warmup_updates: int = field(default=1, metadata={"help": "steps up to the peak"})
    max_update: int = field(default=II("optimization.max_update"))
    lr: list[float] = field(default=II("optimization.lr"))


# Checkpoints store this class name, and fairseq refuses to resume under another.
@register_lr_scheduler("linear", dataclass=LinearDecayConfig)
class LinearDecaySchedule(FairseqLRScheduler):
    def __init__(self, cfg: LinearDecayConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        self.curve, self.first_step_of_warmup = LinearDecay(cfg.warmup_updates, cfg.max_update), 1
        self.hold = 0.0

    def step_update(self, num_updates: int) -> float:
        share = self.curve.share_at(num_updates + 1, self.first_step_of_warmup, self.hold)
        self.optimizer.set_lr(self.cfg.lr[0] * share)
        return self.optimizer.get_lr()
