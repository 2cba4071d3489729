"""The part of an exported folder that holds the decoder of the system `mert`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sgcl.config import mert
from sgcl.config.decoder_parts import DecoderParts, Tuning
from sgcl.corpus.text_form import TextForm
from sgcl.errors import UserError
from sgcl.migrations.stored import migrated_tuning
from sgcl.runtime.atomic import read_json
from sgcl.translate.lines import Search
from sgcl.translate.searches import Engine, tuned_search

DECODER, LEXICON, MEMORY = "decoder.json", "lexical", "memory"


class Combination(Tuning):
    """It names no file, so an edited one cannot lead outside the folder."""

    models: list[str]
    features: list[mert.Feature]

    def files_in(self, folder: Path) -> dict[str, Path]:
        return {name: folder / f"model-{number}/weights.npz" for number, name in enumerate(self.models, 1)}


def combination_in(folder: Path, beam: int, form: TextForm) -> Callable[[Engine], Search]:
    try:
        combination = Combination.model_validate(migrated_tuning(read_json(folder / DECODER)))
    except (ValueError, AttributeError):
        raise UserError(f"{folder / DECODER} is damaged, or was not written by `sgcl export`") from None
    parts = DecoderParts(
        checkpoints=combination.files_in(folder),
        lexicon=folder / LEXICON if mert.Feature("lexical") in combination.features else None,
        memory=folder / MEMORY if mert.MEMORY in combination.features else None,
        features=combination.features,
        settings=mert.Mert(candidates=beam),
        language=form.target,
        text=form.text,
    )
    return partial(tuned_search, parts, combination)
