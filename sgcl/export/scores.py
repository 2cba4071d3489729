"""The scores that an export states, and the choice of its checkpoint."""

from pathlib import Path
from typing import NamedTuple

from sgcl.config.decoding import Decoding
from sgcl.config.evaluation import Evaluation
from sgcl.corpus.pairs import Pair, read_pairs, single_spaced
from sgcl.corpus.subwords.tags import split_tag, tag_of_line, tagged
from sgcl.corpus.text_form import TextForm
from sgcl.metrics.scorer import Scorer
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.translate.exported_model import Score
from sgcl.translate.finished_model import FinishedModel
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.lines import LineTranslator, Search
from sgcl.translate.searches import Checkpoints, Engine, processor_of
from sgcl.translate.sets import SetTranslator, translator_of
from sgcl.translate.text_files import TextFiles
from sgcl.translate.tuning import Tuner


class Decoder(NamedTuple):
    checkpoint: Path
    beam: int
    decoding: Decoding


def scored(lines: list[str], pairs: list[Pair], form: TextForm) -> Score:
    scorer, references = Scorer(form.target, form.text.lowercase), [pair.references for pair in pairs]
    bleu, chrf = (round(metric(lines, references), 2) for metric in (scorer.bleu, scorer.chrf))
    return Score(bleu=bleu, chrf=chrf, signature=scorer.signature(len(references[0])))


def scored_by(search: Search, pairs: list[Pair], text: TextFiles, kind: type[LineTranslator] = LineTranslator) -> Score:
    """As `sgcl translate` translates them."""
    return scored(_translator(pairs, text, kind)(search, range(len(pairs))), pairs, text.form)


def _translator(pairs: list[Pair], text: TextFiles, kind: type[LineTranslator] = LineTranslator) -> SetTranslator:
    """A source may begin with its tag."""
    tags, lines = zip(*(split_tag(pair.source) for pair in pairs), strict=True)
    return translator_of(lines, tags, text, kind)


def scores_of_run(run: FinishedRun, which: Run, form: TextForm) -> dict[str, Score]:
    """Those of the workflow's fresh translations."""
    return {
        name: scored(one.lines_of(run.folder / which.translation(name)), one.pairs, form)
        for name in run.plan.sets
        if all(map(run.freshness.is_fresh, (which.translation(name), which.outcome)))
        and (run.folder / which.translation(name)).exists()
        and (one := run.scored_set(name))
    }


def choose_decoder(
    run: FinishedRun, which: Run, evaluation: Evaluation, engine: Engine
) -> tuple[Decoder, dict[str, Score]]:
    """With the scores that are known by then. A model that the workflow has scored alike is not decoded again."""
    model = run.model(which)
    checkpoints, decoding = Checkpoints.of(model.weights, evaluation), model.decoding.under(evaluation)
    is_tuned = decoding.has_length_for(evaluation) and decoding.has_precision_for(evaluation, processor_of(engine))
    is_alike = evaluation == run.experiment.evaluation and not (evaluation.bare or checkpoints.needs_fairseq)
    if is_alike and is_tuned and "valid" in (scores := scores_of_run(run, which, model.text.form)):
        return Decoder(checkpoints.files[0], evaluation.beam, decoding), scores
    form, pairs = model.text.form, _validation_pairs(model)
    scorer, translate = Scorer(form.target, form.text.lowercase), _translator(pairs, model.text)
    # In a short training, the average can lie well below the best checkpoint alone.
    weights = checkpoints.files[0].parent
    names = ["average.pt"] * (weights / "best-2.pt").exists() + ["best-1.pt"]
    references = [pair.references for pair in pairs]
    tuners = {
        path: Tuner(Checkpoints([path], evaluation.beam), engine, translate, references, scorer)
        for path in map(weights.joinpath, names)
    }
    # Another checkpoint or engine may lose more in the same precision.
    if checkpoints.needs_fairseq or len(names) > 1:
        decoding = decoding.model_copy(update={"precisions": {}})
    metric = getattr(scorer, evaluation.metric)
    best = max(tuners, key=lambda path: metric(tuners[path].lines(decoding), references))
    decoding = tuners[best].tuned(evaluation, decoding)
    return Decoder(best, evaluation.beam, decoding), {"valid": scored(tuners[best].lines(decoding), pairs, form)}


def _validation_pairs(model: FinishedModel) -> list[Pair]:
    plain, pairs = model.text.form.decoder("source"), []
    for pair in read_pairs(model.valid):
        tag, subwords = split_tag(pair.source)
        pairs.append(pair._replace(source=tagged(plain(subwords), tag)))
    return pairs


def scorable_sets(run: FinishedRun, model: FinishedModel) -> dict[str, list[Pair]]:
    """The fresh test sets, with the tags of their sources. There are none if the latest run has other languages."""
    data, form, known_tags = run.experiment.data, model.text.form, model.text.tags()
    sets = {}
    for name in data.test_sets if (data.source, data.target) == (form.source, form.target) else []:
        if scored_set := run.scored_set(name):
            tags = run.plan.tags(name)
            origins = run.folder / layout.origins("train") if len(tags) > 1 else None
            tag_of = tag_of_line([tag if tag in known_tags else None for tag in tags], origins)
            pairs = scored_set.pairs
            sets[name] = [pair._replace(source=tagged(single_spaced(pair.source), tag_of(pair.line))) for pair in pairs]
    return sets
