"""A few pairs out of millions, without reading the others, and their lines as a reader can look them up."""

import mmap
import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sgcl.corpus.origins import Origins
from sgcl.corpus.pairs import Pair, parse_pair
from sgcl.report.parts import Column
from sgcl.report.results import Results
from sgcl.results import layout


class LineNumbers:
    """Those of one set's pairs, each counted within its file. A held-out set has those of the training corpora."""

    def __init__(self, results: Results, set_name: str) -> None:
        data = results.experiment.data
        table = layout.origins(set_name if set_name in data.test else "train")
        self._origins = Origins(results.folder / table if results.has(table) else None)
        files = [part.file for parts in self._origins.parts for part in parts]
        # The folder that all files share is left out.
        self._shared = os.path.commonprefix(files).rfind("/") + 1  # noqa: RUF071 (cut at a slash)
        self._has_several = len(files) > 1
        self.columns = [*[Column("corpus", "File")] * self._has_several, Column("line", "Line", "d")]
        where = "each file" if self._has_several else files[0][self._shared :] if files else layout.corpus(set_name)
        self.note = f"Lines count from 1 in {where}."

    def cells(self, line: int) -> dict[str, str | int]:
        if not self._has_several:
            return {"line": line}
        place = self._origins.place_in_file(line)
        return {"corpus": place.file[self._shared :], "line": place.line}


def draw(values: np.ndarray, count: int) -> np.ndarray:
    """A sample of at most `count` values, in their order. It is the same at each call."""
    chosen = np.random.default_rng(0).choice(len(values), min(count, len(values)), replace=False)
    return values[np.sort(chosen)]


def clipped(text: str, characters: int = 300) -> str:
    """Cut long text, to limit the size of the page."""
    return text if len(text) <= characters else text[:characters] + "…"


def pairs_at(path: Path, lines: Iterable[int]) -> dict[int, Pair]:
    """The pairs of these lines, where the `.pairs` file has them. Its line numbers rise, so bisection finds them."""
    pairs, size = {}, path.stat().st_size
    with path.open("rb") as file:
        for line in lines:
            low, high = 0, size
            while low < high:
                middle = (low + high) // 2
                row = _row_from(file, middle)
                low, high = (middle + 1, high) if row and int(row.partition(b"\t")[0]) < line else (low, middle)
            if (row := _row_from(file, low)).startswith(b"%d\t" % line):
                pairs[line] = parse_pair(row.decode())
    return pairs


def last_line(path: Path) -> int:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.rfind(b"\n", 0, len(content) - 1) + 1
        return int(content[start : content.find(b"\t", start)])


def _row_from(file: BinaryIO, offset: int) -> bytes:
    """The first row that starts at or after the offset."""
    file.seek(max(offset - 1, 0))
    if offset:
        file.readline()
    return file.readline()
