"""An exported folder. Translating with it reads JSON, subword models and plain tensors, and never a pickle."""

import json
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sgcl.config.decoding import Decoding
from sgcl.config.evaluation import Beam, Evaluation
from sgcl.corpus.text_form import TextForm
from sgcl.errors import UserError
from sgcl.migrations.stored import migrated_card
from sgcl.runtime.checksums import sha256_of
from sgcl.translate.searches import Model, converted_search
from sgcl.translate.text_files import TextFiles, dictionaries_in

CARD, CONVERTED, FAIRSEQ, COMBINATION = "model.json", "ctranslate2", "fairseq", "combination"


class Score(BaseModel):
    bleu: float
    chrf: float
    signature: str


class Card(TextForm):
    format: int
    beam: Beam
    decoding: Decoding
    needs_tag: bool
    experiment: str
    system: str
    seed: int
    checkpoint: str
    scores: dict[str, Score]
    """By set, as `sgcl translate` translates it with this folder."""
    versions: dict[str, str]
    sha256: dict[str, str]
    """The checksum of each other file, by its path in the folder."""


def read_card(folder: Path) -> Card:
    """Also checks the files that translating reads: codes that were cut short would translate, but worse."""
    path = folder / CARD
    try:
        card = Card.model_validate(migrated_card(folder, json.loads(path.read_text(encoding="utf-8-sig"))))
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged, or was not written by `sgcl export` ({error})") from error
    read = ("bpe/", f"{CONVERTED}/", f"{COMBINATION}/", *[f"{FAIRSEQ}/dict."] * _has_dictionaries(folder, card))
    for name, checksum in card.sha256.items():
        if name.startswith(read) and not ((folder / name).is_file() and sha256_of(folder / name) == checksum):
            raise UserError(f"{folder / name} is missing, or not as it was exported. Copy the folder again.")
    return card


def exported_model(folder: Path, card: Card, evaluation: Evaluation | None = None) -> Model:
    """`evaluation` may change the beam and the precision. The tuned length is part of the weights."""
    dictionaries = dictionaries_in(folder / FAIRSEQ) if _has_dictionaries(folder, card) else lambda side: {}
    text = TextFiles(card, folder, dictionaries, card.needs_tag)
    if card.system != "mert":
        beam, decoding = evaluation.beam if evaluation else card.beam, card.decoding
        if evaluation and evaluation.precision == "float32":
            decoding = decoding.model_copy(update={"precisions": {}})
        return Model(text, partial(converted_search, folder / CONVERTED, beam, decoding), needs_fairseq=False)
    from sgcl.translate.exported_combination import combination_in

    return Model(text, combination_in(folder / COMBINATION, card.beam, card))


def _has_dictionaries(folder: Path, card: Card) -> bool:
    """A model without reversible text can do without its folder for fairseq."""
    return card.text.reversible or (folder / FAIRSEQ / "dict.source.txt").exists()
