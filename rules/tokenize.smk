# From `corpus/` to `tokenized/`: raw text becomes words, and the training pairs are cleaned.

from sgcl.config.text import RULES_ON_SUBWORDS

HELD_OUT = expand("corpus/{set}.pairs", set=list(plan.held_out))
# Warnings name a line's file by this. It decides no result, so it is no input.
READ_FROM = plan.origins_of("train")


rule clean_corpus:
    """Tokenize the training pairs, and drop those that break a cleaning rule."""
    input:
        corpus="corpus/train.pairs",
        held_out=HELD_OUT,
        protected=plan.protected_files,
        settings=settings(
            languages=languages,
            text=experiment.text,
            cleaning=experiment.cleaning.all_values("drop_overlap", "keep_overlap", *RULES_ON_SUBWORDS),
        ),
    output:
        output="tokenized/train.pairs",
        counts="tokenized/train.drops.json",
    log:
        "logs/clean.log",
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("text.clean_corpus", read_from=READ_FROM),
    shell:
        "{params.step} {input.settings:q}"


rule tokenize_set:
    """Tokenize the sources of a validation or test set."""
    input:
        corpus="corpus/{set}.pairs",
        settings=settings(language=data.source, text=experiment.text),
    output:
        output="tokenized/{set}.pairs",
    log:
        "logs/tokenize/{set}.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("text.tokenize_set"),
    shell:
        "{params.step} {input.settings:q}"


rule measure_round_trip:
    """Find the BLEU of a perfect model, which shows what the text steps lose."""
    input:
        corpus="corpus/valid.pairs",
        codes=CODES if START_DICTIONARIES and experiment.text.pieces else [],
        dictionaries=START_DICTIONARIES if experiment.text.pieces else [],
        settings=settings(language=data.target, text=experiment.text),
    output:
        output=report("round_trip.tsv", category="Corpus"),
    log:
        "logs/round_trip.log",
    priority: needs.EARLY
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("text.measure_round_trip"),
    shell:
        "{params.step} {input.settings:q}"


rule list_dropped:
    """List each pair that cleaning drops, or that a rule which is off would drop."""
    input:
        corpus="corpus/train.pairs",
        held_out=HELD_OUT,
        protected=plan.protected_files,
        codes=CODES,
        origins=READ_FROM or [],
        dictionaries=START_DICTIONARIES,
        settings=settings(
            names=data.corpus_names, languages=languages, text=experiment.text, cleaning=experiment.cleaning
        ),
    output:
        output="dropped.tsv",
    log:
        "logs/list_dropped.log",
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.audit_minutes,
    params:
        step=step("text.list_dropped", revision=2),
    shell:
        "{params.step} {input.settings:q}"
