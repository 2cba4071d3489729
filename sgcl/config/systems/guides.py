"""What translates the training set in the vanilla's place."""

from pathlib import Path
from typing import Literal

from pydantic import model_validator

from sgcl.config.section import Encoding, Section, refusal
from sgcl.config.start import LanguageTokens, files_of
from sgcl.config.text import Text
from sgcl.config.training import Model, Training

EARLY_PERCENTAGES = (10, 25, 50)
EARLY_GUIDES = {f"vanilla-{percentage}": percentage for percentage in EARLY_PERCENTAGES}
FILE_KEYS = ("fairseq", "ctranslate2", "codes", "sentencepiece", "translations")
Written = Literal["subwords", "pieces", "plain"]


class Guide(Section):
    model: Model | None = None
    training: Training | None = None
    """Train a guide with these changes."""
    fairseq: str | None = None
    ctranslate2: str | None = None
    transformers: str | None = None
    """Use your checkpoint with its dictionaries beside it, your folder, or any encoder-decoder model."""
    prefix: str = ""
    languages: LanguageTokens | None = None
    """A `transformers` guide's text before each source, and its language tokens."""
    codes: str | None = None
    sentencepiece: str | None = None
    """Your model's subwords, if they are not this experiment's."""
    text: Text | None = None
    """How its tokens differ. By default, a guide with `codes` reads Moses' tokens, without escapes."""
    trusted: bool = False
    """Let its pickle run code."""
    translations: str | None = None
    encoding: Encoding = "utf-8"
    """Use a file with a translation of each training line."""

    @property
    def is_trained_here(self) -> bool:
        return bool(self.model or self.training)

    @property
    def is_given(self) -> bool:
        """Whether the user brings its model or its translations."""
        return bool(self.fairseq or self.ctranslate2 or self.transformers or self.translations)

    @property
    def written(self) -> Written:
        return "plain" if self.translations or self.transformers else "pieces" if self.sentencepiece else "subwords"

    @property
    def files(self) -> dict[str, Path]:
        """The files that decide its translations, by their key. A model's vocabularies go by their names."""
        files = {key: Path(path) for key in FILE_KEYS if (path := getattr(self, key))}
        if self.fairseq:
            files |= {path.name: path for path in files["fairseq"].parent.glob("dict.*.txt")}
        if folder := files.get("ctranslate2"):
            files |= {"ctranslate2": folder / "model.bin", **{path.name: path for path in folder.glob("*vocabulary.*")}}
        return files | {path.name: path for path in (files_of(self.transformers) if self.transformers else ())}

    @model_validator(mode="after")
    def _is_one_thing(self) -> "Guide":
        given = {"model": self.is_trained_here} | {
            key: getattr(self, key) for key in ("fairseq", "ctranslate2", "transformers", "translations")
        }
        kinds = [key for key, value in given.items() if value]
        if len(kinds) != 1:
            raise refusal(
                [*given, *kinds][-1],
                "give one of `model` or `training`, `fairseq`, `ctranslate2`, `transformers` and `translations`",
            )
        for key in ("codes", "sentencepiece"):
            if getattr(self, key) and not (self.fairseq or self.ctranslate2):
                raise refusal(key, "belongs to a model of your own: `fairseq` or `ctranslate2`")
        for key in ("prefix", "languages"):
            if getattr(self, key) and not self.transformers:
                raise refusal(key, "belongs to a model of `transformers`")
        if self.codes and self.sentencepiece:
            raise refusal("sentencepiece", "give this or `codes`, whichever the model was trained with")
        if self.text and not self.codes:
            raise refusal("text", "applies only to a model with its own `codes`")
        return self
