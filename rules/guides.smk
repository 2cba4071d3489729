# The translations of the training set by a guide other than the finished vanilla: decoded/<guide>/.

from sgcl.config.guides import EARLY_GUIDES

MADE_HERE = [*EARLY_GUIDES, *ordering.guides_with("model", "training")]


rule copy_early_weights:
    """The vanilla at a share of its steps."""
    input:
        record="models/vanilla/{scope}/training.json",
        weights="models/vanilla/{scope}/weights",
    output:
        output=directory("guides/vanilla-{percentage}/{scope}/weights"),
    log:
        "logs/guides/vanilla-{percentage}/{scope}.log",
    benchmark:
        "benchmarks/guides/vanilla-{percentage}/{scope}.tsv"
    priority: 1
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    shell:
        "{STEP} ranking.copy_early_weights --log {log:q}"
        " --record {input.record:q}"
        " --weights {input.weights:q}"
        " --percentage {wildcards.percentage:q}"
        " --output {output.output:q}"


use rule train_vanilla as train_guide with:
    wildcard_constraints:
        system=any_of(experiment.trained_guides),
    params:
        model=lambda wildcards: recorded(experiment.shape_of(wildcards.system)[0]),
        training=lambda wildcards: recorded(experiment.shape_of(wildcards.system)[1]),


use rule convert_guide as convert_other_guide with:
    input:
        weights=lambda wildcards: ordering.weights(wildcards.guide, wildcards.scope),
        environment=ancient(ENVIRONMENT),
    output:
        output=directory("decoded/{guide}/{scope}/ctranslate2"),
    log:
        "logs/convert/{guide}/{scope}.log",
    benchmark:
        "benchmarks/convert/{guide}/{scope}.tsv"
    wildcard_constraints:
        guide=any_of(MADE_HERE),


rule segment_for_guide:
    """The training sources in the subwords of the user's model."""
    input:
        corpus="corpus/train.pairs",
        binarized="binarized",
    output:
        output="guides/{guide}/sources.pairs",
    log:
        "logs/segment/guides/{guide}.log",
    benchmark:
        "benchmarks/segment/guides/{guide}.tsv"
    wildcard_constraints:
        guide=any_of(ordering.guides_with("codes", "sentencepiece")),
    priority: 2  # A fault in the user's files should show before any training.
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        content=lambda wildcards: ordering.guide_content(wildcards.guide),
        guide=lambda wildcards: Unrecorded(recorded(experiment.guides[wildcards.guide])),
        language=experiment.data.source,
        text=lambda wildcards: recorded(ordering.text(wildcards.guide)),
    shell:
        "{STEP} ranking.segment_for_guide --log {log:q}"
        " --corpus {input.corpus:q}"
        " --binarized {input.binarized:q}"
        " --guide {params.guide:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule decode_with_guide:
    """Translate one shard of the training sources with beam size 1. The user's files count by their checksums."""
    input:
        corpus=lambda wildcards: ordering.sources(wildcards.guide),
        model=lambda wildcards: ordering.model_made_here(wildcards.guide, wildcards.scope),
        environment=ancient(ENVIRONMENT),
    output:
        output="decoded/{guide}/{scope}/shard-{shard}-of-{shards}.pairs",
    log:
        "logs/decode/{guide}/{scope}/shard-{shard}-of-{shards}.log",
    benchmark:
        "benchmarks/decode/{guide}/{scope}/shard-{shard}-of-{shards}.tsv"
    wildcard_constraints:
        guide=any_of([*MADE_HERE, *ordering.guides_with("fairseq", "ctranslate2")]),
        shard=r"\d+",
        shards=r"\d+",
    priority: 2
    threads: machine.threads
    resources:
        mem_mb=needs.model_memory(experiment, copies=3),
        runtime=needs.decoding_minutes(experiment),
        gpu=DECODING_GPUS,
    params:
        content=lambda wildcards: ordering.guide_content(wildcards.guide),
        model=lambda wildcards: ordering.model(wildcards.guide, wildcards.scope),
        engine=lambda wildcards: ordering.engine(wildcards.guide),
    shell:
        "{MODEL_STEP} ranking.decode_shard --log {log:q}"
        " --corpus {input.corpus:q}"
        " --model {params.model:q}"
        " --engine {params.engine:q}"
        " --shard {wildcards.shard:q}"
        " --shards {wildcards.shards:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule read_translations:
    """Translations made elsewhere, by the numbers of the kept lines."""
    input:
        corpus="corpus/train.pairs",
        binarized="binarized",
    output:
        output="decoded/{guide}/all-seeds/translations.pairs",
    log:
        "logs/decode/{guide}/all-seeds/translations.log",
    benchmark:
        "benchmarks/decode/{guide}/all-seeds/translations.tsv"
    wildcard_constraints:
        guide=any_of(ordering.guides_with("translations")),
    priority: 2
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        content=lambda wildcards: ordering.guide_content(wildcards.guide),
        guide=lambda wildcards: Unrecorded(recorded(experiment.guides[wildcards.guide])),
    shell:
        "{STEP} ranking.read_translations --log {log:q}"
        " --corpus {input.corpus:q}"
        " --binarized {input.binarized:q}"
        " --guide {params.guide:q}"
        " --output {output.output:q}"
