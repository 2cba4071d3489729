"""How a corpus is audited for noise."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, model_validator

from sgcl.config.section import OneOrMore, Section, Share, refusal
from sgcl.config.start import ENCODER_MODULES, HUB_NAME, SAFETENSORS, SMALL_FILES, is_on_hub, matching
from sgcl.config.systems.rankings import Ranking


def encoder_files(folder: Path) -> list[Path]:
    """Those that decide what a sentence encoder gives. No pickle is among them."""
    return matching(folder, (*SMALL_FILES, *SAFETENSORS, *ENCODER_MODULES))


class Audit(Section):
    cut: Share = 0.5
    """As `--cut`."""
    language: bool = True
    markup: bool = True
    differences: bool = True
    duplicates: bool = True
    """[The checks](../guides/audit.md#how-it-decides) that `--skip` turns off."""
    encoder: str | None = None
    encoded_pairs: Annotated[int, Field(ge=100)] = 50_000
    """[A sentence encoder](../guides/audit.md#crawled-text), and the most pairs that it reads."""
    signals: Annotated[list[Ranking], OneOrMore] = []
    """Rankings to add, such as `{criterion: loss, guide: vanilla-50}`. Later guides have memorised noise."""
    sample: Annotated[int, Field(ge=1000, le=1_000_000)] = 100_000
    seed: NonNegativeInt = 1
    """As `--sample` and `--seed`."""

    @property
    def encoder_place(self) -> str | None:
        """A path, or a whole name. As in sentence-transformers, a name without an owner is one of its own."""
        return f"sentence-transformers/{self.encoder}" if self.encoder and "/" not in self.encoder else self.encoder

    @model_validator(mode="after")
    def _names_an_encoder(self) -> "Audit":
        if (place := self.encoder_place) and is_on_hub(place) and not HUB_NAME.fullmatch(place):
            raise refusal("encoder", f"'{self.encoder}' is no folder, nor a name such as sentence-transformers/LaBSE")
        return self
