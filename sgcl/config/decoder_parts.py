"""What the log-linear decoder is made of, as both interpreters are told it."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat

from sgcl.config.mert import FEATURE_MODELS, Feature, Mert, label_of
from sgcl.config.text import Text

Count = Annotated[int, Field(ge=0, le=200)]


class DecoderParts(BaseModel):
    checkpoints: dict[str, Path]
    """By the model's name, the forward systems first."""
    lexicon: Path | None = None
    memory: Path | None = None
    features: list[Feature]
    settings: Mert
    language: str
    text: Text

    @property
    def weights(self) -> Path:
        """The first model's folder, whose dictionaries serve them all."""
        return next(iter(self.checkpoints.values())).parent

    @property
    def forward_systems(self) -> list[str]:
        return [name for name in self.checkpoints if name not in FEATURE_MODELS]

    @property
    def labels(self) -> list[str]:
        """The labels of all features. Those of the user's own come last."""
        return [*(feature.label for feature in self.features), *map(label_of, self.settings.own_features)]


class Searches(BaseModel):
    """Where a sentence's candidates come from."""

    beam: Count
    """That of the plain ensemble, whose candidates come first."""
    steering: list[dict[str, FiniteFloat]] = []
    """The weights of each steered search, by label."""
    samples: Count = 0


class Tuning(BaseModel):
    weights: dict[str, FiniteFloat]
    """By label. They choose among the candidates."""
    searches: Searches
