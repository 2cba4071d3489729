"""What a run will do: its jobs for a dry run, and for every run what becomes of finished models."""

import sys

from sgcl.plan.replacements import Replacement, replacement_of
from sgcl.plan.stages import by_stage
from sgcl.plan.targets import WAITS, Selection
from sgcl.plan.training import really_trains, run_of
from sgcl.results import layout
from sgcl.wording import counted
from sgcl.workflow.terminal.wording import hanging, named_runs, shown_path

# Going back to earlier settings can restore dozens of models, each from a folder of its own.
_MOST_NOTICES = 4


def list_jobs(selection: Selection, verbose: bool) -> None:
    # Jobs that fill the cache mostly find it filled, and are worth a line only if nothing else runs.
    jobs = [job for job in selection.pending if job.is_recorded] or selection.pending
    if not jobs:
        print("Nothing to be done.")
        return
    print(f"{counted(len(jobs), 'job')} would run in {shown_path(selection.plan.folder)}:")
    if verbose:
        print("\n".join(f"  {job.label:36} {selection.reason(job)}" for job in jobs), flush=True)
        return
    print(f"  {'stage':13}{'jobs':>5}  why such a job runs")
    for stage, own in by_stage(jobs).items():
        reasons = [reason for reason in dict.fromkeys(map(selection.reason, own)) if reason != WAITS] or [WAITS]
        more = f", and {counted(len(reasons) - 2, 'other reason')}" * (len(reasons) > 2)
        print(hanging(f"  {stage:13}{len(own):5,}  ", ", or ".join(reasons[:2]) + more))
    if runs := [run_of(job) for job in jobs if really_trains(selection.plan.experiment, job)]:
        print(hanging("", f"That includes {counted(len(runs), 'training')}: {named_runs(runs)}."))
    print("--verbose lists every job.", flush=True)


def announce(selection: Selection, verbose: bool = False) -> None:
    """Says what will happen to finished models, or refuses the run."""
    found = filter(None, (replacement_of(selection.plan, selection.freshness, job) for job in selection.pending))
    groups: dict[object, list[Replacement]] = {}
    # Those that cost a training come first.
    for one in sorted(found, key=lambda one: not one.may_train):
        groups.setdefault(one if verbose else (one.fate, one.is_kept), []).append(one)
    shown = max(_MOST_NOTICES, sum(verbose or group[0].may_train for group in groups.values()))
    notices = list(map(_notice, list(groups.values())[:shown]))
    if others := sum(map(len, list(groups.values())[shown:])):
        notices.append(f"Training is also spared for {counted(others, 'other model')}.")
    for notice in notices:
        print(hanging("notice: ", notice), file=sys.stderr, flush=True)


def _notice(group: list[Replacement]) -> str:
    if len(group) == 1:
        return str(group[0])
    kept = f" The present models are kept in {layout.REPLACED}/{layout.MODELS}/." * group[0].is_kept
    return f"{named_runs(one.run for one in group)}: each {group[0].fate}.{kept}"
