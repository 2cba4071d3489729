"""`sgcl status`: each stage as done, running, failed, stale or waiting."""

import shlex
from argparse import Namespace
from collections import defaultdict

from sgcl.cli.experiment_options import plan_from
from sgcl.cli.profiles import latest_profile
from sgcl.plan.jobs.training import STEP
from sgcl.plan.targets import Selection
from sgcl.results.records import Job
from sgcl.runtime import locks
from sgcl.workflow.driver import DRIVER
from sgcl.workflow.slurm.queue import queued_jobs
from sgcl.workflow.status import job_states


def main(arguments: Namespace) -> int:
    plan = plan_from(arguments)
    groups: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job, state, detail in job_states(Selection(plan)):
        stands_alone = state in ("running", "failed") or job.step == STEP
        groups[job.name if stands_alone else job.rule, state, detail].append(job)
    print(plan.folder)
    for (_, state, detail), (job, *alike) in groups.items():
        name = f"{job.label.split()[0]} ({len(alike) + 1} jobs)" if alike else job.label
        if state == "failed":
            print(f"  {state:8} {name}")
            rerun = _rerun_command(arguments, next(iter(job.outputs.values())), latest_profile(plan.folder))
            for line in [*detail.splitlines(), f"Rerun it with: {rerun}"]:
                print(f"{'':13}{line.strip()}")
        else:
            print(f"  {state:8} {name:32} {detail}".rstrip())
    for number, description in queued_jobs(plan.folder).items():
        print(f"SLURM job {number}: {description}")
    driver = locks.running(plan.folder).get(DRIVER)
    print(f"The driver is running ({driver})." if driver else "No driver is running.")
    return 0


def _rerun_command(arguments: Namespace, output: str, profile: str) -> str:
    words = ["sgcl", "run", arguments.experiment, output, *["--profile", profile] * (profile != "local")]
    for option in ("results", "mirror"):
        if value := getattr(arguments, option):
            words += [f"--{option}", value]
    return shlex.join([*words, *(word for assignment in arguments.set for word in ("--set", assignment))])
