"""What a run says at its end: the steps' warnings, and the results."""

import logging

from tabulate import tabulate

from sgcl.plan.plan import Plan
from sgcl.plan.targets import Selection
from sgcl.results import layout
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.tables import read_table, shown_p_value
from sgcl.workflow.slurm.queue import forget_job_name

log = logging.getLogger(__name__)
_HEADINGS = {
    "test_set": "test set",
    "system": "system",
    "seed": "seed",
    "bleu": "BLEU",
    "chrf": "chrF",
    "p_sign": "p (sign)",
    "p_bootstrap": "p (bootstrap)",
}


def close(plan: Plan, targets: list[str]) -> int:
    """After all jobs have succeeded. Returns the exit status."""
    selection = Selection(plan, targets)
    freshness, jobs = selection.freshness, selection.jobs
    notices = [f"{job.label}: {text}" for job in jobs if (record := freshness.record(job)) for text in record.warnings]
    write_lines(plan.folder / layout.NOTICES, notices)
    forget_job_name(plan.folder)
    lines = "\n".join(notices).splitlines()
    paragraphs = ["Notices:\n" + "\n".join(f"  {line}" for line in lines)] if lines else []
    has_summary = any("summary.tsv" in job.outputs.values() for job in jobs) and freshness.is_fresh("summary.tsv")
    if has_summary:
        paragraphs += _scores(plan)
        if len(plan.experiment.seeds) > 1 and freshness.is_fresh("comparison.tsv"):
            paragraphs.append(_over_seeds(read_table(plan.folder / "comparison.tsv")))
    paragraphs.append(f"Results: {plan.folder / 'summary.tsv' if has_summary else plan.folder}")
    if has_summary and freshness.is_fresh(layout.REPORT_PAGE):
        paragraphs[-1] += f"\nReport: {plan.folder / layout.REPORT_PAGE}"
    print("\n" + "\n\n".join(paragraphs), flush=True)
    # A result that is made again may differ from the deleted one, as on another processor.
    if left := [job for job in selection.pending if job.is_recorded]:
        log.warning(f"{len(left)} job(s) are still to run, the first '{left[0].label}'. `sgcl status` says why.")
    return int(bool(left))


def _scores(plan: Plan) -> list[str]:
    rows = read_table(plan.folder / "summary.tsv")
    cells = [[_cell(key, row[key]) for key in _HEADINGS] for row in rows]
    table = tabulate(cells, list(_HEADINGS.values()), disable_numparse=True, colalign=["left"] * 2 + ["right"] * 5)
    notes = ["The p-values compare with the vanilla of the same seed. They do not see the spread over seeds."]
    if plan.experiment.data.synthetic:
        notes.append("The corpus is synthetic: these scores say nothing about real languages.")
    return [table, "\n".join([*notes, *dict.fromkeys(row["signature"].replace(" ", "\n") for row in rows)])]


def _over_seeds(rows: list[dict[str, str]]) -> str:
    headings = ["test set", "system", "seeds", "BLEU", "sd", "difference", "from", "to", "verdict"]
    return tabulate([[cell or None for cell in row.values()] for row in rows], headings, floatfmt=".2f")


def _cell(key: str, value: str) -> str:
    if key.startswith("p_") and value:
        return shown_p_value(float(value))
    return f"{float(value):.2f}" if key in ("bleu", "chrf") else value
