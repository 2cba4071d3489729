# Every other criterion's scores, scores/<name>/, and its subsets, rankings/<name>/seed-<n>/.

from sgcl.curriculum.criteria import TEXT_CRITERIA


use rule score_recovery as score_other_recovery with:
    input:
        shards=lambda wildcards: ordering.decoded(ordering.guide_of(wildcards.scoring), wildcards.scope),
        corpus="corpus/train.pairs",
        binarized="binarized",
    output:
        scores="scores/{scoring}/{scope}/scores.tsv",
        translations="scores/{scoring}/{scope}/translations.pairs",
    log:
        "logs/scores/{scoring}/{scope}.log",
    benchmark:
        "benchmarks/scores/{scoring}/{scope}.tsv"
    wildcard_constraints:
        scoring=any_of(ordering.scorings_by("recovery")),
    params:
        text=lambda wildcards: recorded(ordering.text(ordering.guide_of(wildcards.scoring))),
        settings=lambda wildcards: ordering.recovery_settings(wildcards.scoring),


rule score_text:
    """Length, rarity, norm or cross-entropy."""
    input:
        binarized="binarized",
    output:
        output="scores/{scoring}/all-seeds/scores.tsv",
    log:
        "logs/scores/{scoring}/all-seeds.log",
    benchmark:
        "benchmarks/scores/{scoring}/all-seeds.tsv"
    wildcard_constraints:
        scoring=any_of(ordering.scorings_by(*TEXT_CRITERIA)),
    priority: 1
    threads: 1
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        ranking=lambda wildcards: recorded(ordering.scorings[wildcards.scoring]),
    shell:
        "{STEP} ranking.score_text --log {log:q}"
        " --binarized {input.binarized:q}"
        " --ranking {params.ranking:q}"
        " --output {output.output:q}"


rule score_loss:
    """A guide's loss on each pair."""
    input:
        binarized="binarized",
        weights=lambda wildcards: ordering.weights(ordering.guide_of(wildcards.scoring), wildcards.scope),
        environment=ancient(ENVIRONMENT),
    output:
        output="scores/{scoring}/{scope}/scores.tsv",
    log:
        "logs/scores/{scoring}/{scope}.log",
    benchmark:
        "benchmarks/scores/{scoring}/{scope}.tsv"
    wildcard_constraints:
        scoring=any_of(ordering.scorings_by("loss")),
    priority: 1
    threads: machine.threads
    resources:
        mem_mb=needs.model_memory(experiment, copies=3) + 3000,
        runtime=needs.training_minutes(experiment),
        gpu=DECODING_GPUS,
    shell:
        "{MODEL_STEP} ranking.score_loss --log {log:q}"
        " --binarized {input.binarized:q}"
        " --weights {input.weights:q}"
        " --gpus {DECODING_GPUS:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule score_at_random:
    """The control for every criterion."""
    input:
        binarized="binarized",
    output:
        output="scores/random/seed-{seed}/scores.tsv",
    log:
        "logs/scores/random/seed-{seed}.log",
    benchmark:
        "benchmarks/scores/random/seed-{seed}.tsv"
    priority: 1
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    shell:
        "{STEP} ranking.score_at_random --log {log:q}"
        " --binarized {input.binarized:q}"
        " --seed {wildcards.seed:q}"
        " --output {output.output:q}"


rule read_scores:
    """The user's own scores. The file counts by its checksum."""
    input:
        corpus="corpus/train.pairs",
        binarized="binarized",
    output:
        output="scores/{scoring}/all-seeds/scores.tsv",
    log:
        "logs/scores/{scoring}/all-seeds.log",
    benchmark:
        "benchmarks/scores/{scoring}/all-seeds.tsv"
    wildcard_constraints:
        scoring=any_of(ordering.scorings_by("file")),
    priority: 2  # A fault in the file should show before any training.
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        content=lambda wildcards: ordering.file_content(ordering.scorings[wildcards.scoring]),
        ranking=lambda wildcards: Unrecorded(recorded(ordering.scorings[wildcards.scoring])),
    shell:
        "{STEP} ranking.read_scores --log {log:q}"
        " --corpus {input.corpus:q}"
        " --binarized {input.binarized:q}"
        " --ranking {params.ranking:q}"
        " --output {output.output:q}"


rule split_ranking:
    """Cut the pairs into subsets of equal size."""
    input:
        scores=lambda wildcards: ordering.scores(ordering.rankings[wildcards.ranking], wildcards.seed),
    output:
        output="rankings/{ranking}/seed-{seed}/subsets.tsv",
    log:
        "logs/split/{ranking}/seed-{seed}.log",
    benchmark:
        "benchmarks/split/{ranking}/seed-{seed}.tsv"
    wildcard_constraints:
        ranking=any_of(sorted(ordering.rankings.keys() - {"recovery"})),
    priority: 1
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        subsets=lambda wildcards: ordering.rankings[wildcards.ranking].subsets or experiment.curriculum.subsets,
        ranking=lambda wildcards: Unrecorded(recorded(ordering.rankings[wildcards.ranking])),
    shell:
        "{STEP} ranking.split --log {log:q}"
        " --scores {input.scores:q}"
        " --count {params.subsets:q}"
        " --ranking {params.ranking:q}"
        " --seed {wildcards.seed:q}"
        " --output {output.output:q}"
