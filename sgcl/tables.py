"""The tab-separated tables of a results folder."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sgcl.atomic import text_output


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with text_output(path) as file:
        writer = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
