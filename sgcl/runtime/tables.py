"""The tab-separated tables of a results folder, and how their p-values are shown."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sgcl.runtime.atomic import text_output

_FORMULA = re.compile(r"\s*[=+@-]")


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with text_output(path) as file:
        writer = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def as_text(cell: str) -> str:
    """With an apostrophe before it where a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def shown_p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
