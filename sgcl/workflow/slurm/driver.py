"""What the driver does on a SLURM cluster, around Snakemake's executor plugin."""

import logging
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

from sgcl.errors import UserError
from sgcl.plan.foreseen import foreseen
from sgcl.plan.plan import Plan
from sgcl.plan.training import STEP
from sgcl.results import store
from sgcl.results.records import Job
from sgcl.runtime.storage_faults import patiently
from sgcl.workflow.adapter.slurm_plugin import SlurmPlugin, Submission
from sgcl.workflow.adapter.workflow import Snakemake
from sgcl.workflow.slurm import checks
from sgcl.workflow.slurm.backoff import outlasting_outages
from sgcl.workflow.slurm.dispatcher import Dispatcher, Run
from sgcl.workflow.slurm.queue import Queue
from sgcl.workflow.slurm.resubmission import Resubmission
from sgcl.workflow.slurm.site import Route, read_site, refuse_unknown_keys

log = logging.getLogger(__name__)


def prepare_submission(
    plan: Plan, snakemake: Snakemake, pending: list[Job], after_attempt: Callable[[Job, bool], None]
) -> None:
    """`after_attempt` gets a job that has failed, and whether it is submitted again."""
    slurm = snakemake.slurm
    refuse_unknown_keys(snakemake.default_resources, snakemake.limited_resources)
    nodes, submitted = outlasting_outages(checks.cluster_nodes), slurm.submitted_jobs
    jobs, site = {job.name: job for job in pending if job.name in submitted}, read_site(snakemake.default_resources)
    for rule, resources in {job.rule: submitted[name] for name, job in jobs.items()}.items():
        account, partition, qos = (resources.get(key) for key in ("slurm_account", "slurm_partition", "qos"))
        route = Route(*(str(one) if one else None for one in (account, partition, slurm.forced_qos or qos)))
        snakemake.grow_resource("runtime", 0, checks.time_limit(site, route, nodes)[0], rule)
    _refuse_what_cannot_run(plan, snakemake, list(jobs.values()), nodes)

    remembered = Queue.remembered(plan.folder)
    earlier = outlasting_outages(remembered.jobs) if remembered else []
    queue = remembered or Queue(slurm.job_name)
    queue.remember(plan.folder)
    slurm.job_name, resubmission = queue.name, Resubmission(plan.folder, list(jobs.values()))

    def restore(name: str) -> None:
        if name in jobs:
            patiently(lambda: store.restore(plan.folder, jobs[name]))

    def is_done(name: str) -> bool:
        return name in jobs and patiently(lambda: store.reuse(plan.folder, jobs[name]))

    def next_attempt(name: str) -> int | None:
        attempt = resubmission.next_attempt(jobs[name])
        after_attempt(jobs[name], bool(attempt))
        return attempt

    run = Run(plan.folder, restore, is_done, resubmission.endings.__setitem__, slurm.keeps_logs)
    _dispatch_in_background(Dispatcher(run, queue, earlier, slurm.poll_seconds), slurm)
    slurm.after_failure(next_attempt)


def _dispatch_in_background(dispatcher: Dispatcher, slurm: SlurmPlugin) -> None:
    """Snakemake goes on with the local jobs, however long SLURM takes to answer."""
    arrivals, busy = SimpleQueue[Submission](), threading.Lock()

    def dispatch() -> None:
        try:
            while True:
                try:
                    arrival = arrivals.get(timeout=0.5)
                except Empty:
                    arrival = None
                with busy:
                    if arrival:
                        dispatcher.add(arrival)
                    dispatcher.advance(time.monotonic())
        except Exception as error:  # The scheduler would otherwise wait for this thread for ever.
            slurm.abort(error)

    def cancel() -> None:
        # Never released, so that nothing is submitted afterwards.
        busy.acquire()
        dispatcher.cancel_all()

    slurm.submit_through(arrivals.put, cancel)
    threading.Thread(target=dispatch, daemon=True).start()


def _refuse_what_cannot_run(plan: Plan, snakemake: Snakemake, jobs: list[Job], nodes: list[checks.Nodes]) -> None:
    """A wrong GPU partition would otherwise show only after hours of text steps."""
    site, slurm = read_site(snakemake.default_resources), snakemake.slurm
    findings = checks.partition_findings(site, foreseen(plan), nodes, slurm.most_threads)
    if slurm.has_rerouted_jobs:
        findings = [finding._replace(level="warning") for finding in findings if finding.level != "ok"]
    if any(job.step == STEP for job in jobs):
        findings.append(checks.checkpoint_finding(site, plan.experiment, nodes))
    if not any(finding.level == "problem" for finding in findings):
        rules = {options: rule for rule, options in slurm.trial_options.items()}
        trials = (checks.trial_finding(f"the jobs of {rule}", options) for options, rule in rules.items())
        # One cause mostly touches many rules, so one of each level is shown.
        findings += {trial.level: trial for trial in trials}.values()
    for finding in findings:
        if finding.level == "warning":
            log.warning(f"{finding.subject}: {finding.text}")
    if problems := [f"\n{finding.subject}: {finding.text}" for finding in findings if finding.level == "problem"]:
        raise UserError("this cluster cannot run the jobs:" + "".join(problems))
