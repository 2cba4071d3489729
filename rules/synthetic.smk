# A generated corpus in place of files: corpus/<set>.pairs.


rule generate_synthetic:
    """Generate a synthetic corpus."""
    output:
        train="corpus/train.pairs",
        valid="corpus/valid.pairs",
        test="corpus/synthetic.pairs",
        misaligned="corpus/synthetic-misaligned-lines.txt",
    log:
        "logs/generate_synthetic.log",
    benchmark:
        "benchmarks/generate_synthetic.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        settings=recorded(experiment.data.synthetic),
    shell:
        "{STEP} text.generate_synthetic --log {log:q}"
        " --settings {params.settings:q}"
        " --train {output.train:q}"
        " --valid {output.valid:q}"
        " --test {output.test:q}"
        " --misaligned {output.misaligned:q}"
