"""What each system cost, and each stage's time and memory."""

import re

import pandas as pd

from sgcl.report.parts import SECONDS, Column, Section, Table
from sgcl.report.results import Results
from sgcl.results.layout import Run

_STAGE_COLUMNS = [
    Column("stage", "Stage"),
    Column("jobs", "Jobs", "d"),
    Column("seconds", "Time", SECONDS),
    Column("cpu_seconds", "CPU time", SECONDS),
    Column("peak_mb", "Peak memory (MB)", ",.0f"),
]
_SYSTEM_COLUMNS = [
    Column("system", "System"),
    Column("million_tokens", "Target tokens (M)", ",.2f"),
    Column("training_seconds", "Training", SECONDS),
    Column("guide_seconds", "Guide", SECONDS),
    Column("device_seconds", "Device time", SECONDS),
    Column("steps_to_vanilla", "Steps to the vanilla", ",.0f"),
    Column("reached", "Reached by"),
]


def section(results: Results) -> Section | None:
    tables = [table for table in (_systems(results), _stages(results)) if table.rows]
    return Section("Time and memory", [*tables]) if tables else None


def _systems(results: Results) -> Table:
    by_system = results.table("cost.tsv").groupby("system", sort=False) if results.has("cost.tsv") else []
    rows = [
        {
            "system": system,
            "million_tokens": seeds["target_tokens"].mean() / 1e6,
            **seeds.mean(numeric_only=True),
            "reached": None if system == "mert" else f"{seeds['steps_to_vanilla'].count()} of {len(seeds)}",
        }
        for system, seeds in by_system
    ]
    note = (
        "Means over seeds. Device time includes the guide. The steps are those until the vanilla's final validation "
        "BLEU was reached, for the seeds that reached it."
    )
    return Table("cost", "Each system's cost", _SYSTEM_COLUMNS, rows, note)


def _stage(job: str) -> str:
    stage, *rest = job.split("/")
    return f"train {re.sub('@.*', ' (sweep)', rest[0])}" if stage == "train" else stage


def _stages(results: Results) -> Table:
    # A swept system's first seed is a copy of a trial, whose time is counted already.
    experiment = results.experiment
    copies = {Run(name, experiment.seeds[0]) for name in experiment.systems if experiment.recipes.swept_keys(name)}
    trained = (run for run in results.trained if run not in copies)
    trainings = {f"train/{run.name}": results.outcome(run)["seconds"] for run in trained}
    jobs = [
        {
            "stage": _stage(record.job.name),
            **dict(record.usage),
            "seconds": max(record.usage.seconds, trainings.get(record.job.name, 0)),
        }
        for record in results.records
    ]
    rows = [
        {
            "stage": str(stage).replace("_", " "),
            "jobs": len(own),
            **own[["seconds", "cpu_seconds"]].sum(),
            "peak_mb": own["peak_mb"].max(),
        }
        for stage, own in (pd.DataFrame(jobs).groupby("stage", sort=False) if jobs else [])
    ]
    note = (
        "Times (h:mm:ss) are sums over a stage's jobs, and memory is the main memory of its largest process. CPU time "
        "and memory are those of a job's last attempt. A training's time includes its earlier attempts."
    )
    return Table("stages", "Each stage", _STAGE_COLUMNS, rows, note)
