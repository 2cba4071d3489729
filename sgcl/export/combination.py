"""The system `mert` as an exported folder. Like a single model's, it is read without any pickle and runs no program."""

import shutil
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, ValidationError

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.mert import Feature, Mert
from sgcl.errors import UserError
from sgcl.export.model import COMBINATION, Card, copy_text_files, exported_text_files, write_card
from sgcl.export.scores import scored
from sgcl.results.layout import Run
from sgcl.runtime.atomic import atomic_write, read_json, write_json
from sgcl.translate.engine import Engine, Translate
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.tuned_translator import tuned_translator

_DECODER, _LEXICON = "decoder.json", "lexical"


class _Decoder(BaseModel):
    """It names no file, so an edited one cannot lead outside the folder."""

    models: list[str]
    """The first has the folder `model-1`."""
    features: list[Feature]
    weights: dict[str, FiniteFloat]


def export_combination(run: FinishedRun, which: Run, engine: Engine, target: Path) -> Card:
    parts, model = run.tuned_parts(which)
    if own := parts.settings.own_features:
        raise UserError(
            f"`mert` has your own feature '{next(iter(own))}', and an exported folder holds no programs. "
            "Export the system `distilled`, or give the results folder to `sgcl translate --system mert`."
        )
    decoder = _Decoder(
        models=list(parts.checkpoints),
        features=parts.features,
        weights=read_json(run.folder / which.outcome)["weights"],
    )
    # The folder translates as the workflow did, so nothing is decoded again.
    scores = {
        name: scored(one.lines_of(run.folder / which.translation(name)), one.pairs, model.text.form)
        for name in run.plan.sets
        if (one := run.scored_set(name)) and all(map(run.freshness.is_fresh, (which.translation(name), which.outcome)))
    }
    with atomic_write(target) as folder:
        copy_text_files(model, folder)
        write_json(folder / COMBINATION / _DECODER, decoder.model_dump(mode="json"))
        for name, weights in _weights_in(folder, decoder).items():
            engine.ask("save_plain_model", checkpoint=parts.checkpoints[name], weights=weights)
        if parts.lexicon:
            shutil.copytree(parts.lexicon, folder / COMBINATION / _LEXICON)
        return write_card(folder, run, which, model, parts.settings.candidates, "average.pt", scores)


def combined_translator(folder: Path, card: Card, tag: str | None, engine: Engine) -> Translate:
    folder = folder.absolute()
    try:
        decoder = _Decoder.model_validate_json((path := folder / COMBINATION / _DECODER).read_bytes())
    except ValidationError:
        raise UserError(f"{path} is damaged, or was not written by `sgcl export`") from None
    parts = DecoderParts(
        checkpoints=_weights_in(folder, decoder),
        lexicon=folder / COMBINATION / _LEXICON if Feature("lexical") in decoder.features else None,
        features=decoder.features,
        settings=Mert(candidates=card.beam),
        language=card.target,
        text=card.text,
    )
    return tuned_translator(parts, decoder.weights, exported_text_files(folder, card), tag, engine)


def _weights_in(folder: Path, decoder: _Decoder) -> dict[str, Path]:
    return {name: folder / COMBINATION / f"model-{n}/weights.npz" for n, name in enumerate(decoder.models, 1)}
