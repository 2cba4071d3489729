# From the trained models to a log-linear combination of them, with weights that MERT tunes on the validation set.

TARGET_TEXT = {"language": data.target, "text": experiment.text, "max_subwords": experiment.cleaning.max_subwords}
# Each model that MERT decodes with, and the lexicon and the memory if they are features.
FEATURES = [f"models/{model}/seed-{{seed}}/weights" for model in plan.decoder_models]
FEATURES += combination.tables(plan).values()
COMBINATION = combination.settings(plan)
COMBINATION_RESOURCES = {"mem_mb": needs.decoder_memory(FORESEEN), "gpu": ONE_GPU}
DECODER = {
    "parts": lambda wildcards: combination.decoder_parts(plan, seed_in(wildcards)),
    "own_files": plan.own_files(*experiment.mert.own_features.values()),
    "implied": ["features", "mert", "language", "text"],
}


rule learn_lexicon:
    """Learn lexical probabilities between subwords, by IBM Model 1."""
    input:
        data="binarized",
        settings=settings(),
    output:
        output=directory("features/lexical"),
    log:
        "logs/learn_lexicon.log",
    threads: 1
    resources:
        mem_mb=6000,
        runtime=120,
    params:
        step=step("mert.learn_lexicon"),
    shell:
        "{params.step} {input.settings:q}"


rule build_memory:
    """Index the training pairs as a translation memory."""
    input:
        data="binarized",
        settings=settings(),
    output:
        output=directory("features/memory"),
    log:
        "logs/build_memory.log",
    threads: 1
    resources:
        mem_mb=6000,
        runtime=30,
    params:
        step=step("mert.build_memory"),
    shell:
        "{params.step} {input.settings:q}"


rule reverse_corpus:
    """Swap the sides of the corpus, for a model that translates the other way."""
    input:
        data="binarized",
        valid="corpus/valid.pairs",
        codes=CODES[1],
        settings=settings(**TARGET_TEXT),
    output:
        binarized=directory("features/reverse/binarized"),
        output="features/reverse/valid.pairs",
    log:
        "logs/reverse_corpus.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("mert.reverse_corpus"),
    shell:
        "{params.step} {input.settings:q}"


rule language_model_corpus:
    """Gather the corpus's targets and the user's monolingual text, for a language model."""
    input:
        data="binarized",
        valid="corpus/valid.pairs",
        codes=CODES[1],
        protected=plan.left_out_of_monolingual,
        settings=settings(
            {"mert.monolingual": plan.monolingual_content}, leaks=experiment.cleaning.leaks, **TARGET_TEXT
        ),
    output:
        binarized=directory("features/language_model/binarized"),
        output="features/language_model/valid.pairs",
    log:
        "logs/language_model_corpus.log",
    priority: needs.EARLY
    threads: machine.text_threads
    resources:
        mem_mb=needs.text_memory,
        runtime=needs.monolingual_minutes(experiment),
    params:
        step=step(
            "mert.language_model_corpus", mert=experiment.mert, own_files=plan.own_files(*experiment.mert.monolingual)
        ),
    shell:
        "{params.step} {input.settings:q}"


rule train_feature_model:
    """Train the reverse model or the language model."""
    input:
        data="features/{system}/binarized",
        valid="features/{system}/valid.pairs",
        start=START,
        origins=lambda wildcards: WEIGHTED if wildcards.system == "reverse" else [],
        before=BEFORE_TRAINING,
        settings=settings(lambda wildcards: training.settings(plan, run_in(wildcards))),
    output:
        **MODEL_FILES,
    log:
        "logs/train/{system}/seed-{seed}.log",
    wildcard_constraints:
        system=one_of(experiment.mert.feature_models),
    threads: TRAINING_THREADS
    resources:
        **TRAINING_RESOURCES,
    params:
        step=TRAIN,
    shell:
        "{params.step} {input.settings:q}"


rule tune_weights:
    """Decode the validation set, and tune the weights that choose among its candidates."""
    input:
        corpus="corpus/valid.pairs",
        subwords="bpe/valid.pairs",
        codes=SOURCE_CODES,
        features=FEATURES,
        translations=[f"translations/{system}/seed-{{seed}}/valid.txt" for system in experiment.combined_systems],
        before=awaited([layout.ENVIRONMENT, layout.OVERLAP_LINES]),
        settings=settings(
            COMBINATION, TEXT_FORM, seed=seed_in, beam=experiment.evaluation.beam, metric=experiment.evaluation.metric
        ),
    output:
        outcome="mert/seed-{seed}/weights.json",
        output="translations/mert/seed-{seed}/valid.txt",
        ensemble=["translations/ensemble/seed-{seed}/valid.txt"] * experiment.has_ensemble,
        surface="mert/seed-{seed}/surface.tsv",
        pool="mert/seed-{seed}/pool.nbest",
    log:
        "logs/tune_weights/seed-{seed}.log",
    threads: machine.threads
    resources:
        **COMBINATION_RESOURCES,
        runtime=240,
    params:
        step=step("mert.tune_weights", **DECODER),
    shell:
        "{params.step} {input.settings:q}"


rule translate_tuned:
    """Translate a test set under the tuned weights."""
    input:
        corpus="corpus/{test}.pairs",
        subwords="bpe/{test}.pairs",
        codes=SOURCE_CODES,
        features=FEATURES,
        translations=[f"translations/{system}/seed-{{seed}}/{{test}}.txt" for system in experiment.combined_systems],
        outcome="mert/seed-{seed}/weights.json",
        environment=ENVIRONMENT,
        settings=settings(COMBINATION, TEXT_FORM),
    output:
        output="translations/mert/seed-{seed}/{test}.txt",
        ensemble=["translations/ensemble/seed-{seed}/{test}.txt"] * experiment.has_ensemble,
        lists="mert/seed-{seed}/lists/{test}.nbest",
    log:
        "logs/translate/mert/seed-{seed}/{test}.log",
    wildcard_constraints:
        test=one_of(data.test_sets),
    threads: machine.threads
    resources:
        **COMBINATION_RESOURCES,
        runtime=240,
    params:
        step=step("mert.translate_tuned", **DECODER),
    shell:
        "{params.step} {input.settings:q}"
