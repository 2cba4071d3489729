"""A model that was trained elsewhere: the start of a fine-tuning, or a guide."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from sgcl.config.section import Section, refusal

PRETRAINED = "pretrained"
# The keys of `model` that a start decides.
SHAPE = ("layers", "decoder_layers", "width", "feed_forward", "heads", "pre_norm")
HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(?<!\.pt)(@(?P<revision>\w[\w./-]*))?")
# What transformers reads. No program is among them.
SMALL_FILES = (
    *("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("added_tokens.json", "vocab*.json", "target_vocab.json", "vocab.txt", "merges.txt", "*.spm", "*.model"),
)
SAFETENSORS = ("model*.safetensors", "model.safetensors.index.json")
# What sentence-transformers adds to a model of transformers.
ENCODER_MODULES = ("modules.json", "[0-9]_*/config.json", "[0-9]_*/model.safetensors")
PICKLES = ("pytorch_model*.bin", "pytorch_model.bin.index.json")
IF_TRUSTED = "If you trust it, set `trusted: true` in its `model.start_from` or guide, in your own file or with --set."
MORE_THAN_WEIGHTS = f"holds more than weights and settings, and opening it could run any code. {IF_TRUSTED}"
Kind = Literal["transformers", "export", "model", "fairseq"]
LanguageTokens = Annotated[list[str | None], Field(min_length=2, max_length=2)]


def is_on_hub(place: str) -> bool:
    """Loading has made every path absolute, so anything else is a name on Hugging Face."""
    return not Path(place).is_absolute()


def kind_of(path: Path) -> Kind | None:
    marks: dict[str, Kind] = {"model.json": "export", "manifest.json": "model", "config.json": "transformers"}
    return "fairseq" if path.is_file() else next((marks[name] for name in marks if (path / name).is_file()), None)


def matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def files_of(place: str) -> list[Path]:
    """The local files that decide what the model is."""
    path = Path(place)
    match None if is_on_hub(place) else kind_of(path):
        case "transformers":
            return [*matching(path, SMALL_FILES), *(matching(path, SAFETENSORS) or matching(path, PICKLES))]
        case "export":
            return matching(path, ("model.json", "fairseq/*", "bpe/*", "transformers/*"))
        case "model":
            return matching(path, ("manifest.json", "weights/best-1.pt", "weights/dict.*", "bpe/*", "transformers/*"))
        case "fairseq":
            return [path, *matching(path.parent, ("dict.*txt",))]
    return []


def belongs_to(file: str, place: Path) -> bool:
    """Whether `files_of` gave this file. This goes by names, so it works when the files are gone."""
    path = Path(file)
    is_beside_checkpoint = place.suffix == ".pt" and path.parent == place.parent and path.name.startswith("dict.")
    return path.is_relative_to(place) or is_beside_checkpoint


class Start(Section):
    path: str
    """A [pretrained model](../guides/fine-tuning.md). `start_from: PATH` is short for it."""
    codes: str | None = None
    sentencepiece: str | None = None
    """A fairseq checkpoint's subword model."""
    languages: LanguageTokens | None = None
    """The model's two language tokens, by default looked up."""
    trusted: bool = False
    """Let a pickle run code."""

    @property
    def files(self) -> list[Path]:
        return [*files_of(self.path), *(Path(file) for file in (self.codes, self.sentencepiece) if file)]

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_one_subword_model(self) -> "Start":
        if self.codes and self.sentencepiece:
            raise refusal("sentencepiece", "give this or `codes`, whichever the model was trained with")
        return self
