"""The choice for `training.minutes`. The first training's job makes it, which spares a start of torch."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from sgcl.auto.choice import Choice, Pace, Request, choose
from sgcl.auto.recipe import Values
from sgcl.config.experiment import Experiment
from sgcl.corpus.pairs import read_pairs
from sgcl.nmt.training.inputs import Corpus, Guidance, Hardware, Notation, TrainingInputs, corpus_digest, identity_of
from sgcl.nmt.training.pace import measure_pace
from sgcl.results import layout
from sgcl.results.auto_choices import chosen_text, corpus_sizes, stored_choice
from sgcl.results.layout import VANILLA, Run
from sgcl.results.models import Models

log = logging.getLogger(__name__)


def choice_for(
    experiment: Experiment,
    given: Values,
    chooses_merges: bool,
    models: Models,
    notation: Notation,
    hardware: Hardware,
    start: Path | None,
) -> Choice:
    """It is made for the experiment's corpus, whichever the job trains on."""
    corpus = Corpus(Path(layout.BINARIZED), Path(layout.subwords("valid")))
    request = Request(given, corpus_digest(corpus.data), identity_of(start) if start else None)

    def make() -> Choice:
        def time_steps(sized: Experiment, seconds: float) -> Pace:
            inputs = TrainingInputs(Run(VANILLA, 1), corpus, notation, sized.recipes.of(VANILLA), Guidance(), start)
            # All nodes must see the folder.
            with TemporaryDirectory(".partial", ".timing.", ".") as folder:
                return measure_pace(inputs.job(Path(folder), hardware), hardware.workers_of_node, sources, seconds)

        sources = [pair.source for pair in read_pairs(corpus.valid)]
        sizes = corpus_sizes(corpus.data, sources)
        values, pace = choose(experiment, given, sizes, time_steps)
        merges = {"bpe.merges": int(Path(layout.CHOSEN_MERGES).read_text())} if chooses_merges else {}
        choice = Choice(request=request, values=merges | values, corpus=sizes, pace=pace)
        log.info("note: %s", chosen_text(choice))
        return choice

    return stored_choice(models, request, make)
