"""`sgcl run`: Snakemake, with unlocking before it and the results after it."""

import os
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from sgcl import bundle
from sgcl.cli.experiment_options import plan_from
from sgcl.errors import UserError, suggestion
from sgcl.workflow.closing import closing_words
from sgcl.workflow.driver import remove_stale_snakemake_locks, take_over
from sgcl.workflow.entry import frozen_argument, within
from sgcl.workflow.plan import Plan
from sgcl.workflow.replacements import outdated_trainings

# With these Snakemake only describes the workflow.
_LOOKING_OPTIONS = {"-n", "--dry-run", "--dryrun", "--lint", "--dag", "--rulegraph", "--summary", "--list-rules"}


def main(arguments: Namespace) -> int:
    plan = plan_from(arguments)
    targets = [_checked_target(target, plan) for target in arguments.targets]
    options = ["--dry-run"] * arguments.dry_run + arguments.snakemake_options
    command = [
        *(sys.executable, "-m", "snakemake", *targets),
        *("--snakefile", str(bundle.SNAKEFILE), "--config", frozen_argument(plan)),
        *("--profile", str(_profile(arguments.profile)), "--rerun-incomplete"),
        *_core_options(arguments),
    ]
    if _LOOKING_OPTIONS.intersection(options):
        status = _run_snakemake([*command, *options], plan.folder, locks=[])
        for notice in outdated_trainings(plan).values():
            print(f"notice: {notice}", file=sys.stderr)
        return status
    lock = take_over(plan.folder)
    remove_stale_snakemake_locks(plan.folder)
    status = _run_snakemake([*command, "--quiet", "rules", "host", *options], plan.folder, [lock])
    if status == 0:
        print(closing_words(plan, with_summary=not targets or bool({"all", "evaluate", "summary.tsv"} & {*targets})))
    return status


def _checked_target(target: str, plan: Plan) -> str:
    if not any(mark in target for mark in "/._") and target not in (*bundle.TARGETS, "binarized", "binarize"):
        raise UserError(f"there is no target '{target}'.{suggestion(target, bundle.TARGETS)}")
    return within(plan.folder, target)


def _profile(name: str) -> Path:
    shipped = {folder.name: folder for folder in bundle.PROFILES.iterdir()}
    if name in shipped:
        return shipped[name]
    if not any(Path(name).glob("config*.yaml")):
        raise UserError(f"--profile: '{name}' is not a folder with a config.yaml.{suggestion(name, shipped)}")
    return Path(name).absolute()


def _core_options(arguments: Namespace) -> list[str]:
    if arguments.cores is not None and arguments.cores < 1:
        raise UserError("--cores must be at least 1")
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = str(min(arguments.cores or available, available))
    if arguments.profile == "local":
        return ["--cores", cores]
    # With a cluster, Snakemake's --cores limits the threads of remote jobs instead.
    remote = any("executor:" in file.read_text() for file in _profile(arguments.profile).glob("config*.yaml"))
    return ["--local-cores" if remote else "--cores", cores] if arguments.cores or not remote else []


def _run_snakemake(command: list[str], results: Path, locks: list[int]) -> int:
    # Snakemake shares the lock, so that it counts as running even if this process is killed.
    with subprocess.Popen(command, cwd=results, pass_fds=locks) as snakemake:
        # Ctrl-C reaches Snakemake too, which needs time to cancel its jobs.
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        status = snakemake.wait()
    return status if status >= 0 else 128 - status
