"""What decides each training, and which files a curriculum reads."""

from collections.abc import Iterable
from typing import Any

from sgcl.config.experiment import Experiment
from sgcl.config.mert import FEATURE_MODELS
from sgcl.config.sections import GUIDE_PREFIX
from sgcl.config.systems.sweeps import Point
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import VANILLA, Run
from sgcl.results.records import Job
from sgcl.results.sweeps import recipe_of

STEP = "training.train"


def run_of(job: Job) -> Run:
    return Run(job.options["system"], job.settings["seed"])


def really_trains(experiment: Experiment, job: Job) -> bool:
    """With the first seed, a swept system only takes the model of its chosen trial."""
    return job.step == STEP and not ("choice" in job.inputs and run_of(job).seed == experiment.seeds[0])


def trials(plan: Plan, system: str) -> dict[Run, Point]:
    experiment = plan.experiment
    return {Run(name, experiment.seeds[0]): point for name, point in sorted(experiment.recipes.trials(system).items())}


def with_trials(plan: Plan, systems: Iterable[str]) -> list[str]:
    return [name for system in systems for name in (system, *plan.experiment.recipes.trials(system))]


def choice(plan: Plan, system: str) -> list[str]:
    """A swept system learns its recipe only when its job starts, from this file."""
    return [layout.choice(system)] if system in plan.swept_systems else []


def corpus_weights(plan: Plan) -> list[float]:
    weights = [corpus.weight for corpus in plan.experiment.data.train]
    return weights if len(set(weights)) > 1 else []


def settings(plan: Plan, run: Run) -> dict[str, Any]:
    experiment, data, recipe = plan.experiment, plan.experiment.data, recipe_of(plan.experiment, run)
    found: dict[str, Any] = {
        "language": data.source if run.system == "reverse" else data.target,
        "text": experiment.text,
        "seed": run.seed,
    }
    if not choice(plan, run.system):
        found |= {"model": recipe.model, "training": recipe.training}
        if run.tried_system in experiment.curricula:
            found |= {"schedule": recipe.schedule, "own_budget": recipe.own_budget}
    if run.system not in FEATURE_MODELS:
        found |= {"source_language": data.source, "max_subwords": experiment.cleaning.max_subwords}
    # The language model's text is not the corpus's alone.
    if corpus_weights(plan) and run.system != "language_model":
        found["corpus_weights"] = corpus_weights(plan)
    if plan.given:
        found |= {"given": plan.given, "own_keys": _own_keys(plan, run.tried_system)}
    return found


def auto_options(plan: Plan) -> dict[str, Any]:
    """A job applies the choice to the experiment. All of it that decides the weights is also among its settings."""
    experiment = plan.experiment.all_values() | {"name": "stored"}
    return {"experiment": experiment, "chooses_merges": plan.chooses_merges} if plan.given else {}


def _own_keys(plan: Plan, system: str) -> list[str]:
    """The keys in which a system or a guide does not follow the choice."""
    own, guide = plan.experiment.curricula.get(system), f"guides.{system.removeprefix(GUIDE_PREFIX)}."
    of_guide = [key for key in plan.keys_of_guides if key.startswith(guide) and system.startswith(GUIDE_PREFIX)]
    return sorted([*(own.own_keys if own else ()), *plan.experiment.recipes.swept_keys(system), *of_guide])


def curriculum_inputs(plan: Plan, run: Run) -> dict[str, str | list[str]]:
    """The ranking's subsets, and what else the schedule looks at: the vanilla, a guide's translations, the audit."""
    experiment, system, recipe = plan.experiment, run.tried_system, recipe_of(plan.experiment, run)
    inputs: dict[str, str | list[str]] = {}
    # Only patience can leave the vanilla with fewer steps than planned.
    may_end_early = experiment.training.patience or "training.patience" in experiment.sweep
    if may_end_early or recipe.schedule.traits.follows_vanillas_bleu:
        inputs["vanilla_outcome"] = Run(VANILLA, run.seed).outcome
    if recipe.schedule.traits.verdicts_used:
        inputs["verdicts"] = layout.VERDICTS
    if recipe.schedule.traits.spares_trusted and plan.trusted_lines:
        inputs["trusted"] = layout.TRUSTED
    if recipe.ranking and choice(plan, run.system):
        names = sorted(ranking.name for ranking in experiment.recipes.rankings(system))
        inputs["candidate_subsets"] = [layout.subsets(name, run.seed) for name in names]
    elif recipe.ranking:
        inputs["subsets"] = layout.subsets(recipe.ranking, run.seed)
    if recovery := plan.ordering.recovery_behind(system):
        inputs["recovered"] = plan.ordering.recovered(recovery, run.seed)
    return inputs


def sweep_settings(plan: Plan, system: str) -> dict[str, Any]:
    """Each trial with its recipe. The swept values follow under their own keys, by which a change is told."""
    recipes, points = plan.experiment.recipes, trials(plan, system).items()
    found: dict[str, Any] = {
        "trials": {run.system: {"point": point, "recipe": recipes.of(system, point)} for run, point in points}
    }
    for key in recipes.swept_keys(system):
        section, _, name = key.partition(".")
        found.setdefault(section, {})[name] = plan.experiment.sweep[key]
    return found
