"""Corrections to the graph that Snakemake builds. It has no hook for them, and builds it after the Snakefile."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from sgcl.runtime.logs import has_finished


def within(folder: Path, target: str, here: Path) -> str:
    """A file may be named from `here`, as the shell completes it, or from the results folder."""
    if "/" not in str(target):
        return target
    path = (here / target).resolve()
    return str(path.relative_to(folder.resolve())) if path.is_relative_to(folder.resolve()) else target


def accept_targets_from_here(workflow: Any, results: Path) -> None:
    prepare_dag, here = workflow._prepare_dag, Path.cwd()

    def prepare_with_these_targets(*arguments: Any, **options: Any) -> None:
        settings = workflow.dag_settings
        for option in ("targets", "forcerun", "until", "omit_from"):
            setattr(settings, option, frozenset(within(results, name, here) for name in getattr(settings, option)))
        prepare_dag(*arguments, **options)

    workflow._prepare_dag = prepare_with_these_targets


def rerun_doubtful_jobs(workflow: Any, outdated: Collection[str]) -> None:
    """Or else Snakemake calls old results current. Finished trainings are still recognised."""
    build_dag = workflow._build_dag

    def is_doubtful(job: Any) -> bool:
        # Results that moved without `.snakemake` may have been made under any settings.
        if not workflow.persistence.has_metadata(job):
            return True
        # A copy without file times can make a model look newer than a corpus that was changed after it.
        if any(str(output) in outdated for output in job.output):
            return True
        # A job that fails is recorded under its new settings, and its deleted outputs pass for unneeded ones.
        return not all(Path(output).exists() for output in job.output) and not has_finished(Path(job.log[0]))

    def build_and_doubt() -> None:
        build_dag()
        dag = workflow.dag
        if doubtful := [job for job in dag.jobs if not dag.needrun(job) and is_doubtful(job)]:
            dag.forcefiles.update(output for job in doubtful for output in job.output)
            workflow.async_run(dag.update_needrun())

    workflow._build_dag = build_and_doubt


def files_of_other_targets(workflow: Any, target: str) -> list[Any]:
    """As inputs, these make a target come last without making it ask for anything more."""
    files: list[Any] = []
    for name in sorted(map(str, set(workflow.dag_settings.targets) - {target})):
        rule = workflow.get_rule(name) if workflow.is_rule(name) else None
        files += (rule.output or rule.input) if rule else [name]
    return files
