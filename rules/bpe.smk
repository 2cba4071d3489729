# tokenized/<set>.pairs to subwords: bpe/<set>.pairs, binarized/, cleaning.tsv and overlap.tsv.


rule learn_bpe:
    """Learn the merges from the training pairs."""
    input:
        corpus="tokenized/train.pairs",
    output:
        source_codes="bpe/codes.source.txt",
        target_codes="bpe/codes.target.txt",
    log:
        "logs/learn_bpe.log",
    benchmark:
        "benchmarks/learn_bpe.tsv"
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        settings=recorded(experiment.bpe),
    shell:
        "{STEP} text.learn_bpe --log {log:q}"
        " --corpus {input.corpus:q}"
        " --settings {params.settings:q}"
        " --threads {threads:q}"
        " --source-codes {output.source_codes:q}"
        " --target-codes {output.target_codes:q}"


rule segment_corpus:
    """Apply BPE to the training pairs, and then the last cleaning rules."""
    input:
        corpus="tokenized/train.pairs",
        counts="tokenized/train.drops.json",
        codes=rules.learn_bpe.output,
    output:
        output="bpe/train.pairs",
        table="cleaning.tsv",
    log:
        "logs/segment/train.log",
    benchmark:
        "benchmarks/segment/train.tsv"
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        settings=recorded(experiment.cleaning, only=["max_subwords", "max_subword_ratio"]),
    shell:
        "{STEP} text.segment_corpus --log {log:q}"
        " --corpus {input.corpus:q}"
        " --codes {input.codes:q}"
        " --counts {input.counts:q}"
        " --settings {params.settings:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"
        " --table {output.table:q}"


rule segment_set:
    """Apply BPE to the sources of a validation or test set."""
    input:
        corpus="tokenized/{set}.pairs",
        codes="bpe/codes.source.txt",
    output:
        output="bpe/{set}.pairs",
    log:
        "logs/segment/{set}.log",
    benchmark:
        "benchmarks/segment/{set}.tsv"
    wildcard_constraints:
        set=any_of(plan.sets),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        longest=experiment.cleaning.max_subwords,
    shell:
        "{STEP} text.segment_set --log {log:q}"
        " --corpus {input.corpus:q}"
        " --codes {input.codes:q}"
        " --longest {params.longest:q}"
        " --output {output.output:q}"


rule binarize:
    """Binarize once. A curriculum is a set of indices into this."""
    input:
        corpus="bpe/train.pairs",
    output:
        output=directory("binarized"),
    log:
        "logs/binarize.log",
    benchmark:
        "benchmarks/binarize.tsv"
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        settings=recorded(experiment.bpe, only=["vocabulary"]),
    shell:
        "{STEP} text.binarize --log {log:q}"
        " --corpus {input.corpus:q}"
        " --settings {params.settings:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"


rule report_overlap:
    """Count the validation and test sentences that training has too."""
    input:
        corpus="corpus/train.pairs",
        binarized="binarized",
        sets=expand("corpus/{set}.pairs", set=plan.sets),
    output:
        output="overlap.tsv",
    log:
        "logs/report_overlap.log",
    benchmark:
        "benchmarks/report_overlap.tsv"
    priority: 2  # Users should hear of an overlap before they spend a training on it.
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    shell:
        "{STEP} text.report_overlap --log {log:q}"
        " --corpus {input.corpus:q}"
        " --binarized {input.binarized:q}"
        " --sets {input.sets:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"
