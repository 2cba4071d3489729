# binarized/ to a trained system: models/<system>/seed-<n>/.
#
# Checkpoints go to checkpoints/, which no rule declares: Snakemake deletes the outputs of a job that fails.

WEIGHTS = "models/{system}/seed-{seed}/weights"
TABLES = ["phases", "checks", "log", "validations"]


rule train_vanilla:
    """Train on all pairs from the first step."""
    input:
        data="binarized",
        valid="bpe/valid.pairs",
        environment=ancient(ENVIRONMENT),
    output:
        weights=directory(WEIGHTS),
        record="models/{system}/seed-{seed}/training.json",
        tables=expand("models/{{system}}/seed-{{seed}}/{table}.tsv", table=TABLES),
    log:
        "logs/train/{system}/seed-{seed}.log",
    benchmark:
        "benchmarks/train/{system}/seed-{seed}.tsv"
    wildcard_constraints:
        system="vanilla",
    priority: 1
    threads: machine.threads * max(1, machine.gpus)
    resources:
        mem_mb=needs.training_memory(experiment),
        runtime=needs.training_minutes(experiment),
        gpu=machine.gpus,
    params:
        language=experiment.data.target,
        text=recorded(experiment.text),
        model=recorded(experiment.model),
        training=recorded(experiment.training.with_shares_in_steps()),
        basis=lambda wildcards: plan.basis_json(wildcards.system),
    shell:
        "{MODEL_STEP} training.train --log {log:q}"
        " --data {input.data:q}"
        " --valid {input.valid:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --model {params.model:q}"
        " --training {params.training:q}"
        " --seed {wildcards.seed:q}"
        " --checkpoint-root checkpoints/{wildcards.system}/seed-{wildcards.seed}"
        " --checkpoint-minutes {machine.checkpoint_minutes:q}"
        " --gpus {machine.gpus:q}"
        " --threads {threads:q}"
        " --basis {params.basis:q}"
        " --weights {output.weights:q}"
        " --record {output.record:q}"


rule train_curriculum:
    """Train a new model, with the vanilla's budget, on the pairs that its schedule opens."""
    input:
        data="binarized",
        valid="bpe/valid.pairs",
        subsets=lambda wildcards: ordering.subsets(wildcards.system, wildcards.seed),
        recovered=lambda wildcards: ordering.recovered(wildcards.system, wildcards.seed),
        vanilla_record="models/vanilla/seed-{seed}/training.json",
        environment=ancient(ENVIRONMENT),
    output:
        weights=directory(WEIGHTS),
        record="models/{system}/seed-{seed}/training.json",
        tables=expand("models/{{system}}/seed-{{seed}}/{table}.tsv", table=TABLES),
    log:
        "logs/train/{system}/seed-{seed}.log",
    benchmark:
        "benchmarks/train/{system}/seed-{seed}.tsv"
    wildcard_constraints:
        system=any_of(experiment.curricula),
    priority: 1
    threads: machine.threads * max(1, machine.gpus)
    resources:
        mem_mb=needs.training_memory(experiment),
        runtime=needs.training_minutes(experiment),
        gpu=machine.gpus,
    params:
        language=experiment.data.target,
        text=recorded(experiment.text),
        model=recorded(experiment.model),
        training=recorded(experiment.training.with_shares_in_steps()),
        basis=lambda wildcards: plan.basis_json(wildcards.system),
        schedule=lambda wildcards: recorded(experiment.schedule_of(wildcards.system)),
    shell:
        "{MODEL_STEP} training.train --log {log:q}"
        " --data {input.data:q}"
        " --valid {input.valid:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --model {params.model:q}"
        " --training {params.training:q}"
        " --seed {wildcards.seed:q}"
        " --schedule {params.schedule:q}"
        " --subsets {input.subsets:q}"
        " --recovered {input.recovered:q}"
        " --vanilla-record {input.vanilla_record:q}"
        " --checkpoint-root checkpoints/{wildcards.system}/seed-{wildcards.seed}"
        " --checkpoint-minutes {machine.checkpoint_minutes:q}"
        " --gpus {machine.gpus:q}"
        " --threads {threads:q}"
        " --basis {params.basis:q}"
        " --weights {output.weights:q}"
        " --record {output.record:q}"
