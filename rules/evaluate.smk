# From the models to their translations of each set, the tables that compare them, and the report.

from sgcl.plan.costs import cost_sheet
from sgcl.runtime.checksums import json_digest

RUNS = [Run(system, seed) for seed in experiment.seeds for system in experiment.systems_of(seed)]
SCORED = [
    Run(name, seed) for seed in experiment.seeds for name, own in experiment.scored_systems.items() if seed in own
]
OWN_METRICS = list(experiment.evaluation.own_metrics)
SETS_OF_TABLE = {"summary": data.test_sets, "validation": ["valid"]}
RANKINGS = plan.ordering.tables_to_compare()
COSTS = cost_sheet(plan, RUNS)
# The tables then tell how each system's recipe differs from the vanilla's.
RECIPES_DIFFER = experiment.sweep or any(system.own_keys for system in experiment.curricula.values())
TRANSLATING_MEMORY = needs.model_memory(FORESEEN, 2 * max(one.training.keep_best for one in FORESEEN.recipes.all()))
# A single model of `auto` leaves the other cores idle. It is small, so its threads do not wait for each other.
IS_ALONE = plan.given and len(RUNS) == 1 and not (machine.gpus or experiment.sweep or experiment.model.start_from)
TRANSLATING_THREADS = (
    min(4, machine.text_threads) if IS_ALONE and not plan.is_given("machine.threads") else machine.threads
)
TUNES = experiment.evaluation.tunes_decoding
TRANSLATED = one_of(training.with_trials(plan, experiment.trained_systems))


if TUNES:

    rule translate_valid:
        """Translate the validation set with one model, and settle there its translations' length and its precision."""
        input:
            corpus="bpe/valid.pairs",
            raw="corpus/valid.pairs",
            codes=SOURCE_CODES,
            weights="models/{system}/seed-{seed}/weights",
            environment=ENVIRONMENT,
            settings=settings(
                TEXT_FORM,
                language=data.target,
                text=experiment.text,
                evaluation=experiment.evaluation.all_values("own_metrics"),
            ),
        output:
            output="translations/{system}/seed-{seed}/valid.txt",
            tuned="translations/{system}/seed-{seed}/decoding.json",
        log:
            "logs/translate/{system}/seed-{seed}/valid.log",
        wildcard_constraints:
            system=TRANSLATED,
        priority: needs.EARLY
        threads: TRANSLATING_THREADS
        resources:
            mem_mb=TRANSLATING_MEMORY,
            runtime=240,
            gpu=ONE_GPU,
        params:
            step=step("evaluation.translate_set"),
        shell:
            "{params.step} {input.settings:q}"


rule translate_set:
    """Translate a validation or test set with one model."""
    input:
        corpus="bpe/{set}.pairs",
        raw=["corpus/{set}.pairs"] * FROM_RAW,
        codes=SOURCE_CODES,
        weights="models/{system}/seed-{seed}/weights",
        decoding=["translations/{system}/seed-{seed}/decoding.json"] * TUNES,
        environment=ENVIRONMENT,
        settings=settings(
            TEXT_FORM,
            language=data.target,
            text=experiment.text,
            evaluation=experiment.evaluation.all_values("own_metrics"),
        ),
    output:
        output="translations/{system}/seed-{seed}/{set}.txt",
    log:
        "logs/translate/{system}/seed-{seed}/{set}.log",
    wildcard_constraints:
        system=TRANSLATED,
        set=one_of(data.test_sets if TUNES else plan.sets),
    priority: needs.EARLY
    threads: TRANSLATING_THREADS
    resources:
        mem_mb=TRANSLATING_MEMORY,
        runtime=240,
        gpu=ONE_GPU,
    params:
        step=step("evaluation.translate_set"),
    shell:
        "{params.step} {input.settings:q}"


if experiment.model.start_from:

    rule translate_untouched:
        """Translate a set with the pretrained model as it came. No seed changes it, so later seeds copy the first."""
        input:
            corpus="bpe/{set}.pairs",
            raw=["corpus/{set}.pairs"] * FROM_RAW,
            codes=SOURCE_CODES,
            weights=inside("pretrained/weights"),
            environment=ENVIRONMENT,
            first=lambda wildcards: awaited(
                [Run("pretrained", experiment.seeds[0]).translation(wildcards.set)]
                if seed_in(wildcards) != experiment.seeds[0]
                else []
            ),
            settings=settings(
                TEXT_FORM,
                language=data.target,
                text=experiment.text,
                evaluation=experiment.evaluation.all_values(
                    "own_metrics", "metric", "checkpoints", "precision", "tune_length"
                ),
            ),
        output:
            output="translations/pretrained/seed-{seed}/{set}.txt",
        log:
            "logs/translate/pretrained/seed-{seed}/{set}.log",
        priority: needs.EARLY
        threads: machine.threads
        resources:
            mem_mb=TRANSLATING_MEMORY,
            runtime=240,
            gpu=ONE_GPU,
        params:
            step=step("evaluation.translate_set", has_twins=True),
        shell:
            "{params.step} {input.settings:q}"


