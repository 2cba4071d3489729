# corpus/<set>.pairs to words: tokenized/<set>.pairs. Only the training set is cleaned.


rule clean_corpus:
    """Tokenize the training pairs, and drop those that break a rule."""
    input:
        corpus="corpus/train.pairs",
        held_out=expand("corpus/{set}.pairs", set=plan.held_out),
        protected=expand("corpus/{set}.pairs", set=sorted(experiment.cleaning.drop_overlap)),
    output:
        output="tokenized/train.pairs",
        counts="tokenized/train.drops.json",
    log:
        "logs/clean.log",
    benchmark:
        "benchmarks/clean.tsv"
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        languages=[experiment.data.source, experiment.data.target],
        text=recorded(experiment.text),
        settings=recorded(experiment.cleaning, without=["drop_overlap", "max_subwords", "max_subword_ratio"]),
    shell:
        "{STEP} text.clean_corpus --log {log:q}"
        " --corpus {input.corpus:q}"
        " --held-out {input.held_out:q}"
        " --protected {input.protected:q}"
        " --languages {params.languages:q}"
        " --text {params.text:q}"
        " --settings {params.settings:q}"
        " --threads {threads:q}"
        " --output {output.output:q}"
        " --counts {output.counts:q}"


rule tokenize_set:
    """Tokenize the sources of a validation or test set."""
    input:
        corpus="corpus/{set}.pairs",
    output:
        output="tokenized/{set}.pairs",
    log:
        "logs/tokenize/{set}.log",
    benchmark:
        "benchmarks/tokenize/{set}.tsv"
    wildcard_constraints:
        set=any_of(plan.sets),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        language=experiment.data.source,
        text=recorded(experiment.text),
    shell:
        "{STEP} text.tokenize_set --log {log:q}"
        " --corpus {input.corpus:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --output {output.output:q}"
