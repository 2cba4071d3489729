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
        dropped = {row["kind"]: int(row["dropped"]) for row in found if row["corpus"] == name}
        duplicates = dropped.pop("duplicate")
        counts = f"{float(whole['estimated_share']):.1%}", f"{dropped.pop('all') - duplicates:,}", f"{duplicates:,}"
        reasons = [f"{kind} {count:,}" for kind, count in dropped.items() if count]
        reasons += [f"slipped stretches: {slips[name]:,}"] * bool(slips[name])
        rows.append([name, f"{int(whole['pairs']):,}", *counts, "\n".join(reasons)])
    headings = ["corpus", "pairs", "estimated noise", "dropped as noise", "duplicates", "reasons"]
    return tabulate(rows, headings, disable_numparse=True, colalign=["left", *["right"] * 4, "left"])
