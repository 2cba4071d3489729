# The trained systems' k-best lists, to tuned weights and the translations of the system `mert`.


def for_each_trained_system(pattern):
    return expand(pattern, system=experiment.trained_systems, allow_missing=True)


rule list_candidates:
    """Decode one set into k-best lists, with one system's averaged checkpoint."""
    input:
        corpus="bpe/{set}.pairs",
        weights=WEIGHTS,
        environment=ancient(ENVIRONMENT),
    output:
        output="mert/seed-{seed}/lists/{system}/{set}.jsonl",
    log:
        "logs/list_candidates/{system}/seed-{seed}/{set}.log",
    benchmark:
        "benchmarks/list_candidates/{system}/seed-{seed}/{set}.tsv"
    threads: machine.threads
    resources:
        mem_mb=needs.model_memory(experiment, copies=6),
        runtime=240,
        gpu=DECODING_GPUS,
    params:
        length=experiment.mert.candidates,
    shell:
        "{MODEL_STEP} list_candidates --log {log:q}"
        " --corpus {input.corpus:q}"
        " --weights {input.weights:q}"
        " --size {params.length:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule score_candidates:
    """Pool the lists, and score every candidate under every system."""
    input:
        corpus="bpe/{set}.pairs",
        lists=for_each_trained_system("mert/seed-{seed}/lists/{system}/{set}.jsonl"),
        weights=for_each_trained_system(WEIGHTS),
        environment=ancient(ENVIRONMENT),
    output:
        output="mert/seed-{seed}/candidates/{set}.jsonl",
    log:
        "logs/score_candidates/seed-{seed}/{set}.log",
    benchmark:
        "benchmarks/score_candidates/seed-{seed}/{set}.tsv"
    threads: machine.threads
    resources:
        mem_mb=needs.model_memory(experiment, copies=6),
        runtime=240,
        gpu=DECODING_GPUS,
    params:
        systems=experiment.trained_systems,
        language=experiment.data.target,
        text=recorded(experiment.text),
    shell:
        "{MODEL_STEP} score_candidates --log {log:q}"
        " --corpus {input.corpus:q}"
        " --lists {input.lists:q}"
        " --systems {params.systems:q}"
        " --weights {input.weights:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule tune_weights:
    """Minimum error rate training on the validation set."""
    input:
        candidates="mert/seed-{seed}/candidates/valid.jsonl",
        corpus="corpus/valid.pairs",
        translations=for_each_trained_system("translations/{system}/seed-{seed}/valid.txt"),
    output:
        output="mert/seed-{seed}/weights.json",
    log:
        "logs/tune_weights/seed-{seed}.log",
    benchmark:
        "benchmarks/tune_weights/seed-{seed}.tsv"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        systems=experiment.trained_systems,
        language=experiment.data.target,
        lowercase=experiment.text.lowercase,
        restarts=experiment.mert.restarts,
    shell:
        "{STEP} tune_weights --log {log:q}"
        " --candidates {input.candidates:q}"
        " --corpus {input.corpus:q}"
        " --systems {params.systems:q}"
        " --translations {input.translations:q}"
        " --language {params.language:q}"
        " --lowercase {params.lowercase:q}"
        " --restarts {params.restarts:q}"
        " --seed {wildcards.seed:q}"
        " --output {output.output:q}"


rule rerank:
    """Apply the weights to one set's candidates."""
    input:
        candidates="mert/seed-{seed}/candidates/{set}.jsonl",
        weights="mert/seed-{seed}/weights.json",
        translations=for_each_trained_system("translations/{system}/seed-{seed}/{set}.txt"),
    output:
        output="translations/mert/seed-{seed}/{set}.txt",
    log:
        "logs/rerank/seed-{seed}/{set}.log",
    benchmark:
        "benchmarks/rerank/seed-{seed}/{set}.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        systems=experiment.trained_systems,
    shell:
        "{STEP} rerank --log {log:q}"
        " --candidates {input.candidates:q}"
        " --weights {input.weights:q}"
        " --systems {params.systems:q}"
        " --translations {input.translations:q}"
        " --output {output.output:q}"
