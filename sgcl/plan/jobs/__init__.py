"""The jobs of an experiment, with a module for each stage."""

from collections.abc import Iterable
from typing import Any

from sgcl.plan.jobs import audit, distillation, evaluation, mert, ranking, sweep, text, training
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.records import Job


def jobs_of(plan: Plan, more_seeds: Iterable[int] = ()) -> list[Job]:
    """All that a target can ask for, each after the jobs whose outputs it reads."""
    jobs = [*text.jobs(plan), audit.trusted_job(plan), audit.dropped_job(plan), *mert.feature_jobs(plan)]
    jobs += sweep.trial_jobs(plan, [layout.VANILLA])
    for number, seed in enumerate(dict.fromkeys([*plan.experiment.seeds, *more_seeds])):
        jobs += [*training.guide_jobs(plan, seed), *ranking.jobs(plan, seed)]
        jobs += [] if number else sweep.trial_jobs(plan, list(plan.experiment.curricula))
        jobs += [*training.other_jobs(plan, seed), *evaluation.translation_jobs(plan, seed)]
        jobs += [*mert.tuning_jobs(plan, seed), *distillation.jobs(plan, seed)]
    jobs += [*evaluation.table_jobs(plan), *sweep.table_job(plan), evaluation.whole_report(plan)]
    # What no seed changes has come up once for each.
    jobs = list({job.name: job for job in jobs}.values())
    # The model environment cannot look up the default cache.
    machine = plan.experiment.machine.model_copy(update={"cache": str(plan.experiment.machine.cache_folder)})
    for job in jobs:
        job.machine, job.rule = machine, job.rule or job.step.rpartition(".")[2]
        job.after += [layout.ENVIRONMENT] * job.in_model_environment
    bases: dict[str, dict[str, Any]] = {}
    for job in jobs:
        # An input may lie within the folder that another job writes.
        earlier = [bases.get(path) or bases.get(path.rpartition("/")[0], {}) for path in job.input_paths]
        job.basis = _merged(
            [*earlier, job.settings, {f"revision of {job.rule}": job.revision} if job.revision > 1 else {}]
        )
        bases |= dict.fromkeys(job.outputs.values(), job.basis)
    return jobs


def _merged(parts: list[dict[str, Any]]) -> dict[str, Any]:
    """Several jobs may each take some keys of one section."""
    merged: dict[str, Any] = {}
    for key, value in (item for part in parts for item in part.items()):
        before = merged.get(key)
        merged[key] = before | value if isinstance(before, dict) and isinstance(value, dict) else value
    return merged
