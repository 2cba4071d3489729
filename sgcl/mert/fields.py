"""Numbers, and Moses' `Name= v v Other= v`, as they stand in lists, weights and columns."""

import math
from collections.abc import Iterator
from pathlib import Path

from sgcl.corpus.reading import read_lines
from sgcl.errors import UserError


def numbered_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """The lines that are not empty."""
    return ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line)


def is_label(word: str) -> bool:
    """Older Moses ends a label with a colon."""
    return word[-1] in "=:"


def finite(word: str, place: str) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise UserError(f"{place}: '{word[:40]}' is not a finite number")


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


def read_columns(paths: list[Path], candidates: int, encoding: str = "utf-8") -> list[list[float]]:
    """Files that together have a row of numbers for each candidate."""
    rows: list[list[float]] = []
    for path in paths:
        for number, line in numbered_lines(path, encoding):
            rows.append(labelled_values(line, f"{path}, line {number}")[1])
            if len(rows[-1]) != len(rows[0]) or not rows[0]:
                raise UserError(
                    f"{path}, line {number}: {len(rows[-1])} numbers, where the first row has {len(rows[0])}"
                )
    if len(rows) != candidates:
        raise UserError(f"{', '.join(map(str, paths))}: {len(rows):,} rows, but there are {candidates:,} candidates")
    return rows
