# The system `distilled`: MERT's combination translates the training set, and one model learns from that.


rule translate_training_set:
    """Translate one shard of the training set under the tuned weights."""
    input:
        corpus="corpus/train.pairs",
        subwords="bpe/train.pairs",
        features=FEATURES,
        outcome="mert/seed-{seed}/weights.json",
        environment=ENVIRONMENT,
        settings=settings(COMBINATION, {"mert.distillation_beam": experiment.mert.distillation_beam}),
    output:
        output="distillation/seed-{seed}/shard-{shard}-of-{shards}.pairs",
    log:
        "logs/distillation/seed-{seed}/shard-{shard}-of-{shards}.log",
    threads: machine.threads
    resources:
        **COMBINATION_RESOURCES,
        runtime=needs.shard_minutes(experiment, searches=experiment.mert.distillation_beam * len(FEATURES)),
    params:
        step=step(
            "mert.translate_training_set",
            **DECODER | {"implied": [*DECODER["implied"], "systems"]},
            **SHARD,
        ),
    shell:
        "{params.step} {input.settings:q}"


rule distillation_corpus:
    """Binarize the training sources with those translations."""
    input:
        corpus="bpe/train.pairs",
        data="binarized",
        shards=lambda wildcards: list(layout.distilled_shards(seed_in(wildcards), experiment.recovery.shards).values()),
        settings=settings(max_subwords=experiment.cleaning.max_subwords),
    output:
        output=directory("distillation/seed-{seed}/binarized"),
    log:
        "logs/binarize/distilled/seed-{seed}.log",
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("mert.distillation_corpus"),
    shell:
        "{params.step} {input.settings:q}"


rule train_distilled:
    """Train one model on that corpus."""
    input:
        data="distillation/seed-{seed}/binarized",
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
        system=one_of(filter(experiment.is_distilled, experiment.systems)),
    threads: TRAINING_THREADS
    resources:
        **TRAINING_RESOURCES,
    params:
        step=TRAIN,
    shell:
        "{params.step} {input.settings:q}"
