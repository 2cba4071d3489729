"""`sgcl status`: each stage as done, running, interrupted, failed, stale or waiting."""

from argparse import Namespace
from collections import defaultdict

from sgcl.cli.experiments.options import plan_from, run_command
from sgcl.cli.experiments.profiles import latest_profile
from sgcl.plan.targets import Selection
from sgcl.plan.training import STEP
from sgcl.results.records import Job
from sgcl.runtime import locks
from sgcl.workflow.driver import DRIVER
from sgcl.workflow.slurm.queue import queued_jobs
from sgcl.workflow.status import job_states
from sgcl.workflow.terminal.wording import hanging, shown_path


def main(arguments: Namespace) -> int:
    plan = plan_from(arguments)
    groups: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job, state, detail in job_states(Selection(plan)):
        stands_alone = state in ("running", "interrupted", "failed") or job.step == STEP
        groups[job.name if stands_alone else job.step, state, detail].append(job)
    states, profile = {state for _, state, _ in groups}, latest_profile(plan.folder)
    width = max(8, *map(len, states))
    print(shown_path(plan.folder))
    for (_, state, detail), (job, *alike) in groups.items():
        name = f"{job.label.split()[0]} ({len(alike) + 1} jobs)" if alike else job.label
        if state == "failed":
            print(f"  {state:{width}} {name}")
            log, rerun = shown_path(plan.folder / job.log), run_command(arguments, profile, job)
            for line in [*detail.splitlines(), f"Log: {log}", f"Rerun it with: {rerun}"]:
                print(f"{'':{width + 5}}{line.strip()}")
        else:
            print(hanging(f"  {state:{width}} {name:26} ", detail))
    for number, description in queued_jobs(plan.folder).items():
        print(f"SLURM job {number}: {description}")
    if driver := locks.running(plan.folder).get(DRIVER):
        print(f"The driver is running ({driver}).")
    else:
        print(
            "No driver is running." + f" To go on: {run_command(arguments, profile, None)}" * ("interrupted" in states)
        )
    return 0
