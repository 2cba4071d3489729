"""`sgcl run`: Snakemake, with the checks before it and the results after it."""

import os
import subprocess
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from sgcl import bundle
from sgcl.cli.experiments.options import plan_from, run_command
from sgcl.cli.experiments.profiles import Profile, find_profile, remember_profile
from sgcl.errors import UserError
from sgcl.plan.graph import snakemake_command
from sgcl.plan.run_folder import RunFolder
from sgcl.plan.targets import Selection, within
from sgcl.results import layout
from sgcl.results.provenance import stored_provenance
from sgcl.runtime.atomic import write_json
from sgcl.workflow import driver
from sgcl.workflow.adapter.workflow import forget_interruption
from sgcl.workflow.follower import SNAKEMAKE_LOG, Follower
from sgcl.workflow.machine_checks import capacity, usable_cores
from sgcl.workflow.run_state import RunState
from sgcl.workflow.slurm.backoff import outlasting_outages
from sgcl.workflow.slurm.checks import cluster_nodes
from sgcl.workflow.slurm.commands import variables_without_slurm
from sgcl.workflow.slurm.queue import Queue
from sgcl.workflow.terminal.closing import close
from sgcl.workflow.terminal.preview import announce, list_jobs
from sgcl.workflow.terminal.wording import shown_path

# With these Snakemake only describes the workflow.
_LOOKING_OPTIONS = {"-n", "--dry-run", "--dryrun", "--lint", "--dag", "--rulegraph", "--summary", "--list-rules"}
_EXECUTOR_OPTIONS = ("-e", "--executor", "--profile", "--workflow-profile")


def main(arguments: Namespace) -> int:
    plan, profile, options = plan_from(arguments), find_profile(arguments.profile), arguments.snakemake_options
    arguments.cores = arguments.cores if arguments.cores is None else usable_cores(arguments.cores)
    _refuse_second_experiment(arguments.targets)
    targets = [within(plan.folder, target, Path.cwd()) for target in arguments.targets]
    selection = Selection(plan, targets)
    if arguments.dry_run or _LOOKING_OPTIONS.intersection(options):
        return _look(selection, profile, arguments)
    # The report comes last, and needs no Snakemake.
    others = [target for target in selection.targets if target != "report" or options]
    status = _run(selection, others, profile, arguments) if others else 0
    return status or (_write_report(selection) if others != selection.targets else 0)


def _run(selection: Selection, targets: list[str], profile: Profile, arguments: Namespace) -> int:
    plan = selection.plan
    if profile.executor == "slurm":
        # Before Snakemake starts, since its plugin meets a missing cluster with a traceback.
        _require_cluster(plan.folder)
    lock = driver.take_over_run(plan, under_slurm=profile.executor == "slurm")
    if selection.freshness.records.folder != plan.folder:
        # It was made from a view of the folder, which has been migrated since.
        selection = Selection(plan, selection.targets)
    announce(selection, arguments.verbose)
    remember_profile(plan.folder, profile)
    forget_interruption(plan.folder)
    state = RunState(selection, capacity(arguments.cores, on_cluster=profile.executor != "local"))
    if status := _follow_snakemake(state, _snakemake_targets(selection, targets), profile, arguments, lock):
        return status
    if not (state.jobs or arguments.snakemake_options):
        plan.store()
        print("Nothing to be done.")
    # The user's options, such as --until, may leave jobs undone on purpose.
    return close(Selection(plan, targets)) and int(not arguments.snakemake_options)


def _snakemake_targets(selection: Selection, targets: list[str]) -> list[str]:
    files = (path for target in targets if target not in bundle.TARGETS for path in selection.paths_of(target))
    return [*(target for target in targets if target in bundle.TARGETS), *files]


def _refuse_second_experiment(targets: list[str]) -> None:
    for target in targets:
        if target.lower().endswith((".yaml", ".yml")) or target in bundle.presets():
            raise UserError(
                f"'{target}' is a second experiment, and `sgcl run` takes one. Run them one after the other, "
                "or write `extends: FILE` into one to lay it over the other."
            )


def _require_cluster(results: Path) -> None:
    """A run that has submitted jobs before waits for the controller. A new one is more likely set up wrongly."""
    if Queue.remembered(results):
        outlasting_outages(cluster_nodes)
    else:
        cluster_nodes()


def _look(selection: Selection, profile: Profile, arguments: Namespace) -> int:
    status = 0
    if arguments.snakemake_options:
        driver.prepare_if_idle(selection.plan)
        folder, targets = RunFolder.create(selection.plan), _snakemake_targets(selection, selection.targets)
        status = _snakemake(folder, [*targets, *["--dry-run"] * arguments.dry_run], profile, arguments)().wait()
        folder.remove()
    else:
        list_jobs(selection, arguments.verbose)
    announce(selection, arguments.verbose)
    return status


def _write_report(selection: Selection) -> int:
    """Without the driver's lock, so that it works beside a run of weeks."""
    results, job = selection.plan.folder, selection.pending[-1]
    if not stored_provenance(results):
        raise UserError(f"{results} holds no results yet. Run the experiment, or name its folder with --results.")
    (folder := RunFolder.create(selection.plan)).put(job)
    write_json(settings := folder.path / "settings.json", {"name": job.name, "settings": job.settings})
    (results / job.log).unlink(missing_ok=True)
    status = subprocess.call([*folder.command(threads=1), settings])
    folder.remove()
    if status:
        print(f"error: no report was written. Log: {shown_path(results / job.log)}", file=sys.stderr)
        return 1
    print(f"Report: {shown_path(results / layout.REPORT_PAGE)}")
    return 0


def _follow_snakemake(state: RunState, targets: list[str], profile: Profile, arguments: Namespace, lock: int) -> int:
    folder, log = RunFolder.create(state.plan), state.plan.folder / SNAKEMAKE_LOG
    words = [*targets, "--logger", "sgcl", "--logger-sgcl-events", str(folder.events), "--quiet", "host"]
    log.parent.mkdir(exist_ok=True)
    with log.open("w") as file:
        # What the user's own options make it print, such as a list or a graph, is their answer.
        streams = {"stdout": None if arguments.snakemake_options else file, "stderr": file}
        # Snakemake shares the lock, so that it counts as running even if this process is killed.
        start = partial(_snakemake(folder, words, profile, arguments), pass_fds=[lock], **streams)
        follower = Follower(folder, state, partial(run_command, arguments, arguments.profile), arguments.verbose)
        status = follower.follow(start)
    # After a failure, jobs may still be queued that need the folder.
    if not status:
        folder.remove()
    return status


def _snakemake(
    folder: RunFolder, words: list[str], profile: Profile, arguments: Namespace
) -> partial[subprocess.Popen]:
    options, is_local = arguments.snakemake_options, profile.executor == "local"
    # With a cluster, Snakemake's --cores limits the threads of remote jobs instead.
    cores = ["--cores" if is_local else "--local-cores", str(usable_cores(arguments.cores))]
    # The settings files tell of every change, so Snakemake's own notes could only start needless jobs.
    words = [*words, "--rerun-triggers", "mtime", "--profile", str(profile.folder)]
    command = snakemake_command(folder, [*words, *cores * bool(arguments.cores or is_local), *options])
    may_submit = not is_local or any(word.startswith(_EXECUTOR_OPTIONS) for word in options)
    variables = {**os.environ, **({} if may_submit else variables_without_slurm())}
    # A cluster's jobs start Python in this folder, and would import any module that lay there.
    return partial(subprocess.Popen, command, cwd=folder.path, env=variables)
