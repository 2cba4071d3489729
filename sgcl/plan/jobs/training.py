"""The trainings of one seed."""

from collections.abc import Iterator
from typing import Any

from sgcl.config.experiment import Experiment
from sgcl.config.mert import FEATURE_MODELS
from sgcl.config.systems.sweeps import Point
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import VANILLA, Run
from sgcl.results.records import Job

STEP = "training.train"


def guide_jobs(plan: Plan, seed: int) -> Iterator[Job]:
    """Those that a ranking may rest on."""
    return (training_job(plan, Run(name, seed)) for name in [VANILLA, *plan.experiment.trained_guides])


def other_jobs(plan: Plan, seed: int) -> Iterator[Job]:
    experiment = plan.experiment
    return (training_job(plan, Run(name, seed)) for name in [*experiment.curricula, *experiment.feature_models])


def run_of(job: Job) -> Run:
    return Run(job.options["system"], job.settings["seed"])


def really_trains(experiment: Experiment, job: Job) -> bool:
    """With the first seed, a swept system only takes the model of its chosen trial."""
    return job.step == STEP and not ("choice" in job.inputs and run_of(job).seed == experiment.seeds[0])


def training_job(plan: Plan, run: Run, point: Point | None = None) -> Job:
    """A trial has a `point`. A swept system itself learns its recipe when the job starts, from the sweep's choice."""
    experiment, data, machine = plan.experiment, plan.experiment.data, plan.experiment.machine
    system, recipes = run.tried_system, experiment.recipes
    candidates = [] if point else recipes.points(system)
    recipe = recipes.of(system, point)
    settings: dict[str, Any] = {
        "language": data.source if system == "reverse" else data.target,
        "text": experiment.text.all_values(),
        **(
            {} if candidates else {"model": recipe.model.all_values(), "training": recipe.training.non_default_values()}
        ),
        "seed": run.seed,
    }
    inputs: dict[str, str | list[str]]
    if system in FEATURE_MODELS:
        inputs = dict(zip(["data", "valid"], layout.feature_data(system), strict=True))
    else:
        codes = layout.both_codes(experiment.bpe.model)
        inputs = {"data": layout.BINARIZED, "valid": layout.subwords("valid"), "codes": codes}
        settings |= {"source_language": data.source, "max_subwords": experiment.cleaning.max_subwords}
    if experiment.model.start_from:
        inputs["start"] = layout.START
    # The language model's text is not the corpus's alone.
    if len(set(weights := [corpus.weight for corpus in data.train])) > 1 and system != "language_model":
        settings["corpus_weights"], inputs = weights, inputs | plan.origins_input
    if system in experiment.curricula:
        if not candidates:
            settings |= {"schedule": recipe.schedule.all_values()} | ({"own_budget": True} if recipe.own_budget else {})
        # Only patience can leave the vanilla with fewer steps than planned.
        may_end_early = experiment.training.patience or "training.patience" in experiment.sweep
        # Stored records have this input for all other trainings.
        is_free = recipe.schedule.verdicts_used or (experiment.model.start_from and not experiment.sweep)
        if may_end_early or recipe.schedule.follows_vanillas_bleu or not is_free:
            inputs["vanilla_outcome"] = Run(VANILLA, run.seed).outcome
        if recipe.schedule.verdicts_used:
            inputs["verdicts"] = layout.VERDICTS
        if recipe.schedule.spares_trusted:
            inputs |= plan.trusted_input
        if recipe.ranking and candidates:
            names = [ranking.name for ranking in recipes.rankings(system)]
            inputs["candidate_subsets"] = [layout.subsets(name, run.seed) for name in sorted(names)]
        elif recipe.ranking:
            inputs["subsets"] = layout.subsets(recipe.ranking, run.seed)
        if recovery := plan.ordering.recovery_behind(system):
            inputs["recovered"] = plan.ordering.recovered(recovery, run.seed)
    if candidates:
        inputs["choice"] = layout.choice(system)
    return Job(
        name=f"train/{run.name}",
        step=STEP,
        rule=_rule(plan, system),
        settings=settings,
        inputs=inputs,
        outputs={"output": run.folder},
        options={
            "system": run.system,
            "subword_model": experiment.bpe.model,
            "gpus": machine.gpus,
            "checkpoint_minutes": machine.checkpoint_minutes,
        },
        after=[layout.ROUND_TRIP, layout.OVERLAP],
        in_model_environment=True,
    )


def _rule(plan: Plan, system: str) -> str:
    if system in plan.experiment.curricula:
        return "train_curriculum"
    return (
        "train_vanilla" if system == VANILLA else "train_feature_model" if system in FEATURE_MODELS else "train_guide"
    )
