"""A sweep: each system's trials with the first seed, the choice among them, and `sweep.tsv`."""

from collections.abc import Iterator
from typing import Any

from sgcl.plan.jobs.evaluation import translation
from sgcl.plan.jobs.training import training_job
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.results.records import Job


def trial_jobs(plan: Plan, systems: list[str]) -> Iterator[Job]:
    """The validation set is the only one that a trial translates."""
    experiment, recipes, seed = plan.experiment, plan.experiment.recipes, plan.experiment.seeds[0]
    for system in filter(recipes.swept_keys, systems):
        trials = {Run(name, seed): point for name, point in sorted(recipes.trials(system).items())}
        for run, point in trials.items():
            yield training_job(plan, run, point)
            yield translation(plan, run, "valid")
        # Under these names, a change of the sweep is told as one of the swept setting.
        swept: dict[str, Any] = {}
        for key in recipes.swept_keys(system):
            section, _, name = key.partition(".")
            swept.setdefault(section, {})[name] = experiment.sweep[key]
        yield Job(
            name=f"choose/{system}",
            step="training.choose_point",
            settings={
                "language": experiment.data.target,
                "lowercase": experiment.text.lowercase,
                "trials": {
                    run.system: {"point": point, "recipe": recipes.of(system, point).all_values()}
                    for run, point in trials.items()
                },
                **swept,
            },
            inputs={
                "valid": layout.corpus("valid"),
                "translations": [run.translation("valid") for run in trials],
                "outcomes": [run.outcome for run in trials],
            },
            outputs={"choice": layout.choice(system), "table": layout.trials(system)},
            options={"system": system, "seed": seed},
        )


def table_job(plan: Plan) -> Iterator[Job]:
    experiment, systems = plan.experiment, plan.swept_systems
    later = [Run(system, seed) for system in systems for seed in experiment.seeds_of(system)[1:]]
    if systems:
        yield Job(
            name="tabulate_sweep",
            step="evaluation.tabulate_sweep",
            settings={"keys": list(experiment.sweep)},
            inputs={
                "trials": list(map(layout.trials, systems)),
                "validation": "validation.tsv",
                "outcomes": [run.outcome for run in later],
            },
            outputs={"output": layout.SWEEP},
            options={"later": later},
        )
