"""`scores.tsv` and `subsets.tsv`, which have a row for each training pair."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sgcl.errors import UserError
from sgcl.runtime.atomic import text_output


class Ranked(NamedTuple):
    ease: np.ndarray
    """The scores, turned so that the highest comes first."""
    subsets: np.ndarray


def write_scores(path: Path, lines: np.ndarray, scores: np.ndarray) -> None:
    with text_output(path) as file:
        file.write("line\tscore\n")
        file.writelines(f"{line}\t{score}\n" for line, score in zip(map(int, lines), map(float, scores), strict=True))


def read_ranking(table: Path, lines: np.ndarray | None = None) -> Ranked:
    columns = [("line", np.int64), ("score", np.float64), ("subset", np.int16)]
    rows = np.loadtxt(table, dtype=columns, delimiter="\t", skiprows=1, ndmin=1)
    if lines is not None and not np.array_equal(rows["line"], lines):
        raise UserError(f"{table} does not list the training pairs in their order. Delete it, and it is rebuilt.")
    scores, subsets = rows["score"], rows["subset"]
    falls = scores[subsets == 1].max() > scores[subsets == subsets.max()].min()
    return Ranked(scores.copy() if falls else -scores, subsets.copy())
