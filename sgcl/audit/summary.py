"""The audit's findings as a table for the terminal."""

from collections import Counter
from pathlib import Path

from tabulate import tabulate

from sgcl.runtime.tables import read_table


def summary(shares: Path) -> str:
    """Reads `shares.tsv`, and the `slips.tsv` beside it."""
    found, rows = read_table(shares), []
    slips = Counter(row["corpus"] for row in read_table(shares.with_name("slips.tsv")))
    for whole in (row for row in found if row["kind"] == "all"):
        name = whole["corpus"]
        kinds = (row for row in found if row["corpus"] == name and row is not whole and int(row["dropped"]))
        reasons = [f"{row['kind']} {int(row['dropped']):,}" for row in kinds]
        reasons += [f"slipped stretches: {slips[name]:,}"] * bool(slips[name])
        counts = f"{int(whole['pairs']):,}", f"{float(whole['estimated_share']):.1%}", f"{int(whole['dropped']):,}"
        rows.append([name, *counts, "\n".join(reasons)])
    headings = ["corpus", "pairs", "estimated noise", "dropped", "reasons"]
    return tabulate(rows, headings, disable_numparse=True, colalign=["left", "right", "right", "right", "left"])
