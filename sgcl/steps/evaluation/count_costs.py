"""What each system cost, with all that it needed before its training."""

import json
from pathlib import Path

from pydantic import BaseModel

from sgcl.curriculum.schedules.competence import first_step_at
from sgcl.results.training_folder import validation_curve
from sgcl.runtime.tables import read_table, write_table

COLUMNS = ["system", "seed", "target_tokens", "training_seconds", "guide_seconds", "device_seconds", "steps_to_vanilla"]


class Work(BaseModel):
    trainings: dict[Path, int | None] = {}
    """Each `training.json`, with the steps that were needed of it if not all."""
    jobs: set[Path] = set()
    """Snakemake's timings of jobs that ran on the device."""


class Bill(BaseModel):
    system: str
    seed: int
    own: Work
    guide: Work


class Bills(BaseModel):
    bills: list[Bill]
    devices_of_training: int
    devices_of_job: int
    on_cpu: bool


def main(bills: Bills, output: Path) -> None:
    rows = []
    for bill in bills.bills:
        records = [json.loads(path.read_text()) for path in bill.own.trainings]
        own, guide = (round(_seconds(work, bills), 1) for work in (bill.own, bill.guide))
        tokens = sum(record["target_tokens"] for record in records)
        cells = bill.system, bill.seed, tokens, own, guide, round(own + guide, 1), _steps_to_vanilla(bill)
        rows.append(dict(zip(COLUMNS, cells, strict=True)))
    write_table(output, COLUMNS, rows)


def _seconds(work: Work, bills: Bills) -> float:
    # A deleted timing counts as nothing: remaking it would repeat the job.
    total = sum(_job_seconds(read_table(job)[0], bills) for job in work.jobs if job.exists())
    for path, steps in work.trainings.items():
        record = json.loads(path.read_text())
        seconds = record.get("device_seconds", record["seconds"] * bills.devices_of_training)
        total += seconds * min(1, (steps or record["steps"]) / record["steps"])
    return total


def _job_seconds(timing: dict[str, str], bills: Bills) -> float:
    """Scoring may use many more cores than a model job. Snakemake only samples CPU time, and misses a short job's."""
    sampled = float(timing["cpu_time"]) if bills.on_cpu and timing["cpu_time"][:1].isdigit() else 0
    return max(bills.devices_of_job * float(timing["s"]), sampled)


def _steps_to_vanilla(bill: Bill) -> int | None:
    if bill.system == "mert":
        return None
    own, vanilla = (Path(f"models/{system}/seed-{bill.seed}/training.json") for system in (bill.system, "vanilla"))
    return first_step_at(validation_curve(own), validation_curve(vanilla)[-1][1])
