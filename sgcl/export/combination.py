"""The system `mert` as an exported folder. Like a single model's, it is read without any pickle and runs no program."""

import shutil
from pathlib import Path

from sgcl.config.decoding import Decoding
from sgcl.errors import UserError
from sgcl.export.model import copy_text_files, write_card
from sgcl.export.scores import Decoder, scorable_sets, scored_by, scores_of_run
from sgcl.results.layout import Run
from sgcl.results.tunings import read_outcome
from sgcl.runtime.atomic import atomic_write, write_json
from sgcl.translate.exported_combination import DECODER, LEXICON, MEMORY, Combination
from sgcl.translate.exported_model import COMBINATION, Card
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.searches import Engine, tuned_search


def export_combination(run: FinishedRun, which: Run, engine: Engine, target: Path) -> Card:
    parts, model = run.tuned_parts(which)
    if own := parts.settings.own_features:
        raise UserError(
            f"`mert` has your own feature '{next(iter(own))}', and an exported folder holds no programs. "
            "Export the system `distilled`, or give the results folder to `sgcl translate --system mert`."
        )
    tuned = read_outcome(run.folder / which.outcome)
    decoder = Combination(
        models=list(parts.checkpoints), features=parts.features, weights=tuned.weights, searches=tuned.searches
    )
    # The folder translates as the workflow did, so nothing is decoded again, unless that scored the bare models.
    scores = scores_of_run(run, which, model.text.form)
    if run.experiment.evaluation.bare:
        search = tuned_search(parts, decoder, engine)
        scores = {name: scored_by(search, pairs, model.text) for name, pairs in scorable_sets(run, model).items()}
    with atomic_write(target) as folder:
        copy_text_files(model, folder)
        write_json(folder / COMBINATION / DECODER, decoder.model_dump(mode="json"))
        for name, weights in decoder.files_in(folder / COMBINATION).items():
            engine.ask("save_plain_model", checkpoint=parts.checkpoints[name], weights=weights)
        for name, table in {LEXICON: parts.lexicon, MEMORY: parts.memory}.items():
            if table:
                shutil.copytree(table, folder / COMBINATION / name, ignore=shutil.ignore_patterns(".*"))
        chosen = Decoder(model.weights / "average.pt", parts.settings.candidates, Decoding())
        return write_card(folder, run, which, model, chosen, scores)
