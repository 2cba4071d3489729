"""What the driver does before the first job and after the last."""

import logging
import sys
from pathlib import Path
from typing import Any

from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.plan.provenance import store_provenance
from sgcl.plan.replacements import replacement_notices
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.gpus import require_visible_gpus
from sgcl.runtime.logs import label, last_words, messages
from sgcl.runtime.model_environment import interpreter_for
from sgcl.workflow.closing import NOTICES, closing_words
from sgcl.workflow.driver import take_over
from sgcl.workflow.entry import FROZEN, frozen_argument, stopping_on_user_error
from sgcl.workflow.machine_checks import examine_interpreter, gpu_finding
from sgcl.workflow.slurm.driver import prepare_submission, uses_slurm
from sgcl.workflow.slurm.queue import forget_job_name

ENVIRONMENT = "fetched/environment.txt"
_SNAKEMAKES_JOBS_A_SECOND = 100


def on_start(plan: Plan, workflow: Any) -> None:
    _let_scheduler_rest(workflow.scheduler)
    pending = list(workflow.dag.needrun_jobs())
    with stopping_on_user_error(cleanup=workflow.persistence.cleanup_locks):
        if not _started_by_sgcl(workflow):
            take_over(plan.folder)
        notices = replacement_notices(plan, {str(output) for job in pending for output in job.output})
        if workflow.local_exec and any(job.resources.get("gpu") for job in pending if _is_model_job(job)):
            trains = any(job.rule.name.startswith("train_") for job in pending)
            _require_usable_gpus(plan, plan.experiment.machine.gpus if trains else 1)
        if uses_slurm(workflow) and (submitted := [job for job in pending if not job.is_local]):
            prepare_submission(plan, workflow, submitted, lambda job: _rebuild_environment(plan, job))
        if not workflow.local_exec and any(map(_is_model_job, pending)):
            _hand_jobs_their_interpreter(plan, workflow)
        store_provenance(plan)
    for notice in notices:
        print(f"notice: {notice}", file=sys.stderr, flush=True)


def on_success(plan: Plan, workflow: Any) -> None:
    logs = sorted(Path(log) for job in workflow.dag.jobs for log in job.log)
    write_lines(plan.folder / NOTICES, (f"{label(log)}: {text}" for log in logs for text in messages(log, "warning")))
    forget_job_name(plan.folder)
    # `sgcl run` prints this itself, also when nothing had to be done.
    if not _started_by_sgcl(workflow):
        with_summary = any("summary.tsv" in job.output for job in workflow.dag.jobs)
        print(closing_words(plan, with_summary), flush=True)


def on_error(plan: Plan, workflow: Any) -> None:
    for log in sorted(Path(log) for job in workflow.scheduler.failed for log in job.log):
        print(f"\nerror in {label(log)}: {last_words(log)}\n  Log: {plan.folder / log}", file=sys.stderr, flush=True)


def _let_scheduler_rest(scheduler: Any) -> None:
    """Under a limit on the rate of jobs, each finished job adds a wake-up to every second in which others wait.

    That takes a growing share of a core from the trainings. A limit below the default is the user's, and stays.
    """
    limit = scheduler.job_rate_limiter
    if limit and limit.max_jobs >= _SNAKEMAKES_JOBS_A_SECOND * limit.timespan:
        scheduler.job_rate_limiter = None


def _started_by_sgcl(workflow: Any) -> bool:
    return FROZEN in workflow.config_settings.config


def _is_model_job(job: Any) -> bool:
    return ENVIRONMENT in job.input and job.rule.name != "fetch"


def _require_usable_gpus(plan: Plan, count: int) -> None:
    """Or else an old driver would show only after hours of text steps."""
    require_visible_gpus(count)
    _interpreter(plan)
    if (finding := gpu_finding(count, examine_interpreter(plan.experiment.machine))).level == "problem":
        raise UserError(finding.text)


def _hand_jobs_their_interpreter(plan: Plan, workflow: Any) -> None:
    """Builds the environment here if the cache lacks it. A job that is given its path never tries to."""
    pinned = plan.experiment.machine.model_copy(update={"interpreter": str(_interpreter(plan))})
    experiment = plan.experiment.model_copy(update={"machine": pinned})
    workflow.config_settings.config_args = [frozen_argument(plan.model_copy(update={"experiment": experiment}))]


def _rebuild_environment(plan: Plan, failed_job: Any) -> None:
    """The cache may be purged during a run of weeks."""
    if _is_model_job(failed_job):
        try:
            _interpreter(plan)
        except (UserError, OSError) as error:
            print(f"warning: {error}", file=sys.stderr, flush=True)


def _interpreter(plan: Plan) -> Path:
    # Building takes a while, which the user should hear of.
    logger = logging.getLogger("sgcl.runtime.model_environment")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    return interpreter_for(plan.experiment.machine)
