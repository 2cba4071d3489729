"""Weights as one row; as three rows of start, minimum and maximum; as Moses' `Name= v v`; or as cdec's `Name v`."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from sgcl.config.file_names import COMPRESSION_SUFFIXES
from sgcl.errors import UserError, suggestion
from sgcl.mert.kbest.fields import commas_part_numbers, is_label, labelled_values, numbered_lines, spaced
from sgcl.runtime.atomic import write_lines

log = logging.getLogger(__name__)
_BARE_NAME = re.compile(r"^[^\W\d][^\s=]*(?<!:)(?=[\s,;]+[-+.\d][^\s=]*$)")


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


def in_form_of(lines: Sequence[str], labels: Sequence[str], weights: Iterable[float]) -> list[str]:
    """The lines of a file that `read_weights` accepts, with `weights` in the places that it reads them from."""
    rows = {n: re.findall(r"[^\s=]*=|[^\s=]+", line) for n, line in _lines_with_weights(enumerate(lines))}
    by_name = all(labels) and any(is_label(word) for words in rows.values() for word in words)
    waiting = defaultdict(list)
    for label, weight in zip(labels, weights, strict=True):
        waiting[label.lower() if by_name else ""].append(repr(float(weight)))
    for words in rows.values():
        name = ""
        for position, word in enumerate(words):
            if is_label(word):
                name = word[:-1].lower() if by_name else ""
            elif waiting[name]:
                words[position] = waiting[name].pop(0)
    return [_joined_as(line, rows[n]) if n in rows else line for n, line in enumerate(lines)]


def _joined_as(line: str, words: list[str]) -> str:
    separator = next((mark for mark in ";," if mark in _uncommented(line)), " ")
    joined = "".join(word + (" " if is_label(word) else separator) for word in words)[:-1]
    return joined.replace("= ", separator) if _BARE_NAME.match(_uncommented(line)) else joined


def is_configuration(lines: Iterable[str]) -> bool:
    """Whether there are sections beside the weights, as in a whole moses.ini."""
    return any(line.startswith("[") and line.lower() != "[weight]" for line in map(_uncommented, lines))


def _lines_with_weights(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    section = "[weight]"
    for number, line in lines:
        if (content := _uncommented(line)).startswith("["):
            section = content.lower()
        # `moses -show-weights` names the features that have no weight to tune, too.
        elif content and section == "[weight]" and not content.endswith(" UNTUNEABLE"):
            yield number, _BARE_NAME.sub(r"\g<0>=", spaced(content, commas_part_numbers(content)))


def _uncommented(line: str) -> str:
    return line.partition("#")[0].strip()


def weighted_labels(path: Path) -> list[str]:
    """The label of each weight that has one."""
    lines = _lines_with_weights(numbered_lines(path))
    return [label for number, line in lines for label in labelled_values(line, f"{path}, line {number}")[0] if label]


def read_weights(path: str | Path, labels: Sequence[str], optional: int = 0) -> np.ndarray:
    """A weight for each of `labels`. The last `optional` ones are 0 if the file lacks them."""
    lines, rows = list(numbered_lines(Path(path))), []
    for number, line in _lines_with_weights(lines):
        place = f"{path}, line {number}"
        rows.append((place, *labelled_values(line, place)))
    if not rows:
        raise UserError(f"{path}: holds no weights, as a row of numbers or under [weight]")
    required = len(labels) - optional
    is_named = any(any(names) for _, names, _ in rows)
    if is_named and all(labels):
        return _by_name(path, rows, labels, required, is_whole=is_configuration(line for _, line in lines))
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
