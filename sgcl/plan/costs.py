"""Which trainings and jobs each system would need if it ran alone."""

from pathlib import Path

from sgcl.config.guides import EARLY_GUIDES
from sgcl.config.rankings import Ranking
from sgcl.plan.plan import Plan
from sgcl.steps.evaluation.count_costs import Bill, Bills, Work


def bills_of(plan: Plan) -> Bills:
    experiment, machine = plan.experiment, plan.experiment.machine
    return Bills(
        bills=[_bill(plan, system, seed) for seed in experiment.seeds for system in experiment.systems_of(seed)],
        devices_of_training=machine.gpus or machine.threads,
        devices_of_job=1 if machine.gpus else machine.threads,
        on_cpu=not machine.gpus,
    )


def records_in(bills: Bills) -> list[str]:
    return sorted({str(path) for bill in bills.bills for path in (*bill.own.trainings, *bill.guide.trainings)})


def _bill(plan: Plan, system: str, seed: int) -> Bill:
    experiment, own, guide = plan.experiment, Work(), Work()
    for trained in plan.decoder_models if system == "mert" else [system]:
        own.trainings[_record(trained, seed)] = None
        if trained not in experiment.curricula:
            continue
        if experiment.schedule_of(trained).follows_vanillas_bleu:
            guide.trainings[_record("vanilla", seed)] = None
        for ranking in filter(None, [experiment.ranking_of(trained), plan.ordering.recovery_behind(trained)]):
            _add_ranking(guide, plan, ranking, seed)
    if system == "mert":
        own.jobs.add(Path(f"benchmarks/tune_weights/seed-{seed}.tsv"))
    guide.trainings = {path: steps for path, steps in guide.trainings.items() if path not in own.trainings}
    return Bill(system=system, seed=seed, own=own, guide=guide)


def _add_ranking(work: Work, plan: Plan, ranking: Ranking, seed: int) -> None:
    experiment, ordering = plan.experiment, plan.ordering
    guide = experiment.guide_of(ranking)
    scope = ordering.scope(guide, seed)
    if ranking.criterion == "loss" or not experiment.machine.gpus:
        work.jobs.add(Path(f"benchmarks/{ordering.scores_folder(ranking, seed)}.tsv"))
    if ranking.criterion == "recovery":
        for shard in ordering.decoded(guide, scope):
            work.jobs.add(Path("benchmarks/decode", *Path(shard).parts[1:]).with_suffix(".tsv"))
    if ranking.criterion not in ("recovery", "loss") or ordering.own_guide(guide).files:
        return
    if guide in EARLY_GUIDES:
        steps, record = max(1, round(experiment.training.steps * EARLY_GUIDES[guide] / 100)), _record("vanilla", seed)
        needed_before = work.trainings.get(record, steps)
        work.trainings[record] = needed_before and max(needed_before, steps)
    else:
        work.trainings[Path(ordering.weights(guide, scope)).with_name("training.json")] = None


def _record(trained: str, seed: int) -> Path:
    return Path(f"models/{trained}/seed-{seed}/training.json")
