"""What a training has done so far. It is saved in each checkpoint, so a resumed run repeats no row."""

from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]
# A gain of more than this in the last fifth of the steps means that training had not levelled off.
_NOTABLE_GAIN = 0.3


@dataclass
class History:
    metric: str = "bleu"
    """The validations' column, from 0 to 100."""
    log: list[Row] = field(default_factory=list)
    validations: list[Row] = field(default_factory=list)
    tokens: int = 0
    seconds: float = 0.0
    device_seconds: float = 0.0
    unlogged_losses: list[float] = field(default_factory=list)
    out_of_patience_at: int | None = None
    """The step after which a linear decay was cut short."""

    def write_log_row(self, step: int, phase: int, learning_rate: float) -> None:
        losses, self.unlogged_losses = self.unlogged_losses, []
        loss = round(sum(losses) / len(losses), 4)
        row = {"step": step, "phase": phase, "learning_rate": learning_rate, "loss": loss, "tokens": self.tokens}
        self.log.append(row)

    def best_steps(self, count: int, metric: str | None = None) -> list[int]:
        """The validated steps with the best score, the later first on a tie. None, unless all have that score."""
        column = metric or self.metric
        if not all(column in row for row in self.validations):
            return []
        ranked = sorted(self.validations, key=lambda row: (row[column], row["step"]), reverse=True)
        return [row["step"] for row in ranked[:count]]

    def kept_steps(self, count: int) -> set[int]:
        """The best by either metric, so that `evaluation.metric` can change without a new training."""
        return {*self.best_steps(count), *self.best_steps(count, "chrf")}

    def validations_since_best(self) -> int:
        scores = [row[self.metric] for row in self.validations]
        # While all scores are 0, the model has not begun to translate, so patience does not count.
        return len(scores) - 1 - scores.index(max(scores)) if any(scores) else 0

    def still_improving(self) -> bool:
        late = 0.8 * self.validations[-1]["step"]
        before = max((row[self.metric] for row in self.validations if row["step"] <= late), default=0.0)
        return max(row[self.metric] for row in self.validations) > before + _NOTABLE_GAIN
