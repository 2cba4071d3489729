"""`sgcl run`: Snakemake, with unlocking before it and the results after it."""

import os
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from sgcl import bundle
from sgcl.cli.experiment_options import plan_from
from sgcl.cli.profiles import find_profile, remember_profile
from sgcl.errors import UserError, suggestion
from sgcl.plan.plan import Plan
from sgcl.plan.provenance import stored_provenance
from sgcl.plan.replacements import outdated_trainings
from sgcl.workflow.closing import closing_words
from sgcl.workflow.driver import remove_stale_snakemake_locks, take_over
from sgcl.workflow.entry import frozen_argument
from sgcl.workflow.graph import within
from sgcl.workflow.machine_checks import usable_cores
from sgcl.workflow.slurm.checks import cluster_nodes
from sgcl.workflow.slurm.commands import variables_without_slurm

# With these Snakemake only describes the workflow.
_LOOKING_OPTIONS = {"-n", "--dry-run", "--dryrun", "--lint", "--dag", "--rulegraph", "--summary", "--list-rules"}
_EXECUTOR_OPTIONS = ("-e", "--executor", "--profile", "--workflow-profile")
_REPORT_LOG = "logs/report.log"


def main(arguments: Namespace) -> int:
    plan = plan_from(arguments)
    targets = [_checked_target(target, plan) for target in arguments.targets]
    options = ["--dry-run"] * arguments.dry_run + arguments.snakemake_options
    profile = find_profile(arguments.profile)
    command = [
        *("--snakefile", str(bundle.SNAKEFILE), "--config", frozen_argument(plan)),
        *("--profile", str(profile.folder), "--rerun-incomplete"),
        *_core_options(arguments.cores, on_cluster=profile.executor != "local"),
    ]
    may_submit = profile.executor != "local" or any(option.startswith(_EXECUTOR_OPTIONS) for option in options)
    variables = {**os.environ, **({} if may_submit else variables_without_slurm())}
    if _LOOKING_OPTIONS.intersection(options):
        status = _run_snakemake(targets, [*command, *options], plan.folder, variables, locks=[])
        for notice in outdated_trainings(plan).values():
            print(f"notice: {notice}", file=sys.stderr)
        return status
    if targets == ["report"] and not options:
        return _write_report(plan)
    if profile.executor == "slurm":
        # Before Snakemake starts, since its plugin meets a missing cluster with a traceback.
        cluster_nodes()
    lock = take_over(plan.folder)
    remove_stale_snakemake_locks(plan.folder)
    remember_profile(plan.folder, profile)
    command += ["--quiet", "rules", "host"]
    with_summary = not targets or bool({"all", "evaluate", "summary.tsv"} & {*targets})
    test_sets = [f"corpus/{name}.pairs" for name in plan.experiment.data.test]
    # A cluster's profile keeps going after a failure, so a faulty test set would not stop the trainings.
    reads_first = profile.executor != "local" and with_summary and test_sets
    if reads_first and (status := _run_snakemake(test_sets, command, plan.folder, variables, [lock])):
        return status
    status = _run_snakemake(targets, [*command, *options], plan.folder, variables, [lock])
    if status == 0:
        print(closing_words(plan, with_summary))
    return status


def _write_report(plan: Plan) -> int:
    """Without Snakemake and its locks, so that it works beside a run of weeks."""
    if not stored_provenance(plan.folder):
        raise UserError(f"{plan.folder} holds no results yet. Run the experiment, or name its folder with --results.")
    step = [
        sys.executable,
        "-m",
        "sgcl.steps",
        "evaluation.write_report",
        "--log",
        _REPORT_LOG,
        "--plan",
        str(plan.freeze()),
    ]
    (plan.folder / _REPORT_LOG).unlink(missing_ok=True)
    if subprocess.call(step, cwd=plan.folder):
        print(f"error: no report was written. Log: {plan.folder / _REPORT_LOG}", file=sys.stderr)
        return 1
    print(f"Report: {plan.folder / 'report.html'}")
    return 0


def _checked_target(target: str, plan: Plan) -> str:
    if not any(mark in target for mark in "/._") and target not in (*bundle.TARGETS, "binarized", "binarize"):
        raise UserError(f"there is no target '{target}'.{suggestion(target, bundle.TARGETS)}")
    return within(plan.folder, target, Path.cwd())


def _core_options(requested: int | None, on_cluster: bool) -> list[str]:
    if requested is not None and requested < 1:
        raise UserError("--cores must be at least 1")
    available = usable_cores()
    cores = str(min(requested or available, available))
    if not on_cluster:
        return ["--cores", cores]
    # With a cluster, Snakemake's --cores limits the threads of remote jobs instead.
    return ["--local-cores", cores] if requested else []


def _run_snakemake(
    targets: list[str], options: list[str], results: Path, variables: dict[str, str], locks: list[int]
) -> int:
    command = [sys.executable, "-m", "sgcl.workflow.quick_start", *targets, *options]
    # Snakemake shares the lock, so that it counts as running even if this process is killed.
    with subprocess.Popen(command, cwd=results, env=variables, pass_fds=locks) as snakemake:
        # Ctrl-C reaches Snakemake too, which needs time to cancel its jobs.
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        status = snakemake.wait()
    return status if status >= 0 else 128 - status
