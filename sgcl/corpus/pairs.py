"""The `.pairs` format, in which text passes from step to step.

A row is `line TAB source TAB target`, with further references after it. Both sides and the line number share
one row, so no step can shift one against another. No field holds a tab or a line break.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sgcl.runtime.atomic import write_lines


class Pair(NamedTuple):
    line: int
    source: str
    target: str
    more_references: tuple[str, ...] = ()

    @property
    def references(self) -> tuple[str, ...]:
        return (self.target, *self.more_references)


def single_spaced(text: str) -> str:
    """Turn each run of white space, tabs and inner line breaks included, into one space."""
    return " ".join(text.split())


def parse_pair(row: str) -> Pair:
    line, source, target, *more = row.rstrip("\n").split("\t")
    return Pair(int(line), source, target, tuple(more))


def format_pair(pair: Pair) -> str:
    return "\t".join((str(pair.line), pair.source, pair.target, *pair.more_references))


def read_rows(path: Path) -> Iterator[str]:
    """The lines of a file that a step wrote."""
    with path.open(encoding="utf-8", newline="\n") as file:
        for row in file:
            yield row.rstrip("\n")


def rows_of_lines(path: Path, lines: Iterable[int]) -> Iterator[str]:
    """The rows of a `.pairs` file that have these line numbers, which must rise and all be there."""
    rows = read_rows(path)
    return (next(row for row in rows if row.startswith(start)) for start in map("{}\t".format, lines))


def count_rows(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def read_pairs(path: Path) -> Iterator[Pair]:
    return map(parse_pair, read_rows(path))


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    write_lines(path, map(format_pair, pairs))
