"""What the driver does on a SLURM cluster, around Snakemake's executor plugin."""

import sys
from collections.abc import Callable

from sgcl.errors import UserError
from sgcl.plan.jobs.training import STEP
from sgcl.plan.plan import Plan
from sgcl.results.records import Job
from sgcl.workflow.adapter import Snakemake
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
from sgcl.workflow.slurm.site import read_site


def prepare_submission(
    plan: Plan, snakemake: Snakemake, pending: list[Job], before_resubmitting: Callable[[Job], None]
) -> None:
    restore_pointers()
    nodes, site, partitions = cluster_nodes(), read_site(snakemake.default_resources), snakemake.submitted_jobs
    jobs = {job.name: job for job in pending if job.name in partitions}
    _refuse_what_cannot_run(plan, snakemake, list(jobs.values()), nodes)
    for rule, partition in {job.rule: partitions[name] for name, job in jobs.items()}.items():
        snakemake.grow_resource("runtime", 0, minutes_allowed(site, partition, nodes), rule)
    if not keeps_accounts():
        # The plugin would ask `sacct` for ever.
        snakemake.poll_with_squeue()
    remember_job_name(plan.folder, snakemake.slurm_job_name)
    resubmission = Resubmission(list(jobs.values()))

    def next_attempt(name: str) -> int | None:
        if attempt := resubmission.next_attempt(jobs[name]):
            before_resubmitting(jobs[name])
        return attempt

    def find_ended(active: dict[str, str]) -> dict[str, str]:
        """The plugin waits for ever for a preempted job that is not requeued, and for sacct's "CANCELLED by USER"."""
        ended = {
            number: state
            for number, state in _cancelled_or_preempted(snakemake.slurm_job_name).items()
            if number in active
        }
        resubmission.preempted.update(active[number] for number, state in ended.items() if state == "PREEMPTED")
        return {number: f"SLURM job {number} was {state.lower()}. " for number, state in ended.items()}

    snakemake.after_failure(next_attempt)
    snakemake.after_poll(find_ended)


def _refuse_what_cannot_run(plan: Plan, snakemake: Snakemake, jobs: list[Job], nodes: list[Nodes]) -> None:
    """A wrong GPU partition would otherwise show only after hours of text steps."""
    site = read_site(snakemake.default_resources)
    findings = site_findings(site, plan.experiment, nodes, snakemake.most_threads)
    if snakemake.has_rerouted_jobs:
        findings = [finding._replace(level="warning") for finding in findings if finding.level != "ok"]
    findings.append(account_finding(site))
    if any(job.step == STEP for job in jobs):
        findings.append(checkpoint_finding(site, plan.experiment, nodes))
    for finding in findings:
        if finding.level == "warning":
            print(f"warning: {finding.subject}: {finding.text}", file=sys.stderr, flush=True)
    if problems := [f"\n  {finding.subject}: {finding.text}" for finding in findings if finding.level == "problem"]:
        raise UserError("this cluster cannot run the jobs:" + "".join(problems))


def _cancelled_or_preempted(name: str) -> dict[str, str]:
    try:
        rows = ask("squeue", "--all", "--noheader", f"--name={name}", "--states=all", "--format=%i|%T")
    except UserError:
        # A controller that is away for a while must not end a run of weeks.
        return {}
    states = (row.partition("|") for row in rows)
    return {number: state for number, _, state in states if state in ("CANCELLED", "PREEMPTED")}
