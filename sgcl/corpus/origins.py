"""Which corpus a line of the training input came from. Line numbers run on from one corpus to the next."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from sgcl.corpus.pairs import Pair, parse_pair, read_pairs
from sgcl.runtime.tables import read_table


class Origins:
    def __init__(self, table: Path | None) -> None:
        """Without the table that reading wrote, all lines are of one corpus."""
        rows = read_table(table) if table else []
        self._lines_before = [int(row["lines_before"]) for row in rows] or [0]
        self._sizes = [int(row["pairs"]) for row in rows]

    def place(self, line: int) -> tuple[int, int]:
        """The corpus's index, and the line within that corpus."""
        corpus = bisect_left(self._lines_before, line) - 1
        return corpus, line - self._lines_before[corpus]

    def corpora_of(self, lines: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._lines_before, lines) - 1

    def readers(self, pairs: Path) -> list[Callable[[], Iterator[Pair]]]:
        """For each corpus, a function that gives its part of the file, with its own line numbers."""
        if len(self._sizes) < 2:
            return [partial(read_pairs, pairs)]
        readers: list[Callable[[], Iterator[Pair]]] = []
        with pairs.open("rb") as file:
            for size, lines_before in zip(self._sizes, self._lines_before, strict=True):
                readers.append(partial(_read_part, pairs, file.tell(), size, lines_before))
                next(islice(file, size, size), None)
        return readers


def line_namer(table: Path | None) -> Callable[[int], str]:
    """A function that words a line for a message, such as `web.de, line 3`. Without the table, it names no file."""
    if not (table and table.exists()):
        return "line {:,}".format
    files, origins = [row["corpus"] for row in read_table(table)], Origins(table)

    def name(line: int) -> str:
        corpus, own_line = origins.place(line)
        return f"{files[corpus]}, line {own_line:,}"

    return name


def _read_part(path: Path, offset: int, size: int, lines_before: int) -> Iterator[Pair]:
    with path.open("rb") as file:
        file.seek(offset)
        for row in islice(file, size):
            pair = parse_pair(row.decode())
            yield pair._replace(line=pair.line - lines_before)
