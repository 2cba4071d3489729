"""`sgcl run`: Snakemake, with the checks before it and the results after it."""

import os
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from sgcl import bundle
from sgcl.cli.experiment_options import plan_from
from sgcl.cli.profiles import Profile, find_profile, remember_profile
from sgcl.errors import UserError
from sgcl.plan.targets import Selection, within
from sgcl.results import layout
from sgcl.results.provenance import stored_provenance
from sgcl.workflow import adapter, driver
from sgcl.workflow.closing import close
from sgcl.workflow.machine_checks import usable_cores
from sgcl.workflow.run_folder import RunFolder
from sgcl.workflow.slurm.checks import cluster_nodes
from sgcl.workflow.slurm.commands import variables_without_slurm
from sgcl.workflow.slurm.patience import outlasting_outages
from sgcl.workflow.slurm.queue import Queue

# With these Snakemake only describes the workflow.
_LOOKING_OPTIONS = {"-n", "--dry-run", "--dryrun", "--lint", "--dag", "--rulegraph", "--summary", "--list-rules"}
_EXECUTOR_OPTIONS = ("-e", "--executor", "--profile", "--workflow-profile")


def main(arguments: Namespace) -> int:
    plan, profile, options = plan_from(arguments), find_profile(arguments.profile), arguments.snakemake_options
    targets = [within(plan.folder, target, Path.cwd()) for target in arguments.targets]
    command = [*targets, *_core_options(arguments.cores, profile), *["--dry-run"] * arguments.dry_run, *options]
    selection = Selection(plan, targets)
    if _LOOKING_OPTIONS.intersection(command):
        status = _run_snakemake(RunFolder.create(plan), profile, command, []) if options else _list_jobs(selection)
        driver.announce(selection)
        return status
    if targets == ["report"] and not options:
        return _write_report(selection)
    if profile.executor == "slurm":
        # Before Snakemake starts, since its plugin meets a missing cluster with a traceback.
        _require_cluster(plan.folder)
    lock = driver.take_over_run(plan, under_slurm=profile.executor == "slurm")
    driver.announce(selection)
    remember_profile(plan.folder, profile)
    if stored_provenance(plan.folder).get("format") != 1:
        adapter.forget_jobs(plan.folder)
    quiet = ["--quiet", "rules", "host"]
    while not options and (first := selection.to_settle_first()):
        if status := _run_snakemake(
            RunFolder.create(plan), profile, [*first, *command[len(targets) :], *quiet], [lock]
        ):
            return status
        selection = Selection(plan, targets)
    if not (selection.pending or options):
        driver.begin(plan)
        print("Nothing to be done.")
    elif status := _run_snakemake(RunFolder.create(plan), profile, [*command, *quiet], [lock]):
        return status
    # The user's options, such as --until, may leave jobs undone on purpose.
    return close(plan, targets) and int(not options)


def _require_cluster(results: Path) -> None:
    """A run that has submitted jobs before waits for the controller. A new one is more likely set up wrongly."""
    if Queue.remembered(results):
        outlasting_outages(cluster_nodes)
    else:
        cluster_nodes()


def _list_jobs(selection: Selection) -> int:
    # Jobs that fill the cache mostly find it filled, and are worth a line only if nothing else runs.
    jobs = [job for job in selection.pending if job.is_recorded] or selection.pending
    print(f"{len(jobs)} job(s) would run in {selection.plan.folder}:" if jobs else "Nothing to be done.")
    for job in jobs:
        print(f"  {job.label:36} {selection.reason(job)}")
    return 0


def _write_report(selection: Selection) -> int:
    """Without Snakemake and the driver's lock, so that it works beside a run of weeks."""
    results, [job] = selection.plan.folder, selection.pending
    if not stored_provenance(results):
        raise UserError(f"{results} holds no results yet. Run the experiment, or name its folder with --results.")
    (folder := RunFolder.create(selection.plan)).put(job)
    (results / job.log).unlink(missing_ok=True)
    status = subprocess.call([sys.executable, "-m", "sgcl.steps.job", folder.job_file(job.name), "1"], cwd=results)
    folder.remove()
    if status:
        print(f"error: no report was written. Log: {results / job.log}", file=sys.stderr)
        return 1
    print(f"Report: {results / layout.REPORT_PAGE}")
    return 0


def _core_options(requested: int | None, profile: Profile) -> list[str]:
    if requested is not None and requested < 1:
        raise UserError("--cores must be at least 1")
    available = usable_cores()
    cores = str(min(requested or available, available))
    # With a cluster, Snakemake's --cores limits the threads of remote jobs instead.
    option = "--cores" if profile.executor == "local" else "--local-cores"
    return [option, cores] if requested or profile.executor == "local" else []


def _run_snakemake(folder: RunFolder, profile: Profile, words: list[str], locks: list[int]) -> int:
    command = [sys.executable, "-m", adapter.__name__, "--config", folder.config_argument]
    command += ["--snakefile", str(bundle.SNAKEFILE), "--profile", str(profile.folder), *words]
    may_submit = profile.executor != "local" or any(word.startswith(_EXECUTOR_OPTIONS) for word in words)
    variables = {**os.environ, **({} if may_submit else variables_without_slurm())}
    # Snakemake shares the lock, so that it counts as running even if this process is killed.
    with subprocess.Popen(command, cwd=folder.results, env=variables, pass_fds=locks) as snakemake:
        # Ctrl-C reaches Snakemake too, which needs time to cancel its jobs.
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        status = snakemake.wait()
    # After a failure, jobs may still be queued that need the folder.
    if not status:
        folder.remove()
    return status if status >= 0 else 128 - status
