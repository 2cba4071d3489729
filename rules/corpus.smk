# From downloads and the user's files to `corpus/`, which has each set as raw text.

if data.synthetic:

    rule generate_synthetic:
        """Make up a language pair, so that the whole chain runs without a download."""
        input:
            settings=settings(synthetic=data.synthetic),
        output:
            train="corpus/train.pairs",
            valid="corpus/valid.pairs",
            test="corpus/synthetic.pairs",
            misaligned=plan.misaligned_lines,
        log:
            "logs/generate_synthetic.log",
        localrule: True
        threads: 1
        resources:
            mem_mb=2000,
            runtime=30,
        params:
            step=step("text.generate_synthetic"),
        shell:
            "{params.step} {input.settings:q}"

else:

    rule read_corpus:
        """Read the training corpora, whatever their formats, into one file of numbered pairs."""
        input:
            downloads=awaited(sources.receipts(plan, "train")),
            settings=settings(sources.content(plan, "train")),
        output:
            output="corpus/aligned/train.pairs" if experiment.noise else "corpus/train.pairs",
            origins="corpus/train.origins.tsv",
        log:
            "logs/read/train.log",
        priority: needs.EARLY
        threads: 1
        resources:
            mem_mb=2000,
            runtime=180,
        params:
            step=step(
                "text.read_corpus",
                revision=sources.reading_revision(plan, "train"),
                sources=sources.sources_of(plan, data.train),
                own_files=sources.own_files(plan, "train"),
            ),
        shell:
            "{params.step} {input.settings:q}"


rule read_set:
    """Read a validation or test set."""
    input:
        downloads=lambda wildcards: awaited(sources.receipts(plan, wildcards.given)),
        settings=settings(lambda wildcards: sources.content(plan, wildcards.given)),
    output:
        output="corpus/{given}.pairs",
        origins="corpus/{given}.origins.tsv",
    log:
        "logs/read/{given}.log",
    wildcard_constraints:
        given=one_of(plan.corpora.keys() - {"train"}),
    priority: needs.EARLY
    threads: 1
    resources:
        mem_mb=2000,
        runtime=180,
    params:
        step=step(
            "text.read_corpus",
            revision=lambda wildcards: sources.reading_revision(plan, wildcards.given),
            sources=lambda wildcards: sources.sources_of(plan, plan.corpora[wildcards.given]),
            own_files=lambda wildcards: sources.own_files(plan, wildcards.given),
        ),
    shell:
        "{params.step} {input.settings:q}"


if experiment.noise:

    rule misalign:
        """Put noise into the corpus on purpose, and list the lines that got it."""
        input:
            corpus="corpus/aligned/train.pairs",
            settings=settings(noise=experiment.noise),
        output:
            output="corpus/train.pairs",
            misaligned=plan.misaligned_lines,
        log:
            "logs/misalign.log",
        threads: 1
        resources:
            mem_mb=needs.text_memory,
            runtime=60,
        params:
            step=step("text.misalign"),
        shell:
            "{params.step} {input.settings:q}"


# The user has asked that a change to one of these retrains the models.
RENEWING = [name for name in plan.sets_to_protect if name in ["valid", *experiment.cleaning.drop_overlap]]
TO_PROTECT = expand("corpus/{set}.pairs", set=plan.sets_to_protect)


rule protect_sets:
    """Gather the given sets, whose sentences stay out of training. A test set that comes later retrains nothing."""
    input:
        renewing=expand("corpus/{set}.pairs", set=RENEWING),
        sets=awaited(TO_PROTECT),
        settings=settings(sets=plan.protected),
    output:
        output="corpus/protected/sets.pairs",
    log:
        "logs/protect.log",
    priority: needs.EARLY
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("text.protect_sets", paths=TO_PROTECT, implied=["renewing", "sets"]),
    shell:
        "{params.step} {input.settings:q}"


rule hold_out:
    """Draw a validation or test set from the training corpus, apart from the pairs that other sets have taken."""
    input:
        corpus="corpus/train.pairs",
        taken=lambda wildcards: plan.taken_before(wildcards.drawn),
        settings=settings(
            lambda wildcards: {f"data.hold_out.{wildcards.drawn}": plan.draw(wildcards.drawn)},
            {"languages": languages} if experiment.cleaning.leaks else {},
        ),
    output:
        output="corpus/{drawn}.pairs",
    log:
        "logs/hold_out/{drawn}.log",
    wildcard_constraints:
        drawn=one_of(plan.held_out),
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.text_minutes,
    params:
        step=step("text.hold_out", lambda wildcards: plan.draw(wildcards.drawn)),
    shell:
        "{params.step} {input.settings:q}"
