# The training corpus as read, to one with a share of its pairs misaligned: corpus/train.pairs.


use rule read_corpus as read_aligned_corpus with:
    output:
        output="corpus/aligned/{set}.pairs",
        origins="corpus/{set}.origins.tsv",
    wildcard_constraints:
        set="train",


rule misalign:
    """Give some pairs one another's targets."""
    input:
        corpus="corpus/aligned/train.pairs",
    output:
        output="corpus/train.pairs",
        misaligned="corpus/misaligned-lines.txt",
    log:
        "logs/misalign.log",
    benchmark:
        "benchmarks/misalign.tsv"
    threads: 1
    resources:
        mem_mb=needs.text_memory,
        runtime=60,
    params:
        settings=recorded(experiment.noise),
    shell:
        "{STEP} text.misalign --log {log:q}"
        " --corpus {input.corpus:q}"
        " --settings {params.settings:q}"
        " --output {output.output:q}"
        " --misaligned {output.misaligned:q}"
