"""Moses' weight formats: one row; three rows of start, minimum and maximum; or `Name= v v`, as in moses.ini."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from sgcl.atomic import write_lines
from sgcl.errors import UserError, suggestion
from sgcl.mert.fields import labelled_values, numbered_lines

log = logging.getLogger(__name__)


def labelled(labels: Sequence[str], values: Iterable[float]) -> list[str]:
    """`Name= v v` for each group. All digits are kept, so that the weights choose the same candidates again."""
    groups = groupby(zip(labels, values, strict=True), key=lambda pair: pair[0])
    return [" ".join([f"{label}="] * bool(label) + [repr(float(v)) for _, v in pairs]) for label, pairs in groups]


def weight_lines(labels: Sequence[str], weights: Iterable[float]) -> list[str]:
    return ["[weight]", *labelled(labels, weights)] if all(labels) else labelled([""] * len(labels), weights)


def write_weights(path: str | Path, labels: Sequence[str], weights: Iterable[float]) -> None:
    write_lines(Path(path), weight_lines(labels, weights))


def read_weights(path: str | Path, labels: Sequence[str], optional: int = 0) -> np.ndarray:
    """A weight for each of `labels`. The last `optional` ones are 0 if the file lacks them."""
    rows, section, sections = [], "[weight]", set()
    lines = [(number, line.partition("#")[0].strip()) for number, line in numbered_lines(Path(path))]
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
        return _by_name(path, rows, labels, required, is_configuration=len(sections) > 1)
    # Minimum and maximum only tell Moses where to draw its random starts.
    has_ranges = not is_named and len(rows) == 3 and all(required <= len(values) for _, _, values in rows)
    weights = [value for _, _, values in rows[: 1 if has_ranges else None] for value in values]
    if len(weights) not in (required, len(labels)):
        raise UserError(f"{rows[0][0]}: {len(weights)} weights, but the lists have {len(labels)} features")
    return np.pad(weights, (0, len(labels) - len(weights)))


def _by_name(
    path: str | Path, rows: list[tuple], labels: Sequence[str], required: int, is_configuration: bool
) -> np.ndarray:
    wanted = [label.lower() for label in labels]
    given = defaultdict(list)
    for place, names, values in rows:
        for name, value in zip(names, values, strict=True):
            if name.lower() in wanted:
                given[name.lower()].append(value)
            elif is_configuration:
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
