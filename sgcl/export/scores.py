"""The scores that an export states, and the choice of its checkpoint."""

from collections.abc import Callable

from sgcl.corpus.pairs import Pair, read_pairs, single_spaced
from sgcl.corpus.subwords.tags import split_tag, tag_of_line, tagged
from sgcl.corpus.text_form import TextForm
from sgcl.metrics.scorer import Scorer
from sgcl.results import layout
from sgcl.translate.exported_model import Score
from sgcl.translate.finished_model import FinishedModel
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.lines import Search
from sgcl.translate.sets import translated_lines
from sgcl.translate.text_files import TextFiles


def scored(lines: list[str], pairs: list[Pair], form: TextForm) -> Score:
    scorer, references = Scorer(form.target, form.text.lowercase), [pair.references for pair in pairs]
    bleu, chrf = (round(metric(lines, references), 2) for metric in (scorer.bleu, scorer.chrf))
    return Score(bleu=bleu, chrf=chrf, signature=scorer.signature(len(references[0])))


def scored_by(search: Search, pairs: list[Pair], text: TextFiles) -> Score:
    """As `sgcl translate` translates them. A source may begin with its tag."""
    tags, lines = zip(*(split_tag(pair.source) for pair in pairs), strict=True)
    return scored(translated_lines([*lines], [*tags], text, search), pairs, text.form)


def better_checkpoint(model: FinishedModel, load: Callable[[str], Search]) -> tuple[str, Score]:
    """Its name and validation score. In a short training, the average can lie well below the best checkpoint alone."""
    plain, pairs = model.text.form.decoder("source"), []
    for pair in read_pairs(model.valid):
        tag, subwords = split_tag(pair.source)
        pairs.append(pair._replace(source=tagged(plain(subwords), tag)))
    scores = {name: scored_by(load(name), pairs, model.text) for name in ("average.pt", "best-1.pt")}
    return max(scores.items(), key=lambda item: item[1].bleu)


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
