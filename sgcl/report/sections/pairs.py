"""Training pairs with the vanilla's translations: the best and the worst recovered."""

import math
from pathlib import Path

import numpy as np

from sgcl.corpus.origins import Origins
from sgcl.errors import UserError
from sgcl.report.parts import Column, Section, Table
from sgcl.report.results import Results
from sgcl.report.samples import LineNumbers, clipped, draw, pairs_at
from sgcl.results import layout

_EXAMPLES, _HARDEST = 4, 1000


def section(results: Results) -> Section | None:
    seed = results.guided_seed
    if seed is None or not results.has(translations := results.recovered(seed)):
        return None
    scores, path = results.recovery["score"].to_numpy(), results.folder / translations
    tenth, lines = math.ceil(len(scores) / 10), LineNumbers(results, "train")
    easiest, hardest = _lowest(-scores, tenth), _lowest(scores, tenth)
    examples = _rows(results, lines, path, np.union1d(draw(easiest, _EXAMPLES), draw(hardest, _EXAMPLES)))[::-1]
    sample = _rows(results, lines, path, draw(hardest, _HARDEST))
    data = results.experiment.data
    columns = [
        *lines.columns,
        Column("recovery", "Recovery", ".2f"),
        Column("source", "Source", language=data.source),
        Column("reference", "Reference", language=data.target),
        Column("translation", f"Translation by {results.guide}", language=data.target),
    ]
    drawn = "All" if len(sample) == tenth else f"A random {len(sample):,}"
    note = (
        f"{drawn} of the {tenth:,} pairs in the worst-recovered tenth, the lowest first. Where the translation fits "
        f"the source and the reference does not, the pair is misaligned. {lines.note}"
    )
    examples_note = f"Drawn at random from the best- and the worst-recovered tenth. {lines.note}"
    return Section(
        "Training pairs",
        [
            Table("examples", "High and low recovery", columns, examples, examples_note),
            Table("hardest", "The hardest pairs", columns, sample, note, searchable=True),
            *_by_corpus(results, hardest),
        ],
    )


def _lowest(scores: np.ndarray, count: int) -> np.ndarray:
    """The indices of the lowest scores. Ties are broken at random, so that no part of the corpus is favoured."""
    limit = np.partition(scores, count - 1)[count - 1]
    below = np.flatnonzero(scores < limit)
    return np.sort(np.concatenate([below, draw(np.flatnonzero(scores == limit), count - len(below))]))


def _rows(results: Results, lines: LineNumbers, translations: Path, places: np.ndarray) -> list[dict]:
    chosen = results.recovery.iloc[places].sort_values("score", kind="stable")
    pairs = pairs_at(translations, chosen["line"])
    if len(pairs) < len(chosen):
        raise UserError(f"{translations} lacks pairs that were ranked. Delete it, and run the report again.")
    return [
        {
            **lines.cells(pair.line),
            "recovery": round(float(score), 4),
            "source": clipped(pair.source),
            "reference": clipped(pair.more_references[0]),
            "translation": clipped(pair.target),
        }
        for pair, score in zip(pairs.values(), chosen["score"], strict=True)
    ]


def _by_corpus(results: Results, hardest: np.ndarray) -> list[Table]:
    table = layout.origins("train")
    before = np.array(Origins(results.folder / table if results.has(table) else None).lines_before)
    if len(before) < 2:
        return []
    lines, scores = results.recovery["line"].to_numpy(), results.recovery["score"].to_numpy()
    starts = [*np.searchsorted(lines, (before + 1).astype(lines.dtype)), len(lines)]
    names = results.experiment.data.corpus_names
    rows = [
        {
            "corpus": name,
            "first_line": lines_before + 1,
            "pairs": end - start,
            "mean": float(scores[start:end].mean()),
            "hardest": 100 * np.diff(np.searchsorted(hardest, [start, end]))[0] / (end - start),
        }
        for name, lines_before, start, end in zip(names, before.tolist(), starts, starts[1:], strict=False)
        if end > start
    ]
    columns = [
        Column("corpus", "Corpus"),
        Column("first_line", "First line in subsets.tsv", "d"),
        Column("pairs", "Pairs kept", ",d"),
        Column("mean", "Mean recovery", ".2f"),
        Column("hardest", "In the hardest tenth (%)", ".1f"),
    ]
    return [Table("corpora", "Recovery in each corpus", columns, rows)]
