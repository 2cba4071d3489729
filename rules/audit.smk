# From `corpus/train.pairs` to a verdict on each pair.

TRUSTED = [corpus.trusted for corpus in data.train] or [False]
# Rankings that the audit weighs beside its own scores.
SIGNALS = [layout.subsets(ranking.name, experiment.seeds[0]) for ranking in experiment.audit_signals]
ENCODER = experiment.audit.encoder_place


rule audit_corpus:
    """Find the noise in the training corpora, and decide which pairs to keep."""
    input:
        corpus="corpus/train.pairs",
        origins=ORIGINS,
        binarized="binarized" if SIGNALS else [],
        signals=SIGNALS,
        environment=ENVIRONMENT if ENCODER else [],
        fetched=awaited(sources.fetched_for(ENCODER)) if ENCODER else [],
        settings=settings(
            sources.encoder_content(plan),
            audit=experiment.audit.all_values("signals"),
            languages=languages,
            corpora=list(zip(data.corpus_names, TRUSTED)),
        ),
    output:
        verdicts="audit/verdicts.npy",
        files=layout.audit_files(languages),
    log:
        "logs/audit.log",
    priority: needs.SOON
    threads: machine.text_threads
    resources:
        mem_mb=needs.plus(needs.audit_memory, needs.ENCODER_MB if ENCODER else 0),
        runtime=needs.plus(needs.audit_minutes, needs.ENCODER_MINUTES * len(TRUSTED) if ENCODER else 0),
        gpu=ONE_GPU if ENCODER else 0,
    params:
        step=step("ranking.audit_corpus", read_from=READ_FROM, revision=2),
    shell:
        "{params.step} {input.settings:q}"


rule mark_trusted:
    """List the pairs of trusted corpora, which no score may drop."""
    input:
        corpus="corpus/train.pairs",
        cleaned="tokenized/train.pairs",
        origins=ORIGINS,
        settings=settings(trusted=TRUSTED, languages=languages, text=experiment.text),
    output:
        output="tokenized/trusted-lines.npy",
    log:
        "logs/mark_trusted.log",
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("text.mark_trusted"),
    shell:
        "{params.step} {input.settings:q}"
