"""The system `distilled`: MERT's combination translates the training set, and one model learns from that."""

from collections.abc import Iterator

from sgcl.config.mert import DISTILLED
from sgcl.plan.jobs.evaluation import translation
from sgcl.plan.jobs.mert import decoding_job
from sgcl.plan.jobs.training import training_job
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import BINARIZED, Run
from sgcl.results.records import Job


def jobs(plan: Plan, seed: int) -> Iterator[Job]:
    experiment, run, teacher = plan.experiment, Run(DISTILLED, seed), Run("mert", seed)
    if not experiment.is_distilled(DISTILLED):
        return
    shards = layout.distilled_shards(seed, experiment.recovery.shards)
    for shard, (name, output) in enumerate(shards.items(), 1):
        job = decoding_job(plan, teacher, "train", name, "mert.translate_training_set")
        job.settings["mert.distillation_beam"] = experiment.mert.distillation_beam
        job.inputs["outcome"], job.outputs = teacher.outcome, {"output": output}
        job.options |= {"shard": shard, "shards": len(shards), "search_log": f"logs/search/{name}.log"}
        yield job
    yield Job(
        name=f"binarize/{run.name}",
        step="mert.distillation_corpus",
        settings={"max_subwords": experiment.cleaning.max_subwords},
        inputs={"corpus": layout.subwords("train"), "data": BINARIZED, "shards": list(shards.values())},
        outputs={"output": (data := layout.distilled_data(seed))},
    )
    training = training_job(plan, run)
    training.rule, training.inputs["data"] = "train_distilled", data
    yield training
    yield from (translation(plan, run, name) for name in plan.sets)
