"""The state of each job of an experiment, from Snakemake's own graph, the locks and the logs."""

import contextlib
import io
import logging
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, DAGSettings, OutputSettings, ResourceSettings

from sgcl import bundle
from sgcl.plan.plan import Plan
from sgcl.plan.replacements import outdated_trainings
from sgcl.runtime import locks
from sgcl.runtime.logs import has_finished, label, last_words, latest_progress
from sgcl.workflow.entry import FROZEN


class JobState(NamedTuple):
    rule: str
    name: str
    output: str
    state: str
    detail: str = ""


def job_states(plan: Plan) -> list[JobState]:
    """In the order of the pipeline."""
    settings = ConfigSettings(config={FROZEN: str(plan.freeze())})
    with (
        contextlib.chdir(plan.folder),
        SnakemakeApi(OutputSettings(log_level_override=logging.ERROR, dryrun=True)) as api,
    ):
        workflow = api.workflow(ResourceSettings(cores=1), settings, snakefile=bundle.SNAKEFILE)
        # The summary is the public way to have the graph built without a run.
        with contextlib.redirect_stdout(io.StringIO()):
            workflow.dag(DAGSettings()).summary()
        dag = workflow._workflow.dag
        alive, outdated = locks.running(plan.folder), outdated_trainings(plan)
        levels = (sorted(level, key=lambda job: list(job.log)) for level in dag.toposorted())
        jobs = [job for level in levels for job in level if job.output]
        return [
            JobState(job.rule.name, label(Path(job.log[0])), job.output[0], *_state(job, dag, alive, outdated))
            for job in jobs
        ]


def _state(job: Any, dag: Any, alive: dict[str, str], outdated: dict[str, str]) -> tuple[str, str]:
    log = Path(job.log[0])
    if process := alive.get(label(log)):
        return "running", "; ".join(filter(None, [latest_progress(log), process]))
    exists = all(Path(output).exists() for output in job.output)
    if not dag.needrun(job):
        return "done", "" if exists else "its output was deleted, and is rebuilt when it is needed"
    if log.exists() and not has_finished(log):
        return "failed", last_words(log)
    if not exists:
        return "waiting", ""
    notices = [outdated[output] for output in map(str, job.output) if output in outdated]
    return "stale", notices[0] if notices else _why_stale(dag.reason(job))


def _why_stale(reason: Any) -> str:
    if reason.params_changed:
        return "its settings or input files changed"
    if reason.forced:
        return "the record of its settings is lost or unfinished"
    if reason.updated_input_run:
        return "an earlier stage will run first"
    if reason.updated_input:
        return f"{min(reason.updated_input)} is newer"
    return "the list of its inputs changed" if reason.input_changed else str(reason)
