"""What a tuning of the system `mert` came to, as its `weights.json` holds it."""

from pathlib import Path

from pydantic import BaseModel

from sgcl.config.decoder_parts import DecoderParts, Tuning
from sgcl.config.evaluation import METRIC_NAMES, Metric
from sgcl.migrations.stored import migrated_tuning
from sgcl.results.models import weights_by
from sgcl.runtime.atomic import read_json


class Gain(BaseModel):
    """With a 90% interval, each end of which is a one-sided test at 5%."""

    points: float
    low: float
    high: float


class Trial(BaseModel):
    """The cross-validation of the tuned weights."""

    metric: Metric
    baseline: str
    """The better of the plain ensemble and the best single system."""
    pull: float
    gains: dict[str, Gain]
    is_better: bool
    oracle: float


class Outcome(Tuning):
    format: int = 2
    best_single_system: str
    falls_back: bool
    """Whether `mert` repeats that system."""
    bleu_before: float
    bleu_after: float
    trial: Trial | None

    def models_of(self, parts: DecoderParts) -> DecoderParts:
        """With the checkpoints that the weights were tuned for."""
        return best_by(self.trial.metric, parts) if self.trial else parts

    def in_words(self) -> str:
        text = f"Validation BLEU goes from {self.bleu_before:.2f} to {self.bleu_after:.2f}."
        if trial := self.trial:
            gains = (
                f"{gain.points:+.2f} {METRIC_NAMES[name]} ({gain.low:+.2f} to {gain.high:+.2f})"
                for name, gain in trial.gains.items()
            )
            text += f" On unseen sentences, tuning gains {' and '.join(gains)} over `{trial.baseline}`."
        if self.falls_back or (trial and not trial.is_better):
            kept = f"`{self.best_single_system}`" if self.falls_back else "the plain ensemble"
            text += f" The tuned weights are not clearly better, so `mert` repeats {kept}."
        return text


def best_by(metric: Metric, parts: DecoderParts) -> DecoderParts:
    checkpoints = {name: weights_by(metric, path.parent) / path.name for name, path in parts.checkpoints.items()}
    return parts.model_copy(update={"checkpoints": checkpoints})


def read_outcome(path: Path) -> Outcome:
    return Outcome.model_validate(migrated_tuning(read_json(path)))
