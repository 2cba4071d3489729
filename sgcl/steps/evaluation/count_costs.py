"""What each system cost, with all that it needed before its training."""

from pathlib import Path

from sgcl.curriculum.schedules.competence import first_step_at
from sgcl.plan.costs import CostSheet, Work
from sgcl.results.layout import VANILLA, Run
from sgcl.results.models import validation_curve
from sgcl.results.records import Records
from sgcl.runtime.atomic import read_json
from sgcl.runtime.tables import write_table

COLUMNS = ["system", "seed", "target_tokens", "training_seconds", "guide_seconds", "device_seconds", "steps_to_vanilla"]


def main(sheet: CostSheet, cache: Path, output: Path) -> None:
    rows, records = [], Records(Path(), cache)
    for cost in sheet.costs:
        own, guide = (round(_seconds(work, sheet, records), 1) for work in (cost.own, cost.guide))
        tokens = sum(read_json(Path(path))["target_tokens"] for path in cost.own.trainings)
        cells = *cost.run, tokens, own, guide, round(own + guide, 1), _steps_to_vanilla(cost.run) if tokens else None
        rows.append(dict(zip(COLUMNS, cells, strict=True)))
    write_table(output, COLUMNS, rows)


def _seconds(work: Work, sheet: CostSheet, records: Records) -> float:
    usages = [record.usage for job in work.jobs for record in records.of(job)[:1]]
    # Scoring may use many more cores than a model job has.
    total = sum(max(sheet.devices_of_job * usage.seconds, usage.cpu_seconds * sheet.on_cpu) for usage in usages)
    for path, percentage in work.trainings.items():
        outcome = read_json(Path(path))
        seconds = outcome.get("device_seconds", outcome["seconds"] * sheet.devices_of_training)
        needed = (
            max(1, round((sheet.budget or outcome["steps"]) * percentage / 100)) if percentage else outcome["steps"]
        )
        total += seconds * min(1, needed / outcome["steps"])
    return total


def _steps_to_vanilla(run: Run) -> int | None:
    if run.system == "mert":
        return None
    own, vanilla = (validation_curve(Path(one.outcome)) for one in (run, Run(VANILLA, run.seed)))
    return first_step_at(own, vanilla[-1][1])
