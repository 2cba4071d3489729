"""Users' own metrics: programs that print a score for each line of `source TAB translation TAB reference`."""

import math
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from sgcl.errors import UserError


def own_scores(
    key: str,
    program: Path | str,
    rows: Iterable[tuple[str, ...]],
    variables: Mapping[str, str] | None = None,
    folder: str | None = ".",
) -> np.ndarray:
    """Give the rows to the program that the setting `key` names, and read one number for each.

    Both streams are temporary files in `folder`, so any amount of text passes, however the program buffers.
    The default is the results folder, since the system's temporary folder may be too small for a corpus.
    """
    place, count = f"{key}: {program}", 0
    with tempfile.TemporaryFile(dir=folder) as given, tempfile.TemporaryFile(dir=folder) as printed:
        for count, row in enumerate(rows, 1):  # noqa: B007
            given.write(("\t".join(row) + "\n").encode())
        given.seek(0)
        try:
            status = subprocess.run([program], stdin=given, stdout=printed, env=variables, check=False).returncode
        except OSError as error:
            raise UserError(
                f"{place} cannot be run ({error.strerror}). Check its `#!` line and its line ends."
            ) from error
        if status:
            raise UserError(f"{place} ended with status {status}. Its messages are in this step's log.")
        printed.seek(0)
        scores = np.fromiter((_score(line, place, n) for n, line in enumerate(printed, 1) if line.strip()), float)
    if len(scores) != count:
        raise UserError(f"{place} printed {len(scores):,} scores for {count:,} lines")
    return scores


def _score(line: bytes, place: str, number: int) -> float:
    text = line.decode("utf-8-sig", errors="replace").strip()
    try:
        if math.isfinite(score := float(text)):
            return score
    except ValueError:
        pass
    raise UserError(f"{place}, line {number} of its output: {text[:60]!r} is not a finite number with a decimal point")
