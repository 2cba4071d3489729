"""The learning rate under `training.decay: linear`, as a share of its peak. Steps count from 1."""

import math
from dataclasses import dataclass

_SHORT_DECAY = 0.1


@dataclass(frozen=True)
class LinearDecay:
    warmup: int
    budget: int
    out_of_patience_at: int | None = None
    """After this step, the rate falls to zero within a tenth of the steps so far."""

    @property
    def last_step(self) -> int:
        cut = self.out_of_patience_at
        return min(self.budget, cut + math.ceil(_SHORT_DECAY * cut)) if cut else self.budget

    def share_at(self, step: int, first_step_of_warmup: int = 1, hold: float = 0.0) -> float:
        """The rate falls only after the share `hold` of the budget. A restarted warm-up climbs back to the line."""
        return self._line(step, max(self.warmup, hold * self.budget)) * min(
            1.0, max(1, step - first_step_of_warmup + 1) / self.warmup
        )

    def _line(self, step: int, falls_after: float) -> float:
        """It reaches zero just after the last step, so that this step is not wasted."""
        cut = self.out_of_patience_at
        if cut and step > cut:
            return self._line(cut, falls_after) * max(0, self.last_step + 1 - step) / (self.last_step + 1 - cut)
        return min(1.0, max(0, self.budget + 1 - step) / max(1, self.budget + 1 - falls_after))
