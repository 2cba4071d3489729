# The trained models and other features, to tuned weights and the translations of the system `mert`.
#
# Each round's lists go to checkpoints/mert/, which no rule declares, so a stopped job goes on by round.

FEATURES = [
    *expand(WEIGHTS, system=plan.decoder_models, allow_missing=True),
    *(["features/lexical"] if "lexical" in experiment.mert.features else []),
]
SINGLE_SYSTEMS = "translations/{system}/seed-{{seed}}/{set}.txt"


rule tune_weights:
    """Minimum error rate training: decode the validation set, optimise, and repeat."""
    input:
        corpus="corpus/valid.pairs",
        subwords="bpe/valid.pairs",
        features=FEATURES,
        translations=expand(SINGLE_SYSTEMS, system=experiment.combined_systems, set="valid"),
        environment=ancient(ENVIRONMENT),
    output:
        record="mert/seed-{seed}/weights.json",
        output="translations/mert/seed-{seed}/valid.txt",
        beside_record=expand("mert/seed-{{seed}}/{name}", name=["rounds.tsv", "surface.tsv", "pool.nbest"]),
    log:
        "logs/tune_weights/seed-{seed}.log",
    benchmark:
        "benchmarks/tune_weights/seed-{seed}.tsv"
    threads: machine.threads
    resources:
        mem_mb=needs.decoder_memory(experiment),
        runtime=60 * experiment.mert.rounds,
        gpu=DECODING_GPUS,
    params:
        content=plan.mert_content,
        systems=experiment.combined_systems,
        parts=lambda wildcards: plan.decoder_parts(wildcards.seed),
    shell:
        "{STEP} mert.tune_weights --log {log:q}"
        " --corpus {input.corpus:q}"
        " --subwords {input.subwords:q}"
        " --systems {params.systems:q}"
        " --translations {input.translations:q}"
        " --parts {params.parts:q}"
        " --seed {wildcards.seed:q}"
        " --checkpoint-root checkpoints/mert/seed-{wildcards.seed}"
        " --machine {plan.machine_json:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --search-log logs/search/seed-{wildcards.seed}/valid.log"
        " --record {output.record:q}"
        " --output {output.output:q}"


rule translate_tuned:
    """Decode a test set with the tuned weights."""
    input:
        corpus="corpus/{set}.pairs",
        subwords="bpe/{set}.pairs",
        features=FEATURES,
        record="mert/seed-{seed}/weights.json",
        translations=expand(SINGLE_SYSTEMS, system=experiment.combined_systems, set="{set}"),
        environment=ancient(ENVIRONMENT),
    output:
        lists="mert/seed-{seed}/lists/{set}.nbest",
        output="translations/mert/seed-{seed}/{set}.txt",
    log:
        "logs/translate/mert/seed-{seed}/{set}.log",
    benchmark:
        "benchmarks/translate/mert/seed-{seed}/{set}.tsv"
    wildcard_constraints:
        set=any_of(experiment.data.test_sets),
    threads: machine.threads
    resources:
        mem_mb=needs.decoder_memory(experiment),
        runtime=240,
        gpu=DECODING_GPUS,
    params:
        content=plan.mert_content,
        systems=experiment.combined_systems,
        parts=lambda wildcards: plan.decoder_parts(wildcards.seed),
    shell:
        "{STEP} mert.translate_tuned --log {log:q}"
        " --corpus {input.corpus:q}"
        " --subwords {input.subwords:q}"
        " --record {input.record:q}"
        " --systems {params.systems:q}"
        " --translations {input.translations:q}"
        " --parts {params.parts:q}"
        " --machine {plan.machine_json:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --search-log logs/search/seed-{wildcards.seed}/{wildcards.set}.log"
        " --lists {output.lists:q}"
        " --output {output.output:q}"
