"""Which lines of a validation or test set the models of a results folder were trained on. No score counts them."""

from collections.abc import Callable
from pathlib import Path

from sgcl.corpus.cleaning.overlap import COPY, Copies
from sgcl.corpus.pairs import read_pairs, rows_of_lines
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.results import layout
from sgcl.runtime.tables import read_table


def listed_leaks(table: Path, name: str) -> set[int]:
    return {int(row["line"]) for row in read_table(table) if (row["set"], row["in_training"]) == (name, COPY)}


def leaked_lines(results: Path, name: str, is_fresh: Callable[[str], bool]) -> set[int] | None:
    """Searches the corpus if no run has listed them yet. None if the folder cannot tell."""
    if not is_fresh(layout.corpus(name)):
        return None
    if is_fresh(layout.OVERLAP_LINES):
        return listed_leaks(results / layout.OVERLAP_LINES, name)
    if not (is_fresh(layout.corpus("train")) and is_fresh(layout.BINARIZED)):
        return None
    copies = Copies(pairs := list(read_pairs(results / layout.corpus(name))))
    copies.count(rows_of_lines(results / layout.corpus("train"), kept_lines(results / layout.BINARIZED)), 1)
    return {pair.line for pair in pairs if copies.of(pair)}
