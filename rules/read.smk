# Raw text in any form, to one file of numbered pairs for each set: corpus/<set>.pairs.


rule read_corpus:
    """Read the files of one set. Their checksums decide whether this reruns, not their paths or dates."""
    input:
        receipts=lambda wildcards: plan.receipts(wildcards.set),
    output:
        output="corpus/{set}.pairs",
        origins="corpus/{set}.origins.tsv",
    log:
        "logs/read/{set}.log",
    benchmark:
        "benchmarks/read/{set}.tsv"
    wildcard_constraints:
        set=any_of(name for name in plan.corpora if name != "train" or not experiment.noise),
    priority: 2  # A faulty test set must stop the run before any training starts.
    threads: 1
    resources:
        mem_mb=2000,
        runtime=180,
    params:
        content=lambda wildcards: plan.content(wildcards.set),
        sources=lambda wildcards: plan.sources(wildcards.set),
    shell:
        "{STEP} text.read_corpus --log {log:q}"
        " --sources {params.sources:q}"
        " --output {output.output:q}"
        " --origins {output.origins:q}"


rule hold_out:
    """Draw a validation or test set that was not given."""
    input:
        corpus="corpus/train.pairs",
        taken=lambda wildcards: expand("corpus/{set}.pairs", set=plan.drawn_before(wildcards.set)),
    output:
        output="corpus/{set}.pairs",
    log:
        "logs/hold_out/{set}.log",
    benchmark:
        "benchmarks/hold_out/{set}.tsv"
    wildcard_constraints:
        set=any_of(plan.held_out),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        draw=lambda wildcards: {"size": plan.held_out[wildcards.set], "seed": experiment.data.hold_out.seed},
    shell:
        "{STEP} text.hold_out --log {log:q}"
        " --corpus {input.corpus:q}"
        " --taken {input.taken:q}"
        " --size {params.draw[size]:q}"
        " --seed {params.draw[seed]:q}"
        " --output {output.output:q}"
