"""An experiment's jobs, as Snakemake derives them from the rules, for the commands that only look at results."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sgcl import bundle
from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.plan.run_folder import RunFolder
from sgcl.results.records import Job
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.checksums import json_digest

_MOST_KEPT = 100


class Graph(BaseModel):
    jobs: list[Job]
    targets: dict[str, list[str]]
    """The files that each named target stands for."""


def jobs_of(plan: Plan) -> list[Job]:
    return graph_of(plan).jobs


def graph_of(plan: Plan, files: Sequence[str] = ()) -> Graph:
    """That of all named targets and these files. Asking Snakemake takes a second, so the cache keeps its answer."""
    code = [*bundle.RULES.glob("*.smk"), *bundle.PACKAGE.rglob("*.py")]
    # The answer lies in the cache, so it is the same whether the plan names that or takes the default.
    settings = plan.model_dump(mode="json", exclude={"experiment": {"machine": {"cache"}}})
    key = [settings, list(files), str(bundle.ROOT), max(file.stat().st_mtime_ns for file in code)]
    kept = plan.experiment.machine.cache_folder / "jobs" / f"{json_digest(key)}.json"
    with suppress(OSError, ValidationError):
        return Graph.model_validate_json(kept.read_bytes())
    graph = _dry_run(plan, files)
    with suppress(OSError):
        write_lines(kept, [graph.model_dump_json()])
        for old in sorted(kept.parent.glob("*.json"), key=os.path.getmtime)[:-_MOST_KEPT]:
            old.unlink()
    return graph


def _dry_run(plan: Plan, files: Sequence[str]) -> Graph:
    """In an empty folder, so that the results are not touched and may be read-only."""
    with tempfile.TemporaryDirectory() as empty:
        run = RunFolder.create(plan, Path(empty))
        words = [*bundle.TARGETS, *files, "--profile", "none", "--dry-run", "--quiet", "rules", "progress"]
        variables = {name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"}
        done = subprocess.run(snakemake_command(run, words), cwd=empty, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"Snakemake finds no way to make the results:\n{done.stdout}{done.stderr}".strip())
        return Graph(jobs=run.jobs(), targets=run.targets())


def snakemake_command(run: RunFolder, words: list[str]) -> list[str]:
    """A results folder may come from anyone, so neither Python nor Snakemake takes code or a profile from there."""
    command = [sys.executable, "-P", "-m", "sgcl.workflow.adapter", "--config", run.config_argument()]
    return [*command, "--snakefile", str(bundle.SNAKEFILE), "--workflow-profile", "none", *words]
