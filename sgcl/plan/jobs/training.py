"""The trainings of one seed."""

from collections.abc import Iterator
from typing import Any

from sgcl.config.mert import FEATURE_MODELS
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import VANILLA, Run
from sgcl.results.records import Job

STEP = "training.train"


def guide_jobs(plan: Plan, seed: int) -> Iterator[Job]:
    """Those that a ranking may rest on."""
    yield _training(plan, Run(VANILLA, seed), "train_vanilla")
    for name in plan.experiment.trained_guides:
        yield _training(plan, Run(name, seed), "train_guide")


def other_jobs(plan: Plan, seed: int) -> Iterator[Job]:
    experiment, ordering = plan.experiment, plan.ordering
    for system in experiment.curricula:
        job = _training(plan, Run(system, seed), "train_curriculum")
        job.settings["schedule"] = experiment.schedule_of(system).changed()
        job.inputs["vanilla_outcome"] = Run(VANILLA, seed).outcome
        if ranking := experiment.ranking_of(system):
            job.inputs["subsets"] = layout.subsets(ranking.name, seed)
        if recovery := ordering.recovery_behind(system):
            job.inputs["recovered"] = ordering.recovered(recovery, seed)
        yield job
    for name in experiment.feature_models:
        yield _training(plan, Run(name, seed), "train_feature_model")


def run_of(job: Job) -> Run:
    return Run(job.options["system"], job.settings["seed"])


def _training(plan: Plan, run: Run, rule: str) -> Job:
    experiment, data, machine = plan.experiment, plan.experiment.data, plan.experiment.machine
    model, training = experiment.shape_of(run.system)
    settings: dict[str, Any] = {
        "language": data.source if run.system == "reverse" else data.target,
        "text": experiment.text.changed(),
        "model": model.changed(),
        "training": training.changed(),
        "seed": run.seed,
    }
    inputs: dict[str, str | list[str]]
    if run.system in FEATURE_MODELS:
        inputs = dict(zip(["data", "valid"], layout.feature_data(run.system), strict=True))
    else:
        codes = layout.both_codes(experiment.bpe.model)
        inputs = {"data": layout.BINARIZED, "valid": layout.subwords("valid"), "codes": codes}
        settings |= {"source_language": data.source, "max_subwords": experiment.cleaning.max_subwords}
    return Job(
        name=f"train/{run.name}",
        step=STEP,
        rule=rule,
        settings=settings,
        inputs=inputs,
        outputs={"output": run.folder},
        options={
            "system": run.system,
            "subword_model": experiment.bpe.model,
            "gpus": machine.gpus,
            "checkpoint_minutes": machine.checkpoint_minutes,
        },
        after=[layout.ROUND_TRIP],
        in_model_environment=True,
    )
