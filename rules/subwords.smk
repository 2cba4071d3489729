# From `tokenized/` to `bpe/` and `binarized/`, which fairseq trains on.

from sgcl.config.text import RULES_ON_SUBWORDS

# Subwords depend on these text settings alone.
NOTATION = experiment.text.model_dump(include={"reversible", "tokenize", "pieces"})

if start := experiment.model.start_from:

    rule import_start:
        """Turn the pretrained model into a model's folder. Its subwords take the place of learnt ones."""
        input:
            fetched=awaited([layout.ENVIRONMENT, *sources.fetched_for(start.path)]),
            settings=settings(
                model={"start_from": plan.content_of_model(start.path, start.codes, start.sentencepiece)},
                language_tokens=start.languages,
                languages=languages,
                text=experiment.text,
                subword_model=experiment.bpe.model,
                max_subwords=experiment.cleaning.max_subwords,
            ),
        output:
            output=directory("pretrained"),
            source_codes=CODES[0],
            target_codes=CODES[1],
        log:
            "logs/import_start.log",
        priority: needs.EARLY
        threads: 1
        resources:
            mem_mb=needs.model_memory(FORESEEN, copies=4),
            runtime=60,
        params:
            step=step(
                "training.import_start",
                in_model_environment=True,
                start=start,
                own_files=plan.files_of_model(start.path, start.codes, start.sentencepiece),
                implied=["model", "language_tokens"],
            ),
        shell:
            "{params.step} {input.settings:q}"

else:

    rule learn_bpe:
        """Learn the subword model from the cleaned training pairs."""
        input:
            corpus="tokenized/train.pairs",
            # A chosen number of merges is no setting.
            settings=settings(bpe=experiment.bpe.all_values("merges") if MERGES else experiment.bpe, text=NOTATION),
        output:
            **{"chosen": path for path in MERGES},
            source_codes=CODES[0],
            target_codes=CODES[1],
        log:
            "logs/learn_bpe.log",
        threads: machine.text_threads
        resources:
            mem_mb=needs.text_memory,
            runtime=needs.text_minutes,
        params:
            step=step("text.learn_bpe"),
        shell:
            "{params.step} {input.settings:q}"


rule segment_corpus:
    """Cut the training pairs into subwords, drop those that are then too long, and count all that cleaning dropped."""
    input:
        corpus="tokenized/train.pairs",
        counts="tokenized/train.drops.json",
        codes=CODES,
        dictionaries=START_DICTIONARIES,
        origins=ORIGINS if plan.tags("train") else [],
        settings=settings(
            cleaning=experiment.cleaning.model_dump(include=RULES_ON_SUBWORDS),
            text=NOTATION,
            tags=plan.tags("train"),
            rules_off=plan.rules_off,
        ),
    output:
        output="bpe/train.pairs",
        table=report("cleaning.tsv", category="Corpus"),
    log:
        "logs/segment/train.log",
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("text.segment_corpus", revision=2 if START_DICTIONARIES else 1, read_from=READ_FROM),
    shell:
        "{params.step} {input.settings:q}"


rule binarize:
    """Write the dictionaries, and the training pairs in fairseq's format."""
    input:
        corpus="bpe/train.pairs",
        codes=CODES if experiment.text.pieces and not START_DICTIONARIES else [],
        dictionaries=START_DICTIONARIES,
        settings=settings(bpe=experiment.bpe.all_values("merges"), text=NOTATION),
    output:
        output=directory("binarized"),
    log:
        "logs/binarize.log",
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("text.binarize"),
    shell:
        "{params.step} {input.settings:q}"


rule segment_set:
    """Cut the sources of a validation or test set into subwords."""
    input:
        corpus="tokenized/{set}.pairs",
        codes=CODES[0],
        dictionary=inside("binarized/dict.source.txt") if experiment.text.reversible else [],
        origins=lambda wildcards: ORIGINS if wildcards.set in plan.held_out and plan.tags("train") else [],
        settings=settings(
            max_subwords=experiment.cleaning.max_subwords,
            text=NOTATION,
            tags=lambda wildcards: plan.tags(wildcards.set),
        ),
    output:
        output="bpe/{set}.pairs",
    log:
        "logs/segment/{set}.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("text.segment_set", read_from=lambda wildcards: plan.origins_of(wildcards.set)),
    shell:
        "{params.step} {input.settings:q}"


rule report_overlap:
    """Find the sentences of each set that training has too. It stops the run if a later set was trained on."""
    input:
        corpus="corpus/train.pairs",
        binarized="binarized",
        sets=expand("corpus/{set}.pairs", set=plan.sets),
        protected=sorted({"corpus/valid.pairs", *plan.left_out_of_monolingual}),
        settings=settings(
            {"mert.monolingual": plan.monolingual_content},
            cleaning=experiment.cleaning.model_dump(include={"leaks"}),
            must_not_leak=plan.sets_that_must_not_leak,
        ),
    output:
        output=report("overlap.tsv", category="Corpus"),
        lines="overlap-lines.tsv",
    log:
        "logs/report_overlap.log",
    priority: needs.EARLY
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step(
            "text.report_overlap",
            monolingual=experiment.mert.monolingual,
            encoding=experiment.mert.encoding,
            origins=[layout.origins(name) for name in plan.corpora if data.check_sides],
            own_files=plan.own_files(*experiment.mert.monolingual),
        ),
    shell:
        "{params.step} {input.settings:q}"
