"""An exported model. Translating with it reads JSON, BPE codes and CTranslate2's plain tensors, and never a pickle."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

from pydantic import ValidationError

from sgcl.config.evaluation import Beam
from sgcl.corpus.text_form import TextForm
from sgcl.errors import UserError
from sgcl.export.scores import Score, better_checkpoint, scorable_sets, scored_by_loaded_model
from sgcl.migrations.stored import CARD_FORMAT, migrated_card
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.results.models import TRANSFORMERS
from sgcl.runtime.atomic import atomic_write, copy_file, write_json
from sgcl.runtime.checksums import sha256_of
from sgcl.translate.engine import Engine, Translate
from sgcl.translate.finished_model import FinishedModel
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.text_files import TextFiles, dictionaries_in

CARD, COMBINATION = "model.json", "combination"
_CONVERTED, _FAIRSEQ = "ctranslate2", "fairseq"


class Card(TextForm):
    format: int
    beam: Beam
    experiment: str
    system: str
    seed: int
    checkpoint: str
    scores: dict[str, Score]
    """By set, as `sgcl translate` translates it with this folder."""
    versions: dict[str, str]
    sha256: dict[str, str]
    """The checksum of each other file, by its path in the folder."""


def export_model(run: FinishedRun, which: Run, beam: int, engine: Engine, target: Path) -> Card:
    model = run.model(which)
    tests = scorable_sets(run, model, model.text.encoder())
    with atomic_write(target) as folder:

        def convert_and_load(checkpoint: str) -> None:
            engine.ask("convert", checkpoint=model.weights / checkpoint, folder=folder / "trials" / checkpoint)
            engine.ask("load_converted", folder=folder / "trials" / checkpoint, beam=beam)

        copy_text_files(model, folder)
        chosen, on_validation = better_checkpoint(model, engine, convert_and_load)
        engine.ask("load_converted", folder=(folder / "trials" / chosen).rename(folder / _CONVERTED), beam=beam)
        shutil.rmtree(folder / "trials")
        copy_file(model.weights / chosen, folder / _FAIRSEQ / "model.pt")
        for file in model.text.root.glob(f"{TRANSFORMERS}/*"):
            copy_file(file, folder / TRANSFORMERS / file.name)
        scores = {name: scored_by_loaded_model(engine, pairs, model.text.form) for name, pairs in tests.items()}
        return write_card(folder, run, which, model, beam, chosen, {"valid": on_validation, **scores})


def copy_text_files(model: FinishedModel, folder: Path) -> None:
    for name in layout.both_codes(model.text.form.subword_model):
        copy_file(model.text.root / name, folder / name)
    for dictionary in model.weights.glob("dict.*.txt"):
        copy_file(dictionary, folder / _FAIRSEQ / dictionary.name)


def write_card(
    folder: Path,
    run: FinishedRun,
    which: Run,
    model: FinishedModel,
    beam: int,
    checkpoint: str,
    scores: dict[str, Score],
) -> Card:
    """Call this last, since the card lists the checksums of the other files in `folder`."""
    form, files = model.text.form, sorted(filter(Path.is_file, folder.rglob("*")))
    card = Card(
        **dict(form),
        format=CARD_FORMAT,
        beam=beam,
        experiment=run.experiment.name,
        **which._asdict(),
        checkpoint=checkpoint,
        scores=scores,
        versions={name: version(name) for name in ("sgcl", "sacremoses", "jieba", form.subword_model, "subword-nmt")},
        sha256={str(path.relative_to(folder)): sha256_of(path) for path in files},
    )
    write_json(folder / CARD, card.model_dump(mode="json"))
    return card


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
    for name, checksum in card.sha256.items():
        is_read = name.startswith(
            ("bpe/", f"{_CONVERTED}/", f"{COMBINATION}/", *[f"{_FAIRSEQ}/dict."] * card.text.reversible)
        )
        if is_read and not ((folder / name).is_file() and sha256_of(folder / name) == checksum):
            raise UserError(f"{folder / name} is missing, or not as it was exported. Copy the folder again.")
    return card


def exported_text_files(folder: Path, card: Card) -> TextFiles:
    return TextFiles(card, folder, dictionaries_in(folder / _FAIRSEQ))


def exported_translator(folder: Path, card: Card, beam: int, tag: str | None, engine: Engine) -> Translate:
    engine.ask("load_converted", folder=folder / _CONVERTED, beam=beam)
    return engine.translator(exported_text_files(folder, card), tag)
