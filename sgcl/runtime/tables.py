"""The tab-separated tables that people open, and how their p-values are shown."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sgcl.runtime.atomic import text_output

# A spreadsheet skips spaces and an opening quote. A plain number is no formula.
_FORMULA = re.compile(r'(?![+-]?\d*\.?\d+(e[+-]?\d+)?$)[\s"]*[=+@＝＋＠－-]')


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [{key: _as_given(cell) for key, cell in row.items()} for row in rows]


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Every text passes through `as_text`, which `read_table` undoes."""
    with text_output(path) as file:
        writer = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            {key: as_text(one) if isinstance(one, str) else one for key, one in row.items()} for row in rows
        )


def as_text(cell: str) -> str:
    """With an apostrophe before it where a spreadsheet would run it as a formula. Files for toolkits stay exact."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _as_given(cell: str) -> str:
    # A row that was cut short has None in its last cells.
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def shown_p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
