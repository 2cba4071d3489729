"""Test sentences: a sample of translations, how many each system fails on, and where it differs from the vanilla."""

from difflib import SequenceMatcher

import numpy as np
import regex

from sgcl.languages import UNSPACED_SCRIPTS
from sgcl.metrics.recovery import recovery_scorer
from sgcl.report.parts import Column, Section, Span, Table
from sgcl.report.results import Results
from sgcl.report.samples import LineNumbers, clipped, draw
from sgcl.results.layout import Run

_EACH_WAY, _CHARACTERS, _SAMPLE = 4, 500, 100
# In scripts without spaces, each character counts as a word.
_WORD = regex.compile(rf"(\s*)([^\W{UNSPACED_SCRIPTS}]+|\X)")


def section(results: Results) -> Section | None:
    if not results.test_pairs:
        return None
    experiment = results.experiment
    targets = (pair.target for pairs in results.test_pairs.values() for pair in pairs)
    bleu = recovery_scorer("bleu", experiment.data.target, experiment.text.lowercase, references=targets)
    scores: dict[str, dict[Run, np.ndarray]] = {}
    for name, pairs in results.test_pairs.items():
        references = [pair.target for pair in pairs]
        scores[name] = {
            run: np.array(bleu(results.translation(run, name), references)) for run in results.translated[name]
        }
    name = next(iter(scores))
    rivals = [run for run in scores[name] if run.system != "vanilla" and Run("vanilla", run.seed) in scores[name]]
    firsts = [run for run in rivals if run == next(other for other in rivals if other.system == run.system)]
    tables = [table for run in firsts if (table := _differing(results, name, run, scores[name])).rows]
    for table in tables[1:]:
        table.folded = True
    return Section("Test sentences", [_sample(results, name, scores[name]), _failures(results, scores), *tables])


def _sample(results: Results, name: str, scores: dict[Run, np.ndarray]) -> Table:
    run, data, lines = next(iter(scores)), results.experiment.data, LineNumbers(results, name)
    pairs, translations = results.test_pairs[name], results.translation(run, name)
    rows = [
        lines.cells(pairs[place].line)
        | {"bleu": scores[run][place], "source": clipped(pairs[place].source)}
        | {"reference": clipped(pairs[place].target), "translation": clipped(translations[place])}
        for place in draw(np.arange(len(pairs)), _SAMPLE)
    ]
    columns = [
        *lines.columns,
        Column("bleu", "BLEU", ".1f"),
        Column("source", "Source", language=data.source),
        Column("reference", "Reference", language=data.target),
        Column("translation", "Translation", language=data.target),
    ]
    note = f"{len(rows):,} of the {len(pairs):,} sentences of {name}, drawn at random. {lines.note}"
    return Table("translations", f"Translations by {run}", columns, rows, note, searchable=True)


def _failures(results: Results, scores: dict[str, dict[Run, np.ndarray]]) -> Table:
    rows: dict[str, dict] = {}
    for name, by_run in scores.items():
        for system in dict.fromkeys(run.system for run in by_run):
            share = np.mean([(values < 10).mean() for run, values in by_run.items() if run.system == system])
            rows.setdefault(system, {"system": system})[f"percent_{name}"] = 100 * share
    columns = [Column("system", "System"), *(Column(f"percent_{name}", name, ".1f") for name in scores)]
    note = "Means over seeds. Sentence BLEU is add-one smoothed, against the first reference."
    if results.experiment.curricula:
        note += " The paper found 10.0% for its vanilla and 8.1% with a curriculum."
    return Table("below-10", "Test sentences below 10 BLEU (%)", columns, list(rows.values()), note)


def _differing(results: Results, name: str, run: Run, scores: dict[Run, np.ndarray]) -> Table:
    data, vanilla, lines = results.experiment.data, Run("vanilla", run.seed), LineNumbers(results, name)
    gains = scores[run] - scores[vanilla]
    order = np.argsort(-gains, kind="stable")
    places = [*order[gains[order] > 0][:_EACH_WAY], *order[gains[order] < 0][-_EACH_WAY:]]
    translations = [results.translation(one, name) for one in (vanilla, run)]
    rows: list[dict] = []
    for place in places:
        pair = results.test_pairs[name][place]
        source = {"side": "source", "text": clipped(pair.source, _CHARACTERS), "language": data.source}
        rows.append({**lines.cells(pair.line), "opens_group": True, **source})
        rows.append({"side": "reference", "text": clipped(pair.target, _CHARACTERS)})
        marked = with_differences_marked(*(clipped(texts[place], _CHARACTERS) for texts in translations))
        for one, spans in zip((vanilla, run), marked, strict=True):
            rows.append({"side": one.system, "bleu": scores[one][place], "text": spans})
    columns = [
        *lines.columns,
        Column("side", ""),
        Column("bleu", "BLEU", ".1f"),
        Column("text", "Sentence", language=data.target),
    ]
    note = (
        f"On {name} with seed {run.seed}, it is better on {(gains > 0).sum():,} sentences and worse on "
        f"{(gains < 0).sum():,}. These are its greatest gains, then its greatest losses. Differing words are marked. "
        f"{lines.note}"
    )
    return Table(f"sentences-{run.system}", f"Where {run.system} differs most from the vanilla", columns, rows, note)


def with_differences_marked(first: str, second: str) -> tuple[list[Span], list[Span]]:
    sides = [_WORD.findall(text) for text in (first, second)]
    spans: tuple[list[Span], list[Span]] = [], []
    first_words, second_words = ([word for _, word in side] for side in sides)
    for kind, *ends in SequenceMatcher(None, first_words, second_words, autojunk=False).get_opcodes():
        for side, found, (start, end) in zip(sides, spans, (ends[:2], ends[2:]), strict=True):
            if start < end:
                text, space = "".join(map("".join, side[start:end])), side[start][0]
                found += [Span(space), Span(text[len(space) :], marked=kind != "equal")]
    return spans
