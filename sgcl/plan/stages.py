"""The stages by which the terminal groups a run's jobs."""

from collections.abc import Iterable

from sgcl.results.records import Job

_STAGES = ("fetch", "data", "audit", "vanilla", "ranking", "curriculum", "mert", "distillation", "evaluation")
_OF_PACKAGE = {"text": "data", "training": "fetch"}
_OF_RULE = {
    "download_file": "fetch",
    "import_start": "data",
    "audit_corpus": "audit",
    "train_vanilla": "vanilla",
    "train_guide": "ranking",
    "train_curriculum": "curriculum",
    "choose_point": "evaluation",
    "train_feature_model": "mert",
    **dict.fromkeys(["translate_training_set", "distillation_corpus", "train_distilled"], "distillation"),
}


def stage_of(job: Job) -> str:
    package = job.step.partition(".")[0]
    return _OF_RULE.get(job.rule) or _OF_PACKAGE.get(package, package)


def by_stage(jobs: Iterable[Job]) -> dict[str, list[Job]]:
    """In the order of the pipeline, without the stages that have no job."""
    stages: dict[str, list[Job]] = {stage: [] for stage in _STAGES}
    for job in jobs:
        stages[stage_of(job)].append(job)
    return {stage: jobs for stage, jobs in stages.items() if jobs}
