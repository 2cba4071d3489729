"""What the driver does on a SLURM cluster, around Snakemake's executor plugin."""

import sys
from collections.abc import AsyncIterator, Callable
from typing import Any

from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.workflow.slurm.checks import (
    Nodes,
    account_finding,
    checkpoint_finding,
    cluster_nodes,
    minutes_allowed,
    site_findings,
)
from sgcl.workflow.slurm.commands import ask, keeps_accounts, restore_pointers
from sgcl.workflow.slurm.queue import remember_job_name
from sgcl.workflow.slurm.resubmission import Resubmission
from sgcl.workflow.slurm.site import limit_time, site_of


def uses_slurm(workflow: Any) -> bool:
    return workflow.executor_plugin.name == "slurm"


def prepare_submission(plan: Plan, workflow: Any, jobs: list[Any], before_resubmitting: Callable[[Any], None]) -> None:
    """`jobs` are all that this run will submit."""
    restore_pointers()
    nodes = cluster_nodes()
    _refuse_what_cannot_run(plan, workflow, jobs, nodes)
    for rule, job in {job.rule: job for job in jobs}.items():
        limit_time(rule, minutes_allowed(site_of(workflow), job.resources.get("slurm_partition"), nodes))
    if not keeps_accounts():
        # The plugin would ask `sacct` for ever.
        workflow.executor_settings.status_command = "squeue"
    executor = workflow.scheduler.get_executor(jobs[0])
    remember_job_name(plan.folder, executor.run_uuid)
    resubmission = Resubmission(jobs)
    handle_job_error = executor.handle_job_error

    def handle_and_decide(job: Any) -> None:
        handle_job_error(job)
        if not job.is_group() and resubmission.decide(job):
            before_resubmitting(job)

    executor.handle_job_error = handle_and_decide
    _notice_all_endings(executor, resubmission)


def _refuse_what_cannot_run(plan: Plan, workflow: Any, jobs: list[Any], nodes: list[Nodes]) -> None:
    """Or else a wrong GPU partition would show only after hours of text steps."""
    site, settings, options = site_of(workflow), workflow.resource_settings, workflow.executor_settings
    findings = site_findings(site, plan.experiment, nodes, settings.max_threads or settings.cores)
    rerouted = {"qos", "cluster", "clusters", "slurm_cluster", "slurm_extra"} & {*settings._parsed_default_resources}
    if (
        rerouted
        or settings.overwrite_resources
        or settings.overwrite_threads
        or options.qos
        or options.partition_config
    ):
        # Then jobs may ask for other things than were checked.
        findings = [finding._replace(level="warning") for finding in findings if finding.level != "ok"]
    findings.append(account_finding(site))
    if any(job.rule.name.startswith("train_") for job in jobs):
        findings.append(checkpoint_finding(site, plan.experiment, nodes))
    for finding in findings:
        if finding.level == "warning":
            print(f"warning: {finding.subject}: {finding.text}", file=sys.stderr, flush=True)
    if problems := [f"\n  {finding.subject}: {finding.text}" for finding in findings if finding.level == "problem"]:
        raise UserError("this cluster cannot run the jobs:" + "".join(problems))


def _notice_all_endings(executor: Any, resubmission: Resubmission) -> None:
    """The plugin waits for ever for a preempted job that is not requeued, and for sacct's "CANCELLED by USER"."""
    check_active_jobs = executor.check_active_jobs

    async def check_also_for_these(submitted: list[Any]) -> AsyncIterator[Any]:
        active = [info async for info in check_active_jobs(submitted)]
        ended = _cancelled_or_preempted(executor.run_uuid) if active else {}
        for info in active:
            if not (state := ended.get(info.external_jobid)):
                yield info
                continue
            if state == "PREEMPTED":
                resubmission.preempted.add(info.job)
            executor.report_job_error(info, msg=f"SLURM job {info.external_jobid} was {state.lower()}. ")

    executor.check_active_jobs = check_also_for_these


def _cancelled_or_preempted(name: str) -> dict[str, str]:
    try:
        rows = ask("squeue", "--all", "--noheader", f"--name={name}", "--states=all", "--format=%i|%T")
    except UserError:
        # A controller that is away for a while must not end a run of weeks.
        return {}
    states = (row.partition("|") for row in rows)
    return {number: state for number, _, state in states if state in ("CANCELLED", "PREEMPTED")}
