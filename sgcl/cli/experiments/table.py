"""`sgcl table`: one table over several results folders."""

from argparse import Namespace
from pathlib import Path

from tabulate import tabulate

from sgcl.errors import UserError
from sgcl.plan.plan import latest_plan
from sgcl.report.across_folders import table_of
from sgcl.report.parts import Table
from sgcl.report.table_files import latex_lines, tsv_text
from sgcl.results.layout import PROVENANCE


def main(arguments: Namespace) -> int:
    table = table_of([latest_plan(folder) for folder in _results_folders(arguments.folders)])
    shown = {"text": _as_text, "tsv": tsv_text, "latex": lambda table: "\n".join(latex_lines(table))}
    print(shown[arguments.format](table).rstrip("\n"))
    return 0


def _results_folders(given: list[Path]) -> list[Path]:
    """A folder such as `results/` stands for the experiments in it."""
    folders = []
    for folder in given:
        if not (found := [*folder.glob(PROVENANCE)] or sorted(folder.glob(f"*/{PROVENANCE}"))):
            raise UserError(f"{folder} is no results folder, and holds none. Name folders such as results/demo.")
        folders += [path.parent.resolve() for path in found]
    return list(dict.fromkeys(folders))


def _as_text(table: Table) -> str:
    """The settings get a table of their own, since there may be dozens."""
    first, *others = table.columns
    start = next(place for place, column in enumerate(others) if column.key == "test_set")
    folders = {row[first.key]: row for row in table.rows}
    settings = [[column.heading, *(column.text(row) for row in folders.values())] for column in others[:start]]
    columns = [first, *others[start:]]
    scores = tabulate(
        [[column.text(row) for column in columns] for row in table.rows],
        [column.heading for column in columns],
        disable_numparse=True,
        colalign=["right" if column.format else "left" for column in columns],
    )
    differences = [tabulate(settings, ["Setting", *folders], disable_numparse=True)] if settings else []
    return "\n\n".join([scores, *differences, table.note])
