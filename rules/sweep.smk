# From the trials of a sweep, which have the first seed, to each system's recipe and `sweep.tsv`.

LATER_RUNS = [Run(system, seed) for system in plan.swept_systems for seed in experiment.seeds_of(system)[1:]]


rule choose_point:
    """Choose the point of the sweep at which a system has its best validation score."""
    input:
        valid="corpus/valid.pairs",
        translations=lambda wildcards: [run.translation("valid") for run in training.trials(plan, wildcards.system)],
        outcomes=lambda wildcards: [run.outcome for run in training.trials(plan, wildcards.system)],
        settings=settings(
            lambda wildcards: training.sweep_settings(plan, wildcards.system),
            language=data.target,
            lowercase=experiment.text.lowercase,
            evaluation={"metric": experiment.evaluation.metric},
        ),
    output:
        choice="sweep/{system}/choice.json",
        table="sweep/{system}/trials.tsv",
    log:
        "logs/choose/{system}.log",
    wildcard_constraints:
        system=one_of(plan.swept_systems),
    priority: needs.EARLY
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step(
            "training.choose_point",
            system=lambda wildcards: wildcards.system,
            seed=experiment.seeds[0],
            implied=["translations", "outcomes", "model", "training", "curriculum"],
        ),
    shell:
        "{params.step} {input.settings:q}"


if plan.swept_systems:

    rule tabulate_sweep:
        """Put all trials into one table, with the later seeds at the chosen points."""
        input:
            trials=expand("sweep/{system}/trials.tsv", system=plan.swept_systems),
            validation="validation.tsv",
            outcomes=[run.outcome for run in LATER_RUNS],
            settings=settings(keys=list(experiment.sweep)),
        output:
            output=report("sweep.tsv", category="Training"),
        log:
            "logs/tabulate_sweep.log",
        localrule: True
        threads: 1
        resources:
            mem_mb=2000,
            runtime=30,
        params:
            step=step(
                "evaluation.tabulate_sweep",
                later=LATER_RUNS,
                metric=experiment.evaluation.metric,
                implied=["outcomes"],
            ),
        shell:
            "{params.step} {input.settings:q}"
