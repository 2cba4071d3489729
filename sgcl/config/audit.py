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
    """Drop a pair whose probability of being noise is at least this. Lower drops more."""
    language: bool = True
    """Look for sides in a wrong language. Set `false` for text that mixes languages on purpose."""
    markup: bool = True
    """Drop a pair whose sides have different tags, or where one side only holds a place, as `NULL` does."""
    differences: bool = True
    """Drop a pair whose sides have different numbers, placeholders, addresses or code."""
    duplicates: bool = True
    """Keep only the first of identical pairs."""
    encoder: str | None = None
    """A multilingual sentence encoder, such as `sentence-transformers/LaBSE`: a name on Hugging Face, or a folder."""
    encoded_pairs: Annotated[int, Field(ge=100)] = 50_000
    """The encoder reads at most this many pairs of a corpus: a random sample, and then the most doubtful ones."""
    signals: Annotated[list[Ranking], OneOrMore] = []
    """Rankings that sharpen it, such as `{criterion: source-gain, guide: vanilla-50}`. They are the first seed's."""
    sample: Annotated[int, Field(ge=1000, le=1_000_000)] = 100_000
    """The models learn from at most this many pairs of each corpus."""
    seed: NonNegativeInt = 1
    """Decides the noise that the audit makes up to learn from."""

    @property
    def encoder_place(self) -> str | None:
        """A path, or a whole name. As in sentence-transformers, a name without an owner is one of its own."""
        return f"sentence-transformers/{self.encoder}" if self.encoder and "/" not in self.encoder else self.encoder

    @model_validator(mode="after")
    def _names_an_encoder(self) -> "Audit":
        if (place := self.encoder_place) and is_on_hub(place) and not HUB_NAME.fullmatch(place):
            raise refusal("encoder", f"'{self.encoder}' is no folder, nor a name such as sentence-transformers/LaBSE")
        return self
