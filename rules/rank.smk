# From each criterion to a score for each training pair, and from those scores to subsets in `rankings/`.
#
# `{scoring}` is `recovery` for the paper's criterion, and otherwise a folder such as `scores/length`.

from sgcl.config.systems.rankings import BY_LOSS
from sgcl.curriculum.criteria import TEXT_CRITERIA
from sgcl.plan.scorings import Scorings

scorings = Scorings(plan)


rule score_recovery:
    """Score how well the guide's translation recovers each reference."""
    input:
        binarized="binarized",
        shards=lambda wildcards: scorings.decoded(wildcards.scoring, seed_in(wildcards)),
        corpus="corpus/train.pairs",
        settings=settings(lambda wildcards: scorings.recovery_settings(wildcards.scoring), language=data.target),
    output:
        scores="{scoring}/{scope}/scores.tsv",
        translations="{scoring}/{scope}/translations.pairs",
    log:
        "logs/{scoring}/{scope}.log",
    wildcard_constraints:
        scoring=one_of(scorings.by("recovery") - scorings.by_own_metric),
    priority: needs.SOON
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("ranking.score_recovery"),
    shell:
        "{params.step} {input.settings:q}"


rule recover_for_own_metric:
    """Score by BLEU, which leaves the plain translations that a user's metric reads."""
    input:
        binarized="binarized",
        shards=lambda wildcards: scorings.decoded(wildcards.scoring, seed_in(wildcards)),
        corpus="corpus/train.pairs",
        settings=settings(lambda wildcards: scorings.recovery_settings(wildcards.scoring), language=data.target),
    output:
        scores="{scoring}/{scope}/bleu.tsv",
        translations="{scoring}/{scope}/translations.pairs",
    log:
        "logs/{scoring}/{scope}/bleu.log",
    wildcard_constraints:
        scoring=one_of(scorings.by_own_metric),
    priority: needs.SOON
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("ranking.score_recovery"),
    shell:
        "{params.step} {input.settings:q}"


rule score_own_metric:
    """Score each recovered pair with a program of the user's."""
    input:
        recovered="{scoring}/{scope}/translations.pairs",
        settings=settings(lambda wildcards: plan.own_metric_content(scorings.metric(wildcards.scoring))),
    output:
        output="{scoring}/{scope}/scores.tsv",
    log:
        "logs/{scoring}/{scope}.log",
    wildcard_constraints:
        scoring=one_of(scorings.by_own_metric),
    priority: needs.SOON
    threads: machine.threads
    resources:
        mem_mb=needs.FOREIGN_MB,
        runtime=needs.shard_minutes(experiment, searches=10 * experiment.recovery.shards),
        gpu=ONE_GPU,
    params:
        step=step("ranking.score_own_metric", lambda wildcards: plan.own_metric(scorings.metric(wildcards.scoring))),
    shell:
        "{params.step} {input.settings:q}"


rule score_text:
    """Score each pair by its text alone, such as by its length or its rare words."""
    input:
        binarized="binarized",
        settings=settings(ranking=lambda wildcards: scorings[wildcards.scoring]),
    output:
        output="{scoring}/all-seeds/scores.tsv",
    log:
        "logs/{scoring}/all-seeds.log",
    wildcard_constraints:
        scoring=one_of(scorings.by(*TEXT_CRITERIA)),
    priority: needs.SOON
    threads: 1
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        step=step("ranking.score_text"),
    shell:
        "{params.step} {input.settings:q}"


rule score_loss:
    """Score each pair by the guide's loss, or by how much its source lowers that loss."""
    input:
        binarized="binarized",
        weights=lambda wildcards: inside(scorings.weights(wildcards.scoring, seed_in(wildcards))),
        environment=ENVIRONMENT,
        settings=settings(),
    output:
        output="{scoring}/{scope}/scores.tsv",
    log:
        "logs/{scoring}/{scope}.log",
    wildcard_constraints:
        scoring=one_of(scorings.by(*BY_LOSS)),
    priority: needs.SOON
    threads: machine.threads
    resources:
        mem_mb=needs.model_memory(FORESEEN, copies=3) + 3000,
        runtime=needs.training_minutes(FORESEEN),
        gpu=ONE_GPU,
    params:
        step=step(
            "ranking.score_loss",
            in_model_environment=True,
            source_gain=lambda wildcards: scorings[wildcards.scoring].criterion != "loss",
        ),
    shell:
        "{params.step} {input.settings:q}"


rule score_audit:
    """Score each pair by the audit's probability that it is noise."""
    input:
        binarized="binarized",
        verdicts="audit/verdicts.npy",
        settings=settings(),
    output:
        output="scores/audit/all-seeds/scores.tsv",
    log:
        "logs/scores/audit/all-seeds.log",
    priority: needs.SOON
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        step=step("ranking.score_audit"),
    shell:
        "{params.step} {input.settings:q}"


rule score_at_random:
    """Give each pair a random score, as a control."""
    input:
        binarized="binarized",
        settings=settings(seed=seed_in),
    output:
        output="scores/random/seed-{seed}/scores.tsv",
    log:
        "logs/scores/random/seed-{seed}.log",
    priority: needs.SOON
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("ranking.score_at_random"),
    shell:
        "{params.step} {input.settings:q}"


rule read_scores:
    """Read a user's own score for each pair."""
    input:
        binarized="binarized",
        corpus="corpus/train.pairs",
        settings=settings(file=lambda wildcards: scorings.file_content(wildcards.scoring)),
    output:
        output="{scoring}/all-seeds/scores.tsv",
    log:
        "logs/{scoring}/all-seeds.log",
    wildcard_constraints:
        scoring=one_of(scorings.by("file")),
    priority: needs.EARLY
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step(
            "ranking.read_scores",
            ranking=lambda wildcards: scorings[wildcards.scoring],
            own_files=lambda wildcards: plan.own_files(scorings[wildcards.scoring].file),
            implied=["file"],
        ),
    shell:
        "{params.step} {input.settings:q}"


rule split_corpus:
    """Sort the pairs from easy to hard, and cut them into subsets of equal size."""
    input:
        scores=lambda wildcards: plan.ordering.scores(scorings.rankings[wildcards.ranking], seed_in(wildcards)),
        settings=settings(
            subsets=lambda wildcards: scorings.rankings[wildcards.ranking].subsets or experiment.curriculum.subsets,
            seed=seed_in,
        ),
    output:
        output="rankings/{ranking}/seed-{seed}/subsets.tsv",
    log:
        "logs/split/{ranking}/seed-{seed}.log",
    wildcard_constraints:
        ranking=one_of(scorings.rankings),
    priority: needs.SOON
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        step=step("ranking.split", ranking=lambda wildcards: scorings.rankings[wildcards.ranking]),
    shell:
        "{params.step} {input.settings:q}"
