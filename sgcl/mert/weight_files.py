"""Moses' weight formats: one row; three rows of start, minimum and maximum; or `Name= v v`, as in moses.ini."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from sgcl.atomic import write_lines
from sgcl.corpus.reading.files import COMPRESSION_SUFFIXES
from sgcl.errors import UserError, suggestion
from sgcl.mert.fields import labelled_values, numbered_lines

log = logging.getLogger(__name__)


def labelled(labels: Sequence[str], values: Iterable[float]) -> list[str]:
    """`Name= v v` for each group. All digits are kept, so that the weights choose the same candidates again."""
    groups = groupby(zip(labels, values, strict=True), key=lambda pair: pair[0])
    return [" ".join([f"{label}="] * bool(label) + [repr(float(v)) for _, v in pairs]) for label, pairs in groups]


def weight_lines(labels: Sequence[str], weights: Iterable[float]) -> list[str]:
    return ["[weight]", *labelled(labels, weights)] if all(labels) else labelled([""] * len(labels), weights)


def check_writable(path: Path) -> None:
    # Renaming onto a pipe or a device would replace it.
    if path.exists() and not path.is_file():
        raise UserError(f"{path}: the weights go to a plain file, not to a folder, pipe or device")
    if path.suffix.lower() in COMPRESSION_SUFFIXES:
        raise UserError(f"{path}: the weights are not compressed. Leave out {path.suffix}.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"{path}: {folder} is not a folder that you may write to")


def write_weights(path: str | Path, labels: Sequence[str], weights: Iterable[float]) -> None:
    check_writable(Path(path))
    values = list(weights)
    if len(values) != len(labels) or not np.isfinite(values).all():
        raise UserError(f"expected {len(labels)} finite weights, but got {values}")
    # Resolved, so that a link is followed and not replaced.
    write_lines(Path(path).resolve(), weight_lines(labels, values))


def is_configuration(path: Path) -> bool:
    """Whether the file has sections beside its weights, as a whole moses.ini does."""
    lines = (_uncommented(line).lower() for _, line in numbered_lines(path))
    return any(line.startswith("[") and line != "[weight]" for line in lines)


def _uncommented(line: str) -> str:
    return line.partition("#")[0].strip()


def read_weights(path: str | Path, labels: Sequence[str], optional: int = 0) -> np.ndarray:
    """A weight for each of `labels`. The last `optional` ones are 0 if the file lacks them."""
    rows, section, sections = [], "[weight]", set()
    lines = [(number, _uncommented(line)) for number, line in numbered_lines(Path(path))]
    for number, line in lines:
        if line.startswith("["):
            sections.add(section := line.lower())
        elif line and section == "[weight]":
            place = f"{path}, line {number}"
            rows.append((place, *labelled_values(line, place)))
    if not rows:
        raise UserError(f"{path}: holds no weights, as a row of numbers or under [weight]")
    required = len(labels) - optional
    is_named = any(any(names) for _, names, _ in rows)
    if is_named and all(labels):
        return _by_name(path, rows, labels, required, is_whole=len(sections) > 1)
    # Minimum and maximum only tell Moses where to draw its random starts.
    has_ranges = not is_named and len(rows) == 3 and all(required <= len(values) for _, _, values in rows)
    weights = [value for _, _, values in rows[: 1 if has_ranges else None] for value in values]
    if len(weights) not in (required, len(labels)):
        raise UserError(f"{rows[0][0]}: {len(weights)} weights, but the lists have {len(labels)} features")
    return np.pad(weights, (0, len(labels) - len(weights)))


def _by_name(path: str | Path, rows: list[tuple], labels: Sequence[str], required: int, is_whole: bool) -> np.ndarray:
    wanted = [label.lower() for label in labels]
    given = defaultdict(list)
    for place, names, values in rows:
        for name, value in zip(names, values, strict=True):
            if name.lower() in wanted:
                given[name.lower()].append(value)
            elif is_whole:
                # A whole moses.ini also has weights that are not tuned, and so not in the lists.
                log.info(f"{place}: the lists have no feature '{name}', so its weight is left out")
            else:
                raise UserError(
                    f"{place}: the lists have no feature '{name}'.{suggestion(name, dict.fromkeys(labels))}"
                )
    for column, label in enumerate(wanted):
        found, needed = len(given[label]), wanted.count(label)
        if found != needed and (found or column < required):
            raise UserError(f"{path}: {found} weight(s) for '{labels[column]}', but the lists have {needed}")
    return np.array([given[label].pop(0) if given[label] else 0.0 for label in wanted])