rule apply_own_metric:
    """Score each translated sentence with a program of the user's."""
    input:
        corpus="corpus/{set}.pairs",
        translation="translations/{system}/seed-{seed}/{set}.txt",
        settings=settings(lambda wildcards: plan.own_metric_content(wildcards.metric)),
    output:
        output="metrics/{metric}/{system}/seed-{seed}/{set}.txt",
    log:
        "logs/measure/{metric}/{system}/seed-{seed}/{set}.log",
    wildcard_constraints:
        metric=one_of(OWN_METRICS),
    threads: machine.threads
    resources:
        mem_mb=needs.FOREIGN_MB,
        runtime=240,
        gpu=ONE_GPU,
    params:
        step=step("evaluation.apply_own_metric", lambda wildcards: plan.own_metric(wildcards.metric)),
    shell:
        "{params.step} {input.settings:q}"


rule summarize:
    """Score every system on the test sets or the validation set, and test it against the vanilla of its seed."""
    input:
        sets=lambda wildcards: expand("corpus/{set}.pairs", set=SETS_OF_TABLE[wildcards.table]),
        translations=lambda wildcards: [
            run.translation(name) for name in SETS_OF_TABLE[wildcards.table] for run in SCORED
        ],
        scores=lambda wildcards: [
            run.sentence_scores(name, metric)
            for run in SCORED
            for name in SETS_OF_TABLE[wildcards.table]
            for metric in OWN_METRICS
        ],
        overlap_lines="overlap-lines.tsv",
        choices=expand("sweep/{system}/choice.json", system=plan.swept_systems),
        settings=settings(
            seeds=experiment.seeds,
            systems=list(experiment.scored_systems),
            language=data.target,
            lowercase=experiment.text.lowercase,
            own_metrics=OWN_METRICS,
            recipes=plan.unswept_recipes if RECIPES_DIFFER else {},
        ),
    output:
        output=report("{table}.tsv", category="Scores"),
    log:
        "logs/summarize/{table}.log",
    wildcard_constraints:
        table=one_of(SETS_OF_TABLE),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step(
            "evaluation.summarize", plan=plan if RECIPES_DIFFER else None, implied=["scores", "recipes", "choices"]
        ),
    shell:
        "{params.step} {input.settings:q}"


rule compare_seeds:
    """Give each system a verdict over all seeds."""
    input:
        summary="summary.tsv",
        settings=settings(),
    output:
        output=report("comparison.tsv", category="Scores"),
    log:
        "logs/compare_seeds.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("evaluation.compare_seeds", own_metrics=OWN_METRICS),
    shell:
        "{params.step} {input.settings:q}"


rule count_costs:
    """Count what each system cost, with all that it needed before its training."""
    input:
        outcomes=COSTS.outcomes,
        settings=settings(),
    output:
        output=report("cost.tsv", category="Training"),
    log:
        "logs/count_costs.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("evaluation.count_costs", sheet=COSTS, implied=["outcomes"]),
    shell:
        "{params.step} {input.settings:q}"


rule compare_rankings:
    """Measure how far the rankings agree with each other."""
    input:
        binarized="binarized",
        rankings=RANKINGS,
        settings=settings(),
    output:
        output=report("agreement.tsv", category="Rankings"),
    log:
        "logs/compare_rankings.log",
    threads: 1
    resources:
        mem_mb=6000,
        runtime=120,
    params:
        step=step("evaluation.compare_rankings"),
    shell:
        "{params.step} {input.settings:q}"


if plan.misaligned_lines:

    rule find_noise:
        """Measure how well each ranking finds the pairs that are known to be noise."""
        input:
            binarized="binarized",
            misaligned=plan.misaligned_lines,
            rankings=RANKINGS,
            settings=settings(),
        output:
            output=report("noise.tsv", category="Rankings"),
        log:
            "logs/find_noise.log",
        threads: 1
        resources:
            mem_mb=4000,
            runtime=120,
        params:
            step=step("evaluation.find_noise"),
        shell:
            "{params.step} {input.settings:q}"


rule write_report:
    """Write the report on the whole experiment."""
    input:
        tables=plan.reported_tables,
        settings=settings(settings=json_digest([experiment.name, plan.settings_by_content])),
    output:
        page=report("report.html", category="Report"),
        files=directory("report"),
    log:
        "logs/report.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("evaluation.write_report", plan=plan, whole=True, implied=["tables", "settings"]),
    shell:
        "{params.step} {input.settings:q}"


rule report:
    """Write the report on whatever has finished. It has no other input, so it starts no other job."""
    input:
        settings=settings(),
    log:
        "logs/report/partial.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("evaluation.write_report", plan=plan),
    shell:
        "{params.step} {input.settings:q}"
