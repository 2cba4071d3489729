# Each system's translations of each set, and their scores: summary.tsv for test sets, and validation.tsv.

SETS_OF_TABLE = {"summary": experiment.data.test_sets, "validation": ["valid"]}


rule translate_set:
    """Translate a validation or test set with one system's best checkpoints."""
    input:
        corpus="bpe/{set}.pairs",
        weights=WEIGHTS,
        environment=ancient(ENVIRONMENT),
    output:
        output="translations/{system}/seed-{seed}/{set}.txt",
    log:
        "logs/translate/{system}/seed-{seed}/{set}.log",
    benchmark:
        "benchmarks/translate/{system}/seed-{seed}/{set}.tsv"
    # Ahead of further trainings, so that a report during the run has scores.
    priority: 2
    threads: machine.threads
    resources:
        mem_mb=needs.model_memory(experiment, copies=2 * experiment.training.keep_best),
        runtime=240,
        gpu=DECODING_GPUS,
    params:
        language=experiment.data.target,
        text=recorded(experiment.text),
        settings=recorded(experiment.evaluation),
    shell:
        "{MODEL_STEP} evaluation.translate_set --log {log:q}"
        " --corpus {input.corpus:q}"
        " --weights {input.weights:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --settings {params.settings:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule summarize:
    """Score all systems, and test each against the vanilla."""
    input:
        sets=lambda wildcards: expand("corpus/{set}.pairs", set=SETS_OF_TABLE[wildcards.table]),
        translations=lambda wildcards: [
            f"{folder}/{name}.txt"
            for name in SETS_OF_TABLE[wildcards.table]
            for folder in plan.for_each_seed("translations/{system}/seed-{seed}", experiment.systems)
        ],
    output:
        output="{table}.tsv",
    log:
        "logs/summarize/{table}.log",
    benchmark:
        "benchmarks/summarize/{table}.tsv"
    wildcard_constraints:
        table=any_of(SETS_OF_TABLE),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        seeds=experiment.seeds,
        systems=experiment.systems,
        language=experiment.data.target,
        lowercase=experiment.text.lowercase,
    shell:
        "{STEP} evaluation.summarize --log {log:q}"
        " --sets {input.sets:q}"
        " --seeds {params.seeds:q}"
        " --systems {params.systems:q}"
        " --translations {input.translations:q}"
        " --language {params.language:q}"
        " --lowercase {params.lowercase:q}"
        " --output {output.output:q}"
