"""Export a single model, as a folder that `translate/exported_model.py` reads."""

from importlib.metadata import version
from pathlib import Path

from sgcl.config.evaluation import Evaluation
from sgcl.export.scores import Decoder, choose_decoder, scorable_sets, scored_by
from sgcl.migrations.stored import CARD_FORMAT
from sgcl.nmt.decoding import ct2_engine
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.results.models import TRANSFORMERS
from sgcl.runtime.atomic import atomic_write, copy_file, write_json
from sgcl.runtime.checksums import sha256_of
from sgcl.translate.exported_model import CARD, CONVERTED, FAIRSEQ, Card, Score
from sgcl.translate.finished_model import FinishedModel
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.searches import Engine, converted_search


def export_model(run: FinishedRun, which: Run, evaluation: Evaluation, engine: Engine, target: Path) -> Card:
    model = run.model(which)
    chosen, scores = choose_decoder(run, which, evaluation, engine)
    with atomic_write(target) as folder:
        copy_text_files(model, folder)
        ct2_engine.convert(chosen.checkpoint, folder / CONVERTED, chosen.decoding)
        copy_file(chosen.checkpoint, folder / FAIRSEQ / "model.pt")
        for file in model.text.root.glob(f"{TRANSFORMERS}/*"):
            copy_file(file, folder / TRANSFORMERS / file.name)
        if unscored := {name: pairs for name, pairs in scorable_sets(run, model).items() if name not in scores}:
            search = converted_search(folder / CONVERTED, chosen.beam, chosen.decoding, engine)
            scores |= {name: scored_by(search, pairs, model.text) for name, pairs in unscored.items()}
        return write_card(folder, run, which, model, chosen, scores)


def copy_text_files(model: FinishedModel, folder: Path) -> None:
    for name in layout.both_codes(model.text.form.subword_model):
        copy_file(model.text.root / name, folder / name)
    for dictionary in model.weights.glob("dict.*.txt"):
        copy_file(dictionary, folder / FAIRSEQ / dictionary.name)


def write_card(
    folder: Path, run: FinishedRun, which: Run, model: FinishedModel, chosen: Decoder, scores: dict[str, Score]
) -> Card:
    """Call this last, since the card lists the checksums of the other files in `folder`."""
    form, files = model.text.form, sorted(filter(Path.is_file, folder.rglob("*")))
    card = Card(
        **dict(form),
        format=CARD_FORMAT,
        beam=chosen.beam,
        decoding=chosen.decoding,
        needs_tag=model.text.needs_tag,
        experiment=run.experiment.name,
        **which._asdict(),
        checkpoint=chosen.checkpoint.name,
        scores=scores,
        versions={name: version(name) for name in ("sgcl", "sacremoses", "jieba", form.subword_model, "subword-nmt")},
        sha256={str(path.relative_to(folder)): sha256_of(path) for path in files},
    )
    write_json(folder / CARD, card.model_dump(mode="json"))
    return card
