"""The `.pairs` format, in which text passes from step to step.

A row is `line TAB source TAB target`, with further references after it. Both sides and the line number share
one row, so no step can shift one against another. No field holds a tab or a line break.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sgcl.runtime.atomic import write_lines

# The no-break spaces, the ideographic one, and those of a fixed width. They are part of how a language is written.
TYPOGRAPHIC_SPACES = "\u00a0\u202f\u3000\u205f" + "".join(map(chr, range(0x2000, 0x200B)))
TYPOGRAPHIC_SPACE = re.compile(f"([{TYPOGRAPHIC_SPACES}])")
_BREAKS = re.compile("[\t-\r\x1c-\x1f\x85\u2028\u2029]+")


class Pair(NamedTuple):
    line: int
    source: str
    target: str
    more_references: tuple[str, ...] = ()

    @property
    def references(self) -> tuple[str, ...]:
        return (self.target, *self.more_references)

    @property
    def sentences(self) -> tuple[str, ...]:
        return (self.source, *self.references)

    def rewritten(self, rewrite: Callable[[str], str]) -> "Pair":
        source, target, *more = map(rewrite, self.sentences)
        return Pair(self.line, source, target, tuple(more))


def own_text(line: str) -> str:
    """The line as it is. Only a tab or a line break within it becomes a space, since it would shift columns or rows."""
    if line.isspace():
        return ""
    return line if line.isprintable() else _BREAKS.sub(" ", line.rstrip("\r\n"))


def single_spaced(text: str) -> str:
    """Turn each run of white space into one space or, if it has typographic spaces, into those."""
    if text.isprintable():
        return plain_spaced(text)
    parts = TYPOGRAPHIC_SPACE.split(text.strip())
    parts[::2] = map(plain_spaced, parts[::2])
    return "".join(parts)


def plain_spaced(text: str) -> str:
    """Turn each run of any white space into one plain space."""
    return " ".join(text.split())


def composed(text: str) -> str:
    """Text from macOS or a PDF may store an accent apart from its letter. It looks the same, and matches nothing."""
    return unicodedata.normalize("NFC", text)


def comparable(text: str) -> str:
    """The same for all ways to store its accents and spaces."""
    return composed(plain_spaced(text))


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


def pairs_in(paths: Iterable[Path]) -> list[Pair]:
    return [pair for path in paths for pair in read_pairs(path)]


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    write_lines(path, map(format_pair, pairs))
