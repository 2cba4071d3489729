"""Export a single model, as a folder that `translate/exported_model.py` reads."""

import shutil
from importlib.metadata import version
from pathlib import Path

from sgcl.export.scores import better_checkpoint, scorable_sets, scored_by
from sgcl.migrations.stored import CARD_FORMAT
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.results.models import TRANSFORMERS
from sgcl.runtime.atomic import atomic_write, copy_file, write_json
from sgcl.runtime.checksums import sha256_of
from sgcl.translate.exported_model import CARD, CONVERTED, FAIRSEQ, Card, Score
from sgcl.translate.finished_model import FinishedModel
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.lines import Search
from sgcl.translate.searches import Engine, converted_search


def export_model(run: FinishedRun, which: Run, beam: int, engine: Engine, target: Path) -> Card:
    model = run.model(which)
    tests = scorable_sets(run, model)
    with atomic_write(target) as folder:

        def convert_and_load(checkpoint: str) -> Search:
            engine.ask("convert", checkpoint=model.weights / checkpoint, folder=folder / "trials" / checkpoint)
            return converted_search(folder / "trials" / checkpoint, beam, engine)

        copy_text_files(model, folder)
        chosen, on_validation = better_checkpoint(model, convert_and_load)
        search = converted_search((folder / "trials" / chosen).rename(folder / CONVERTED), beam, engine)
        shutil.rmtree(folder / "trials")
        copy_file(model.weights / chosen, folder / FAIRSEQ / "model.pt")
        for file in model.text.root.glob(f"{TRANSFORMERS}/*"):
            copy_file(file, folder / TRANSFORMERS / file.name)
        scores = {name: scored_by(search, pairs, model.text) for name, pairs in tests.items()}
        return write_card(folder, run, which, model, beam, chosen, {"valid": on_validation, **scores})


def copy_text_files(model: FinishedModel, folder: Path) -> None:
    for name in layout.both_codes(model.text.form.subword_model):
        copy_file(model.text.root / name, folder / name)
    for dictionary in model.weights.glob("dict.*.txt"):
        copy_file(dictionary, folder / FAIRSEQ / dictionary.name)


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
        needs_tag=model.text.needs_tag,
        experiment=run.experiment.name,
        **which._asdict(),
        checkpoint=checkpoint,
        scores=scores,
        versions={name: version(name) for name in ("sgcl", "sacremoses", "jieba", form.subword_model, "subword-nmt")},
        sha256={str(path.relative_to(folder)): sha256_of(path) for path in files},
    )
    write_json(folder / CARD, card.model_dump(mode="json"))
    return card
