# The vanilla's translations of the training set, their scores, and the subsets: rankings/recovery/seed-<n>/.

VANILLA = "models/vanilla/seed-{seed}/weights"
CONVERTED = "decoded/seed-{seed}/ctranslate2"


rule convert_guide:
    """Convert the vanilla's best checkpoint for CTranslate2."""
    input:
        weights=VANILLA,
        environment=ancient(ENVIRONMENT),
    output:
        output=directory(CONVERTED),
    log:
        "logs/convert/seed-{seed}.log",
    benchmark:
        "benchmarks/convert/seed-{seed}.tsv"
    priority: 1
    threads: 1
    resources:
        mem_mb=needs.model_memory(experiment, copies=4),
        runtime=30,
    shell:
        "{MODEL_STEP} ranking.convert_guide --log {log:q}" " --weights {input.weights:q}" " --output {output.output:q}"


rule decode_shard:
    """Translate one shard of the training sources with beam size 1."""
    input:
        corpus="bpe/train.pairs",
        model=VANILLA if experiment.recovery.engine == "fairseq" else CONVERTED,
        environment=ancient(ENVIRONMENT),
    output:
        output="decoded/seed-{seed}/shard-{shard}-of-{shards}.pairs",
    log:
        "logs/decode/seed-{seed}/shard-{shard}-of-{shards}.log",
    benchmark:
        "benchmarks/decode/seed-{seed}/shard-{shard}-of-{shards}.tsv"
    wildcard_constraints:
        shard=r"\d+",
        shards=r"\d+",
    priority: 1
    threads: machine.threads
    resources:
        mem_mb=needs.model_memory(experiment, copies=3),
        runtime=needs.decoding_minutes(experiment),
        gpu=DECODING_GPUS,
    params:
        engine=experiment.recovery.engine,
    shell:
        "{MODEL_STEP} ranking.decode_shard --log {log:q}"
        " --corpus {input.corpus:q}"
        " --model {input.model:q}"
        " --engine {params.engine:q}"
        " --shard {wildcards.shard:q}"
        " --shards {wildcards.shards:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule score_recovery:
    """Score each translation against its reference."""
    input:
        shards=ordering.decoded("vanilla", "seed-{seed}"),
        corpus="corpus/train.pairs",
        binarized="binarized",
    output:
        scores="recovery/seed-{seed}/scores.tsv",
        translations="recovery/seed-{seed}/translations.pairs",
    log:
        "logs/recovery/seed-{seed}.log",
    benchmark:
        "benchmarks/recovery/seed-{seed}.tsv"
    priority: 1
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        language=experiment.data.target,
        text=recorded(experiment.text),
        settings=recorded(experiment.recovery, only=["metric", "smoothing"]),
    shell:
        "{STEP} ranking.score_recovery --log {log:q}"
        " --shards {input.shards:q}"
        " --corpus {input.corpus:q}"
        " --binarized {input.binarized:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --settings {params.settings:q}"
        " --threads {threads:q}"
        " --scores {output.scores:q}"
        " --translations {output.translations:q}"


rule split_corpus:
    """Cut the pairs into subsets of equal size, from easy to hard."""
    input:
        scores=lambda wildcards: ordering.scores(RECOVERY, wildcards.seed),
    output:
        output="rankings/recovery/seed-{seed}/subsets.tsv",
    log:
        "logs/split/seed-{seed}.log",
    benchmark:
        "benchmarks/split/seed-{seed}.tsv"
    priority: 1
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        subsets=experiment.curriculum.subsets,
    shell:
        "{STEP} ranking.split --log {log:q}"
        " --scores {input.scores:q}"
        " --count {params.subsets:q}"
        " --seed {wildcards.seed:q}"
        " --output {output.output:q}"
