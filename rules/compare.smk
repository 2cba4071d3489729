# What the systems and rankings amount to: comparison.tsv, cost.tsv, agreement.tsv and noise.tsv.

from sgcl.plan.costs import bills_of, records_in

BILLS = bills_of(plan)


rule compare_seeds:
    """Each system's mean over its seeds, and its paired difference from the vanilla."""
    input:
        summary="summary.tsv",
    output:
        output="comparison.tsv",
    log:
        "logs/compare_seeds.log",
    benchmark:
        "benchmarks/compare_seeds.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    shell:
        "{STEP} evaluation.compare_seeds --log {log:q} --summary {input.summary:q} --output {output.output:q}"


rule count_costs:
    """Tokens, device time, and the steps to the vanilla's BLEU."""
    input:
        records=records_in(BILLS),
        tunings=expand("mert/seed-{seed}/weights.json", seed=experiment.seeds_of("mert"))
        * ("mert" in experiment.systems),
    output:
        output="cost.tsv",
    log:
        "logs/count_costs.log",
    benchmark:
        "benchmarks/count_costs.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        bills=Unrecorded(BILLS.model_dump_json()),
    shell:
        "{STEP} evaluation.count_costs --log {log:q} --bills {params.bills:q} --output {output.output:q}"


rule compare_rankings:
    """How far the rankings agree."""
    input:
        binarized="binarized",
        rankings=ordering.tables_to_compare(),
    output:
        output="agreement.tsv",
    log:
        "logs/compare_rankings.log",
    benchmark:
        "benchmarks/compare_rankings.tsv"
    threads: 1
    resources:
        mem_mb=6000,
        runtime=120,
    shell:
        "{STEP} evaluation.compare_rankings --log {log:q}"
        " --binarized {input.binarized:q}"
        " --rankings {input.rankings:q}"
        " --output {output.output:q}"


rule find_noise:
    """How well the rankings find the pairs that were misaligned on purpose."""
    input:
        binarized="binarized",
        misaligned=plan.misaligned_lines,
        rankings=ordering.tables_to_compare(),
    output:
        output="noise.tsv",
    log:
        "logs/find_noise.log",
    benchmark:
        "benchmarks/find_noise.tsv"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=120,
    shell:
        "{STEP} evaluation.find_noise --log {log:q}"
        " --binarized {input.binarized:q}"
        " --misaligned {input.misaligned:q}"
        " --rankings {input.rankings:q}"
        " --output {output.output:q}"
