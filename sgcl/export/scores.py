"""The scores that an export states, and the choice of its checkpoint."""

from collections.abc import Callable

from pydantic import BaseModel

from sgcl.corpus.pairs import Pair, read_pairs
from sgcl.corpus.subwords.tags import tag_of_line, tagged
from sgcl.corpus.text_form import TextForm
from sgcl.metrics.scorer import Scorer
from sgcl.results import layout
from sgcl.translate.engine import Engine
from sgcl.translate.finished_model import FinishedModel
from sgcl.translate.finished_run import FinishedRun


class Score(BaseModel):
    bleu: float
    chrf: float
    signature: str


def scored(lines: list[str], pairs: list[Pair], form: TextForm) -> Score:
    scorer, references = Scorer(form.target, form.text.lowercase), [pair.references for pair in pairs]
    bleu, chrf = (round(metric(lines, references), 2) for metric in (scorer.bleu, scorer.chrf))
    return Score(bleu=bleu, chrf=chrf, signature=scorer.signature(len(references[0])))


def scored_by_loaded_model(engine: Engine, pairs: list[Pair], form: TextForm) -> Score:
    """The sources of `pairs` are subwords."""
    found = engine.ask("search", sources=[pair.source for pair in pairs])
    return scored(list(map(form.decoder(), found)), pairs, form)


def better_checkpoint(model: FinishedModel, engine: Engine, load: Callable[[str], None]) -> tuple[str, Score]:
    """Its name and validation score. In a short training, the average can lie well below the best checkpoint alone."""
    pairs, scores = list(read_pairs(model.valid)), {}
    for checkpoint in ("average.pt", "best-1.pt"):
        load(checkpoint)
        scores[checkpoint] = scored_by_loaded_model(engine, pairs, model.text.form)
    return max(scores.items(), key=lambda item: item[1].bleu)


def scorable_sets(run: FinishedRun, model: FinishedModel, encode: Callable[[str], str]) -> dict[str, list[Pair]]:
    """The fresh test sets, with encoded sources. There are none if the latest run has other languages."""
    data, form, known_tags = run.experiment.data, model.text.form, model.text.tags()
    sets = {}
    for name in data.test_sets if (data.source, data.target) == (form.source, form.target) else []:
        if scored_set := run.scored_set(name):
            tags = run.plan.tags(name)
            origins = run.folder / layout.origins("train") if len(tags) > 1 else None
            tag_of = tag_of_line([tag if tag in known_tags else None for tag in tags], origins)
            pairs = scored_set.pairs
            sets[name] = [pair._replace(source=tagged(encode(pair.source), tag_of(pair.line))) for pair in pairs]
    return sets
