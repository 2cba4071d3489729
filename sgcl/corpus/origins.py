"""Which corpus and file a pair came from. Line numbers run on from one file, and one corpus, to the next."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sgcl.corpus.pairs import Pair, parse_pair, read_pairs
from sgcl.runtime.tables import read_table

if TYPE_CHECKING:
    import numpy as np


class Place(NamedTuple):
    file: str
    line: int
    counted_in: str = "line"
    """Some formats number their units, segments or rows in place of lines."""

    def __str__(self) -> str:
        return f"{self.file}, {self.counted_in} {self.line:,}"


@dataclass
class Part:
    """One file of a corpus, or a source file with its targets."""

    file: str
    lines_before: int
    counted_in: str = "line"
    skipped: Counter[str] = field(default_factory=Counter)
    """The entries that were left out, by reason."""


def place_of(line: int, parts: list[Part]) -> Place:
    """The file of a corpus's pair, and the line within that file."""
    part = parts[bisect_left(parts, line, key=attrgetter("lines_before")) - 1]
    return Place(part.file, line - part.lines_before, part.counted_in)


class Origins:
    def __init__(self, table: Path | None) -> None:
        """Reading wrote the table, with a row for each part. Without it, all lines are of one corpus."""
        self.lines_before: list[int] = []
        self.parts: list[list[Part]] = []
        self._sizes: list[int] = []
        for row in read_table(table) if table else []:
            if row.get("part", "1") == "1":
                self.lines_before.append(int(row["lines_before"]))
                self.parts.append([])
                self._sizes.append(0)
            own_lines_before = int(row["lines_before"]) - self.lines_before[-1]
            self.parts[-1].append(Part(row.get("file", row["corpus"]), own_lines_before, row.get("counted_in", "line")))
            self._sizes[-1] += int(row["pairs"])
        self.lines_before = self.lines_before or [0]

    def place(self, line: int) -> tuple[int, int]:
        """The corpus's index, and the line within that corpus."""
        corpus = bisect_left(self.lines_before, line) - 1
        return corpus, line - self.lines_before[corpus]

    def place_in_file(self, line: int) -> Place:
        corpus, own_line = self.place(line)
        return place_of(own_line, self.parts[corpus])

    def corpora_of(self, lines: "np.ndarray") -> "np.ndarray":
        # Reading a file needs no NumPy, which takes a tenth of the time that an exported model has to start.
        import numpy as np

        return np.searchsorted(self.lines_before, lines) - 1

    def readers(self, pairs: Path) -> list[Callable[[], Iterator[Pair]]]:
        """For each corpus, a function that gives its part of the file, with its own line numbers."""
        if len(self._sizes) < 2:
            return [partial(read_pairs, pairs)]
        readers: list[Callable[[], Iterator[Pair]]] = []
        with pairs.open("rb") as file:
            for size, lines_before in zip(self._sizes, self.lines_before, strict=True):
                readers.append(partial(_read_rows, pairs, file.tell(), size, lines_before))
                next(islice(file, size, size), None)
        return readers


def line_namer(table: Path | None) -> Callable[[int], str]:
    """A function that words a line for a message, such as `web.de, line 3`. Without the table, it names no file."""
    if not (table and table.exists()):
        return "line {:,}".format
    origins = Origins(table)
    return lambda line: str(origins.place_in_file(line))


def _read_rows(path: Path, offset: int, size: int, lines_before: int) -> Iterator[Pair]:
    with path.open("rb") as file:
        file.seek(offset)
        for row in islice(file, size):
            pair = parse_pair(row.decode())
            yield pair._replace(line=pair.line - lines_before)
