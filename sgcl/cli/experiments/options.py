"""The options that name an experiment, shared by the commands that take one."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from sgcl import bundle
from sgcl.config.files.layers import find_experiment, parse_yaml
from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.plan.planning import make_plan, plan_of_folder
from sgcl.results.layout import PROVENANCE
from sgcl.results.records import Job
from sgcl.runtime import trust


def plan_from(arguments: Namespace) -> Plan:
    if (
        (folder := Path(arguments.experiment).absolute()).joinpath(PROVENANCE).is_file()
        and not arguments.results
        and arguments.experiment not in bundle.presets()
    ):
        plan = plan_of_folder(folder, overrides_from(arguments))
        # Only the commands that run jobs take targets.
        if "targets" in arguments:
            trust.require_named_programs(folder, plan.experiment.model_dump())
        return plan
    return make_plan([find_experiment(arguments.experiment, Path())], overrides_from(arguments))


def overrides_from(arguments: Namespace) -> list[tuple[str, Any]]:
    overrides: list[tuple[str, Any]] = []
    for assignment in arguments.set:
        key, equals, value = assignment.partition("=")
        if not (key and equals):
            raise UserError(f"--set {assignment}: write KEY=VALUE, as in training.steps=500")
        overrides.append((key.strip(), parse_yaml(value, f"--set {key}")))
    return overrides + [(key, value) for key in ("results", "mirror") if (value := getattr(arguments, key, None))]


def run_command(arguments: Namespace, profile: str, job: Job | None) -> str:
    """The `sgcl run` for this job alone, or else for all that the user asked for."""
    targets = job.output_paths[:1] if job and job.outputs else getattr(arguments, "targets", [])
    words = ["sgcl", "run", arguments.experiment, *targets, *["--profile", profile] * (profile != "local")]
    for option in ("results", "mirror", "cores"):
        if value := getattr(arguments, option, None):
            words += [f"--{option}", str(value)]
    words += [word for assignment in arguments.set for word in ("--set", assignment)]
    return shlex.join([*words, *(["--", *options] if (options := getattr(arguments, "snakemake_options", [])) else [])])
