"""Numbers, and Moses' `Name= v v Other= v`, as they stand in lists, weights and columns."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sgcl.corpus.pairs import single_spaced
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.corpus.reading.locating import locate_file
from sgcl.errors import UserError

# One number with a decimal comma, or two whole numbers.
_AMBIGUOUS = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")
_LABEL = re.compile(r"[^\s=]*=|\S+:(?= |$)")


def numbered_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """The lines that are not empty, single-spaced."""
    return ((number, single_spaced(line)) for number, line in raw_numbered_lines(path, encoding))


def raw_numbered_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, with their white space as it is."""
    with ExitStack() as open_archives:
        lines = enumerate(decoded_lines(locate_file(path, open_archives), encoding), 1)
        yield from ((number, line) for number, line in lines if line and not line.isspace())


def is_label(word: str) -> bool:
    """Older Moses ends a label with a colon."""
    return word[-1] in "=:"


def finite(word: str, place: str) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    hint = ". Write decimals with a point, and put a space after a comma between numbers"
    raise UserError(f"{place}: '{word[:40]}' is not a finite number{hint if _AMBIGUOUS.fullmatch(word) else ''}")


def labelled_values(field: str, place: str) -> tuple[list[str], list[float]]:
    """Each value with its label, which is empty if none came before it."""
    labels, values, label = [], [], ""
    for word in field.replace("=", "= ").split():
        if is_label(word):
            label = word[:-1]
        else:
            labels.append(label)
            values.append(finite(word, place))
    return labels, values


def values_of_all(fields: Sequence[str]) -> np.ndarray:
    """A row of values for each field. Raises ValueError unless they are finite, and labelled as in the first."""
    first = fields[0].replace("=", "= ").split()
    # With room for one more character, so that a longer label is not cut to fit.
    kinds = np.dtype([("", f"U{len(word) + 1}" if is_label(word) else "f8") for word in first])
    table = np.loadtxt([field.replace("=", "= ") for field in fields], kinds, comments=None, ndmin=1)
    columns = [(word, table[f"f{place}"]) for place, word in enumerate(first)]
    values = np.column_stack([column for word, column in columns if not is_label(word)])
    is_alike = len(table) == len(fields) and all((column == word).all() for word, column in columns if is_label(word))
    if not (is_alike and np.isfinite(values).all()):
        raise ValueError
    return values


def commas_part_numbers(line: str) -> bool:
    """Whether the line has commas that cannot be decimal ones. Between semicolons they always are."""
    words = _LABEL.sub(" ", line).replace('"', "").split()
    return ";" not in line and any("," in word and not _AMBIGUOUS.fullmatch(word) for word in words)


def spaced(line: str, by_commas: bool) -> str:
    """A row as spreadsheets save it, with only spaces between its numbers."""
    line = line.replace('"', "")
    if ";" in line:
        line = line.replace(",", ".").replace(";", ",")
    elif not by_commas:
        return line
    # Left out, an empty cell would move the later ones to other columns.
    return " ".join(cell.strip() or "(empty)" for cell in cells.split(",")) if (cells := line.strip(", ")) else ""


def read_columns(paths: list[Path], candidates: int, encoding: str = "utf-8", width: int = 0) -> list[list[float]]:
    """Files that together have a row of numbers for each candidate. `width` is by default that of the first row."""
    rows: list[list[float]] = []
    header = ""
    for path in paths:
        earlier, lines = len(rows), list(numbered_lines(path, encoding))
        by_commas = any("," in line and commas_part_numbers(line) and not _is_header(line) for _, line in lines)
        for number, line in lines:
            place = f"{path}, line {number}"
            if not (cells := spaced(line, by_commas).strip()):
                continue
            # If a row of data is mistaken for a header, the count below notices it.
            if len(rows) == earlier and _is_header(cells):
                header = f". {place} was taken for a header: '{line[:40]}'"
                continue
            rows.append(labelled_values(cells, place)[1])
            width = width or len(rows[0])
            if len(rows[-1]) != width:
                raise UserError(f"{place}: expected {width} number(s), but found {len(rows[-1])}")
    if len(rows) != candidates:
        names = ", ".join(map(str, paths))
        raise UserError(f"{names}: {len(rows):,} rows, but there are {candidates:,} candidates{header}")
    return rows


def _is_header(line: str) -> bool:
    try:
        return not labelled_values(line, "")[1]
    except UserError:
        return line.lstrip('"')[:1] not in "+-.0123456789"
