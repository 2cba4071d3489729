"""What the driver does before the first job and after the last."""

import sys
from pathlib import Path
from typing import Any

from sgcl.atomic import write_lines
from sgcl.gpus import require_visible_gpus
from sgcl.steps.logs import label, last_words, messages
from sgcl.workflow.closing import NOTICES, closing_words
from sgcl.workflow.driver import take_over
from sgcl.workflow.entry import FROZEN, stopping_on_user_error
from sgcl.workflow.plan import Plan
from sgcl.workflow.provenance import store_provenance
from sgcl.workflow.replacements import outdated_trainings


def on_start(plan: Plan, workflow: Any) -> None:
    pending = list(workflow.dag.needrun_jobs())
    with stopping_on_user_error(cleanup=workflow.persistence.cleanup_locks):
        if not _started_by_sgcl(workflow):
            take_over(plan.folder)
        if workflow.local_exec and any(job.resources.get("gpu") for job in pending if _is_model_job(job)):
            trains = any(job.rule.name.startswith("train_") for job in pending)
            require_visible_gpus(plan.experiment.machine.gpus if trains else 1)
        store_provenance(plan)
    outputs = {str(output) for job in pending for output in job.output}
    for record, notice in outdated_trainings(plan).items():
        if record in outputs:
            print(f"notice: {notice}", file=sys.stderr, flush=True)


def on_success(plan: Plan, workflow: Any) -> None:
    logs = sorted(Path(log) for job in workflow.dag.jobs for log in job.log)
    write_lines(plan.folder / NOTICES, (f"{label(log)}: {text}" for log in logs for text in messages(log, "warning")))
    # `sgcl run` prints this itself, also when nothing had to be done.
    if not _started_by_sgcl(workflow):
        with_summary = any("summary.tsv" in job.output for job in workflow.dag.jobs)
        print(closing_words(plan, with_summary), flush=True)


def on_error(plan: Plan, workflow: Any) -> None:
    for log in sorted(Path(log) for job in workflow.scheduler.failed for log in job.log):
        print(f"\nerror in {label(log)}: {last_words(log)}\n  Log: {plan.folder / log}", file=sys.stderr, flush=True)


def _started_by_sgcl(workflow: Any) -> bool:
    return FROZEN in workflow.config_settings.config


def _is_model_job(job: Any) -> bool:
    return "gpu" in job.rule.resources
