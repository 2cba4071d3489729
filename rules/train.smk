# From `binarized/` to `models/`. A sweep's trials are systems too, with names like `fixed@learning_rate-0.007`.

MODEL = "models/{system}/seed-{seed}"
MODEL_FILES = {
    "weights": directory(f"{MODEL}/weights"),
    "outcome": f"{MODEL}/training.json",
    "manifest": f"{MODEL}/manifest.json",
    "tables": [f"{MODEL}/{name}.tsv" for name in ("log", "validations", "phases", "checks")],
}
# With these a model translates raw text, whatever becomes of the corpus.
TEXT_FILES = [f"{MODEL}/{name}" for name in (*CODES, "valid.pairs")]
START = "pretrained" if experiment.model.start_from else []
# Whichever training comes first makes the choice for `training.minutes` from these.
AUTO_INPUTS = ["binarized", "bpe/valid.pairs", *MERGES] if plan.given else []
# The checks on the corpus come first, so that what they find is seen before weeks of training.
BEFORE_TRAINING = awaited([layout.ENVIRONMENT, "round_trip.tsv", "overlap.tsv", *AUTO_INPUTS])
TRAINING_THREADS = machine.threads * max(1, machine.gpus)
TRAINING_RESOURCES = {
    "mem_mb": needs.training_memory(FORESEEN),
    "runtime": needs.training_minutes(FORESEEN),
    "gpu": machine.gpus,
    "nodes": machine.nodes,
}
TRAIN = step(
    "training.train",
    training.auto_options(plan),
    in_model_environment=True,
    system=lambda wildcards: wildcards.system,
    subword_model=experiment.bpe.model,
    checkpoint_minutes=machine.checkpoint_minutes,
    engines_to_try=guides.ctranslate2_engines if machine.gpus else [],
    implied=["candidate_subsets"],
)
# The origins tell which pair has which corpus's `weight`.
WEIGHTED = ORIGINS if training.corpus_weights(plan) else []


rule train_vanilla:
    """Train the baseline on the whole corpus. If it is swept, it takes the recipe that validation chose."""
    input:
        data="binarized",
        valid="bpe/valid.pairs",
        codes=CODES,
        start=START,
        origins=WEIGHTED,
        choice=lambda wildcards: training.choice(plan, wildcards.system),
        before=BEFORE_TRAINING,
        settings=settings(lambda wildcards: training.settings(plan, run_in(wildcards))),
    output:
        **MODEL_FILES,
        text_files=TEXT_FILES,
    log:
        "logs/train/{system}/seed-{seed}.log",
    wildcard_constraints:
        system=one_of(training.with_trials(plan, ["vanilla"])),
    priority: needs.SOON
    threads: TRAINING_THREADS
    resources:
        **TRAINING_RESOURCES,
    params:
        step=TRAIN,
    shell:
        "{params.step} {input.settings:q}"


rule train_guide:
    """Train another model than the vanilla to translate the training set."""
    input:
        data="binarized",
        valid="bpe/valid.pairs",
        codes=CODES,
        start=START,
        origins=WEIGHTED,
        before=BEFORE_TRAINING,
        settings=settings(lambda wildcards: training.settings(plan, run_in(wildcards))),
    output:
        **MODEL_FILES,
        text_files=TEXT_FILES,
    log:
        "logs/train/{system}/seed-{seed}.log",
    wildcard_constraints:
        system=one_of(experiment.trained_guides),
    priority: needs.SOON
    threads: TRAINING_THREADS
    resources:
        **TRAINING_RESOURCES,
    params:
        step=TRAIN,
    shell:
        "{params.step} {input.settings:q}"


rule train_curriculum:
    """Train a new model on a ranking's subsets, which its schedule opens from easy to hard."""
    input:
        unpack(lambda wildcards: training.curriculum_inputs(plan, run_in(wildcards))),
        data="binarized",
        valid="bpe/valid.pairs",
        codes=CODES,
        start=START,
        origins=WEIGHTED,
        choice=lambda wildcards: training.choice(plan, wildcards.system),
        before=BEFORE_TRAINING,
        settings=settings(lambda wildcards: training.settings(plan, run_in(wildcards))),
    output:
        **MODEL_FILES,
        text_files=TEXT_FILES,
    log:
        "logs/train/{system}/seed-{seed}.log",
    wildcard_constraints:
        system=one_of(training.with_trials(plan, experiment.curricula)),
    priority: needs.SOON
    threads: TRAINING_THREADS
    resources:
        **TRAINING_RESOURCES,
    params:
        step=TRAIN,
    shell:
        "{params.step} {input.settings:q}"
