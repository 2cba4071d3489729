# From each guide to its translation of the training set, in `decoded/`.
#
# `{decoding}` is `seed-1` for the vanilla. Other guides put their name first, as in `small/seed-1` or `theirs/all-seeds`.

from sgcl.config.systems.guides import EARLY_GUIDES

DECODING_RESOURCES = {"mem_mb": needs.model_memory(FORESEEN, copies=3), "gpu": ONE_GPU}
SHARD = {"shard": lambda wildcards: int(wildcards.shard), "shards": lambda wildcards: int(wildcards.shards)}


rule copy_early_weights:
    """Take the weights that the vanilla had part of the way through its training."""
    input:
        outcome="models/vanilla/seed-{seed}/training.json",
        weights="models/vanilla/seed-{seed}/weights",
        settings=settings(),
    output:
        output=directory("guides/{guide}/seed-{seed}/weights"),
    log:
        "logs/guides/{guide}/seed-{seed}.log",
    wildcard_constraints:
        guide=one_of(EARLY_GUIDES),
    priority: needs.SOON
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("ranking.copy_early_weights", percentage=lambda wildcards: EARLY_GUIDES[wildcards.guide]),
    shell:
        "{params.step} {input.settings:q}"


rule convert_guide:
    """Convert a guide to CTranslate2, which decodes faster than fairseq."""
    input:
        weights=lambda wildcards: inside(guides.weights(wildcards.decoding)),
        settings=settings(),
    output:
        output=directory("decoded/{decoding}/ctranslate2"),
    log:
        "logs/convert/{decoding}.log",
    wildcard_constraints:
        decoding=guides.decodings,
    priority: needs.SOON
    threads: 1
    resources:
        mem_mb=needs.model_memory(FORESEEN, copies=4),
        runtime=30,
    params:
        step=step("ranking.convert_guide"),
    shell:
        "{params.step} {input.settings:q}"


rule decode_shard:
    """Translate one shard of the training set, with a beam of 1."""
    input:
        corpus="bpe/train.pairs",
        model=lambda wildcards: inside(guides.model(wildcards.decoding)),
        environment=ENVIRONMENT,
        settings=settings(engine=experiment.recovery.engine),
    output:
        output="decoded/{decoding}/shard-{shard}-of-{shards}.pairs",
    log:
        "logs/decode/{decoding}/shard-{shard}-of-{shards}.log",
    wildcard_constraints:
        decoding=guides.decodings,
    priority: needs.EARLY
    threads: machine.threads
    resources:
        **DECODING_RESOURCES,
        runtime=needs.shard_minutes(experiment),
    params:
        step=step("ranking.decode_shard", in_model_environment=True, keeps_earlier_outputs=True, **SHARD),
    shell:
        "{params.step} {input.settings:q}"


rule segment_for_guide:
    """Prepare the training sources for a user's guide that has its own subwords."""
    input:
        corpus="corpus/train.pairs",
        binarized="binarized",
        settings=settings(lambda wildcards: guides.text_settings(wildcards.guide), language=data.source),
    output:
        output="guides/{guide}/sources.pairs",
    log:
        "logs/segment/guides/{guide}.log",
    wildcard_constraints:
        guide=one_of(guides.given_as("codes", "sentencepiece", "transformers")),
    priority: needs.EARLY
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step(
            "ranking.segment_for_guide",
            guide=lambda wildcards: experiment.guides[wildcards.guide],
            own_files=lambda wildcards: guides.own_files(wildcards.guide),
        ),
    shell:
        "{params.step} {input.settings:q}"


rule decode_with_own_guide:
    """Translate one shard with a user's fairseq or CTranslate2 model."""
    input:
        corpus=lambda wildcards: guides.sources(wildcards.guide),
        environment=ENVIRONMENT,
        settings=settings(
            lambda wildcards: guides.content(wildcards.guide), engine=lambda wildcards: guides.engine(wildcards.guide)
        ),
    output:
        output="decoded/{guide}/all-seeds/shard-{shard}-of-{shards}.pairs",
    log:
        "logs/decode/{guide}/all-seeds/shard-{shard}-of-{shards}.log",
    wildcard_constraints:
        guide=one_of(guides.given_as("fairseq", "ctranslate2")),
    priority: needs.EARLY
    threads: machine.threads
    resources:
        **DECODING_RESOURCES,
        runtime=needs.shard_minutes(experiment),
    params:
        step=step(
            "ranking.decode_shard",
            in_model_environment=True,
            keeps_earlier_outputs=True,
            trusted=lambda wildcards: experiment.guides[wildcards.guide].trusted,
            model=lambda wildcards: (own := experiment.guides[wildcards.guide]).fairseq or own.ctranslate2,
            own_files=lambda wildcards: guides.own_files(wildcards.guide),
            **SHARD,
        ),
    shell:
        "{params.step} {input.settings:q}"


rule decode_with_transformers:
    """Translate one shard with a model of transformers, whose size is not known here."""
    input:
        corpus="guides/{guide}/sources.pairs",
        environment=ENVIRONMENT,
        fetched=lambda wildcards: awaited(sources.fetched_for(experiment.guides[wildcards.guide].transformers)),
        settings=settings(lambda wildcards: guides.content(wildcards.guide)),
    output:
        output="decoded/{guide}/all-seeds/shard-{shard}-of-{shards}.pairs",
    log:
        "logs/decode/{guide}/all-seeds/shard-{shard}-of-{shards}.log",
    wildcard_constraints:
        guide=one_of(guides.given_as("transformers")),
    priority: needs.EARLY
    threads: machine.threads
    resources:
        mem_mb=needs.FOREIGN_MB,
        runtime=needs.shard_minutes(experiment, searches=20),
        gpu=ONE_GPU,
    params:
        step=step(
            "ranking.decode_with_transformers",
            in_model_environment=True,
            keeps_earlier_outputs=True,
            guide=lambda wildcards: experiment.guides[wildcards.guide],
            own_files=lambda wildcards: guides.own_files(wildcards.guide),
            **SHARD,
        ),
    shell:
        "{params.step} {input.settings:q}"


rule read_translations:
    """Read a user's own translations of the training set."""
    input:
        corpus="corpus/train.pairs",
        binarized="binarized",
        settings=settings(lambda wildcards: guides.content(wildcards.guide)),
    output:
        output="decoded/{guide}/all-seeds/translations.pairs",
    log:
        "logs/decode/{guide}/all-seeds/translations.log",
    wildcard_constraints:
        guide=one_of(guides.given_as("translations")),
    priority: needs.EARLY
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step(
            "ranking.read_translations",
            guide=lambda wildcards: experiment.guides[wildcards.guide],
            own_files=lambda wildcards: guides.own_files(wildcards.guide),
        ),
    shell:
        "{params.step} {input.settings:q}"
