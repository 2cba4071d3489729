"""What a run says at its end: the steps' warnings, and the results."""

from pathlib import Path

from tabulate import tabulate

from sgcl.plan.plan import Plan
from sgcl.runtime.tables import read_table, shown_p_value

NOTICES = "notices.txt"
_HEADINGS = {
    "test_set": "test set",
    "system": "system",
    "seed": "seed",
    "bleu": "BLEU",
    "chrf": "chrF",
    "p_sign": "p (sign)",
    "p_bootstrap": "p (bootstrap)",
}


def closing_words(plan: Plan, with_summary: bool) -> str:
    paragraphs = []
    notices = plan.folder / NOTICES
    if notices.exists() and (text := notices.read_text(encoding="utf-8").strip()):
        paragraphs.append("Notices:\n" + "\n".join(f"  {line}" for line in text.splitlines()))
    summary = plan.folder / "summary.tsv"
    if with_summary and summary.exists():
        rows = read_table(summary)
        cells = [[_cell(key, row[key]) for key in _HEADINGS] for row in rows]
        alignment = ["left"] * 2 + ["right"] * 5
        paragraphs.append(tabulate(cells, list(_HEADINGS.values()), disable_numparse=True, colalign=alignment))
        notes = ["The p-values compare with the vanilla of the same seed. They do not see the spread over seeds."]
        if plan.experiment.data.synthetic:
            notes.append("The corpus is synthetic: these scores say nothing about real languages.")
        paragraphs.append("\n".join([*notes, *dict.fromkeys(row["signature"].replace(" ", "\n") for row in rows)]))
        comparison = plan.folder / "comparison.tsv"
        if len(plan.experiment.seeds) > 1 and comparison.exists() and _mtime(comparison) >= _mtime(summary):
            paragraphs.append(_over_seeds(read_table(comparison)))
    paragraphs.append(f"Results: {summary if with_summary else plan.folder}")
    if (plan.folder / "report" / ".whole").exists() and with_summary:
        paragraphs[-1] += f"\nReport: {plan.folder / 'report.html'}"
    return "\n" + "\n\n".join(paragraphs)


def _mtime(path: Path) -> float:
    return path.stat().st_mtime


def _over_seeds(rows: list[dict[str, str]]) -> str:
    headings = ["test set", "system", "seeds", "BLEU", "sd", "difference", "from", "to", "verdict"]
    return tabulate([[cell or None for cell in row.values()] for row in rows], headings, floatfmt=".2f")


def _cell(key: str, value: str) -> str:
    if key.startswith("p_") and value:
        return shown_p_value(float(value))
    return f"{float(value):.2f}" if key in ("bleu", "chrf") else value
