"""Which trainings and other jobs each system would need if it ran alone."""

from pydantic import BaseModel

from sgcl.config.systems.guides import EARLY_GUIDES
from sgcl.config.systems.rankings import BY_LOSS, Ranking
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import VANILLA, Run


class Work(BaseModel):
    trainings: dict[str, int | None] = {}
    """Each `training.json`, with the percentage of its budget that was needed if not all."""
    jobs: list[str] = []
    """The names of other jobs that ran on the device."""


class Cost(BaseModel):
    run: Run
    own: Work
    guide: Work


class CostSheet(BaseModel):
    costs: list[Cost]
    devices_of_training: int
    devices_of_job: int
    on_cpu: bool
    budget: int | None
    """The vanilla's, unless it is swept or chosen."""

    @property
    def outcomes(self) -> list[str]:
        """The files that stand for the trainings and tunings."""
        paths = (
            [cost.run.outcome, *cost.own.trainings, *cost.guide.trainings] for cost in self.costs if cost.own.trainings
        )
        return sorted({path for some in paths for path in some})


def cost_sheet(plan: Plan, runs: list[Run]) -> CostSheet:
    machine = plan.experiment.machine
    return CostSheet(
        costs=[_cost(plan, run) for run in runs],
        devices_of_training=machine.gpus or machine.threads,
        devices_of_job=1 if machine.gpus else machine.threads,
        on_cpu=not machine.gpus,
        budget=None if "training.steps" in plan.experiment.sweep or plan.given else plan.experiment.training.steps,
    )


def _cost(plan: Plan, run: Run) -> Cost:
    experiment, own, guide = plan.experiment, Work(), Work()
    if experiment.is_untouched(run.system):
        return Cost(run=run, own=own, guide=guide)
    if experiment.is_distilled(run.system):
        teacher = _cost(plan, run._replace(system="mert"))
        guide.trainings = teacher.own.trainings | teacher.guide.trainings
        guide.jobs = [
            *teacher.own.jobs,
            *teacher.guide.jobs,
            *layout.distilled_shards(run.seed, experiment.recovery.shards),
        ]
    for trained in plan.decoder_models if run.system == "mert" else [run.system]:
        own.trainings[Run(trained, run.seed).outcome] = None
        if trained not in experiment.curricula:
            continue
        if experiment.recipes.of(trained).schedule.traits.follows_vanillas_bleu:
            guide.trainings[Run(VANILLA, run.seed).outcome] = None
        for ranking in filter(None, [experiment.ranking_of(trained), plan.ordering.recovery_behind(trained)]):
            _add_ranking(guide, plan, ranking, run.seed)
    if run.system == "mert":
        own.jobs.append(f"tune_weights/{layout.seed_scope(run.seed)}")
    guide.trainings = {path: part for path, part in guide.trainings.items() if path not in own.trainings}
    guide.jobs = sorted(set(guide.jobs))
    return Cost(run=run, own=own, guide=guide)


def _add_ranking(work: Work, plan: Plan, ranking: Ranking, seed: int) -> None:
    experiment, ordering, guide = plan.experiment, plan.ordering, plan.experiment.guide_of(ranking)
    if ranking.criterion in BY_LOSS or not experiment.machine.gpus:
        work.jobs.append(ordering.scores_folder(ranking, seed))
    if ranking.criterion == "audit":
        work.jobs += ["audit"] * (not experiment.machine.gpus)
        for signal in experiment.audit_signals:
            _add_ranking(work, plan, signal, experiment.seeds[0])
    if ranking.criterion == "recovery":
        work.jobs += map(layout.decoding_job, ordering.decoded(guide, seed))
    if ranking.criterion not in ("recovery", *BY_LOSS) or not ordering.is_trained(guide):
        return
    outcome = ordering.training_of(guide, seed).outcome
    percentage = EARLY_GUIDES.get(guide)
    needed_before = work.trainings.get(outcome, percentage)
    work.trainings[outcome] = percentage and needed_before and max(needed_before, percentage)
