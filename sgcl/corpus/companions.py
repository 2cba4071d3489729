"""A user's file with a line for each line of the training input: scores, or translations."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from sgcl.corpus.pairs import read_rows
from sgcl.corpus.reading import lines_of
from sgcl.corpus.reading.files import InputFile
from sgcl.errors import UserError


def lines_for_kept_pairs(
    path: Path, encoding: str, corpus: Path, kept: np.ndarray, heading: int = 0
) -> Iterator[tuple[int, str]]:
    """For each of the `kept` lines of `corpus`, the number and text of the file's line, past `heading` lines."""
    read = np.fromiter((row[: row.index("\t")] for row in read_rows(corpus)), np.int64)
    total = filled = 0
    for total, text in enumerate(islice(texts_of(path, encoding), heading, None), 1):
        filled = total if text else filled
    # The file may have a line for each pair, or for each line of a table, counting its header and empty rows.
    # If the file has a title of its own, that stands for the table's header. Empty lines at its end may be surplus.
    header = int(read[0]) - 1 if heading else 0
    numbers_by_count = {len(read): np.searchsorted(read, kept) + 1, int(read[-1]) - header: kept - header}
    fitting = [count for count in numbers_by_count if filled <= count <= total]
    if len(fitting) != 1:
        needed = " or ".join(f"{count:,}" for count in numbers_by_count)
        reason = "which of them it means is unclear, as it ends in empty lines" if fitting else f"it has {total:,}"
        reason += f" below line {heading}, which was taken for a title" * bool(heading)
        raise UserError(f"{path} needs a line for each line of the training input, {needed} in all, but {reason}")
    numbered = enumerate(texts_of(path, encoding), 1)
    for number in map(int, numbers_by_count[fitting[0]] + heading):
        yield next(line for line in numbered if line[0] == number)


def texts_of(path: Path, encoding: str) -> Iterator[str]:
    return lines_of(InputFile.at(path), encoding)
