"""What a run says at its end: the steps' warnings, and the results."""

import logging

from tabulate import tabulate

from sgcl.audit.summary import summary
from sgcl.config.evaluation import METRIC_NAMES
from sgcl.metrics.set_notes import notes_on_sets
from sgcl.plan.plan import Plan
from sgcl.plan.targets import Selection
from sgcl.results import layout
from sgcl.results.auto_choices import AUTO_CHOICE, chosen_text, read_auto_choice, verdict
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.tables import read_table, shown_p_value
from sgcl.workflow.slurm.queue import forget_empty_queue
from sgcl.workflow.terminal.wording import hanging, shown_path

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
_OVER_SEEDS = {
    "test_set": "test set",
    "system": "system",
    "bleu_mean": "BLEU",
    "bleu_sd": "sd",
    "difference": "gain",
    "difference_low": "from",
    "difference_high": "to",
    "verdict": "verdict",
}


def close(selection: Selection) -> int:
    """After all jobs have succeeded. Returns the exit status."""
    plan, targets = selection.plan, selection.targets
    freshness, jobs = selection.freshness, selection.jobs
    notices = [f"{job.label}: {text}" for job in jobs if (record := freshness.record(job)) for text in record.warnings]
    write_lines(plan.folder / layout.NOTICES, notices)
    forget_empty_queue(plan.folder)
    lines, folder = "\n".join(notices).splitlines(), shown_path(plan.folder)
    paragraphs = ["Notices:\n" + "\n".join(hanging("  ", line) for line in lines)] if lines else []
    if "audit" in targets and all(map(freshness.is_fresh, selection.paths_of("audit"))):
        paragraphs += [summary(plan.folder / layout.AUDIT_SHARES), f"Examples: {folder / layout.AUDIT_PAGE}"]
    if any(job.model for job in jobs) and (model := plan.auto_model(freshness.is_fresh)):
        choice = chosen_text(read_auto_choice(model / AUTO_CHOICE)).splitlines()
        paragraphs += [
            "\n".join([choice[0], *(hanging("  ", line) for line in choice[1:])]),
            hanging("", verdict(model)),
        ]
    has_summary = any("summary.tsv" in job.output_paths for job in jobs) and freshness.is_fresh("summary.tsv")
    if has_summary:
        paragraphs += _scores(plan)
        if plan.experiment.sweep and freshness.is_fresh(layout.SWEEP):
            paragraphs.append(_chosen_points(plan))
        if len(plan.experiment.seeds) > 1 and freshness.is_fresh("comparison.tsv"):
            paragraphs.append(_over_seeds(read_table(plan.folder / "comparison.tsv")))
    paragraphs.append(f"Results: {folder / 'summary.tsv' if has_summary else folder}")
    if has_summary and freshness.is_fresh(layout.REPORT_PAGE):
        paragraphs[-1] += f"\nReport: {folder / layout.REPORT_PAGE}"
    print("\n" + "\n\n".join(paragraphs), flush=True)
    # A result that is made again may differ from the deleted one, as on another processor.
    if left := [job for job in selection.pending if job.is_recorded]:
        log.warning(f"{len(left)} job(s) are still to run, the first '{left[0].label}'. `sgcl status` says why.")
    return int(bool(left))


def _scores(plan: Plan) -> list[str]:
    if not (rows := read_table(plan.folder / "summary.tsv")):
        return ["Every test sentence was trained on, so there are no scores."]
    headings = _HEADINGS | {name: name for name in plan.experiment.evaluation.own_metrics}
    cells = [[_cell(key, row[key]) for key in headings] for row in rows]
    alignment = ["left"] * 2 + ["right"] * (len(headings) - 2)
    table = tabulate(cells, list(headings.values()), disable_numparse=True, colalign=alignment)
    notes = ["The p-values compare with the vanilla of the same seed, and ignore seed noise."]
    notes *= len(plan.experiment.systems) > 1
    notes += notes_on_sets(rows)
    differing = {row["system"]: own for row in rows if (own := row.get("own_settings"))}
    notes += [f"{system} was not trained like the vanilla: {own}." for system, own in differing.items()]
    if plan.experiment.data.synthetic:
        notes.append("The corpus is synthetic: these scores say nothing about real languages.")
    notes = [hanging("", note) for note in notes]
    return [table, "\n".join([*notes, *dict.fromkeys(row["signature"].replace(" ", "\n") for row in rows)])]


def _over_seeds(rows: list[dict[str, str]]) -> str:
    cells = [[row[key] or None for key in _OVER_SEEDS] for row in rows]
    table = tabulate(cells, list(_OVER_SEEDS.values()), floatfmt=".2f", disable_numparse=[0])
    note = "The verdicts are corrected for the number of systems, and the 95% intervals of the gains are not."
    return f"Over the seeds:\n{table}\n\n{hanging('', note)}"


def _chosen_points(plan: Plan) -> str:
    keys, metric = list(plan.experiment.sweep), plan.experiment.evaluation.metric
    rows = {row["system"]: row for row in reversed(read_table(plan.folder / layout.SWEEP)) if row["chosen"] == "1"}
    cells = [[system, *(rows[system][key] for key in [*keys, f"valid_{metric}"])] for system in plan.swept_systems]
    return "The sweep chose:\n" + tabulate(
        cells, ["system", *keys, f"validation {METRIC_NAMES[metric]}"], disable_numparse=True
    )


def _cell(key: str, value: str) -> str:
    if key.startswith("p_") and value:
        return shown_p_value(float(value))
    return f"{float(value):.2f}" if key in ("bleu", "chrf") else value
