"""`sgcl status`: each stage as done, running, failed, stale or waiting."""

import shlex
from argparse import Namespace
from collections import defaultdict

from sgcl.cli.experiment_options import plan_from
from sgcl.cli.profiles import latest_profile
from sgcl.runtime import locks
from sgcl.workflow.driver import DRIVER
from sgcl.workflow.job_states import JobState, job_states
from sgcl.workflow.slurm.queue import queued_jobs


def main(arguments: Namespace) -> int:
    plan = plan_from(arguments)
    groups: dict[tuple[str, ...], list[JobState]] = defaultdict(list)
    for job in job_states(plan):
        stands_alone = job.state in ("running", "failed") or job.rule.startswith("train_")
        groups[job.name if stands_alone else job.rule, job.state, job.detail].append(job)
    print(plan.folder)
    for job, *alike in groups.values():
        name = f"{job.name.split()[0]} ({len(alike) + 1} jobs)" if alike else job.name
        if job.state == "failed":
            print(f"  {job.state:8} {name}")
            rerun = _rerun_command(arguments, job.output, latest_profile(plan.folder))
            for line in [*job.detail.splitlines(), f"Rerun it with: {rerun}"]:
                print(f"{'':13}{line.strip()}")
        else:
            print(f"  {job.state:8} {name:32} {job.detail}".rstrip())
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
