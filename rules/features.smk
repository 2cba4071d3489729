# What MERT's features need beside the trained systems: lexical tables, a reverse model and a language model.


rule learn_lexicon:
    """Lexical probabilities between subwords, in both directions."""
    input:
        data="binarized",
    output:
        output=directory("features/lexical"),
    log:
        "logs/learn_lexicon.log",
    benchmark:
        "benchmarks/learn_lexicon.tsv"
    threads: 1
    resources:
        mem_mb=6000,
        runtime=120,
    shell:
        "{STEP} mert.learn_lexicon --log {log:q} --data {input.data:q} --output {output.output:q}"


rule reverse_corpus:
    """Swap the sides of the training and validation pairs."""
    input:
        data="binarized",
        valid="corpus/valid.pairs",
        codes="bpe/codes.target.txt",
    output:
        binarized=directory("features/reverse/binarized"),
        output="features/reverse/valid.pairs",
    log:
        "logs/reverse_corpus.log",
    benchmark:
        "benchmarks/reverse_corpus.tsv"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        language=experiment.data.target,
        text=recorded(experiment.text),
        longest=experiment.cleaning.max_subwords,
    shell:
        "{STEP} mert.reverse_corpus --log {log:q}"
        " --data {input.data:q}"
        " --valid {input.valid:q}"
        " --codes {input.codes:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --longest {params.longest:q}"
        " --binarized {output.binarized:q}"
        " --output {output.output:q}"


rule language_model_corpus:
    """The training targets and any monolingual text, without sources."""
    input:
        data="binarized",
        valid="corpus/valid.pairs",
        protected=expand("corpus/{set}.pairs", set=sorted({*plan.held_out, *experiment.cleaning.drop_overlap})),
        codes="bpe/codes.target.txt",
    output:
        binarized=directory("features/language_model/binarized"),
        output="features/language_model/valid.pairs",
    log:
        "logs/language_model_corpus.log",
    benchmark:
        "benchmarks/language_model_corpus.tsv"
    priority: 2  # A fault in the text should show before days of training.
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.monolingual_minutes(experiment),
    params:
        content=plan.monolingual_content,
        settings=Unrecorded(recorded(experiment.mert)),
        language=experiment.data.target,
        text=recorded(experiment.text),
        longest=experiment.cleaning.max_subwords,
    shell:
        "{STEP} mert.language_model_corpus --log {log:q}"
        " --data {input.data:q}"
        " --valid {input.valid:q}"
        " --protected {input.protected:q}"
        " --codes {input.codes:q}"
        " --settings {params.settings:q}"
        " --language {params.language:q}"
        " --text {params.text:q}"
        " --longest {params.longest:q}"
        " --threads {threads:q}"
        " --binarized {output.binarized:q}"
        " --output {output.output:q}"


use rule train_vanilla as train_feature_model with:
    input:
        data="features/{system}/binarized",
        valid="features/{system}/valid.pairs",
        environment=ancient(ENVIRONMENT),
    wildcard_constraints:
        system=any_of(experiment.feature_models),
    priority: 0
    params:
        language=lambda wildcards: experiment.data.source if wildcards.system == "reverse" else experiment.data.target,
