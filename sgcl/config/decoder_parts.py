"""What the log-linear decoder is made of, as both interpreters are told it."""

from pathlib import Path

from pydantic import BaseModel

from sgcl.config.mert import Feature, Mert, label_of
from sgcl.config.text import Text


class DecoderParts(BaseModel):
    checkpoints: dict[str, Path]
    """By the model's name, the forward systems first."""
    lexicon: Path | None
    features: list[Feature]
    settings: Mert
    language: str
    text: Text

    @property
    def weights(self) -> Path:
        """The first model's folder, whose dictionaries serve them all."""
        return next(iter(self.checkpoints.values())).parent

    @property
    def labels(self) -> list[str]:
        """The labels of all features. Those of the user's own come last."""
        return [*(feature.label for feature in self.features), *map(label_of, self.settings.own_features)]
