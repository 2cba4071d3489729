# The names that users ask for. Any output file is a target too.

SEEDS, GUIDE = experiment.seeds, experiment.recovery.guide
SETS = ["train", *plan.sets]


rule download:
    """The corpora, in the cache."""
    input:
        expand("fetched/downloads/{name}.json", name=plan.downloads),
    localrule: True


rule fetch:
    """All that needs the network: the downloads and the model environment."""
    input:
        rules.download.input,
        environment="fetched/environment.txt",
    log:
        "logs/fetch.log",
    localrule: True
    # Without outputs this runs each time, and so restores an environment that the cache has lost.
    shell:
        "{STEP} training.build_environment --log {log:q} --machine {plan.machine_json:q} --output {input.environment:q}"


rule tokenize:
    """All sets as words."""
    input:
        expand("tokenized/{set}.pairs", set=SETS),
    localrule: True


rule bpe:
    """All sets as subwords."""
    input:
        expand("bpe/{set}.pairs", set=SETS),
        "cleaning.tsv",
    localrule: True


rule data:
    """All text steps."""
    input:
        rules.bpe.input,
        "binarized",
        "overlap.tsv",
    localrule: True


rule vanilla:
    """The baseline, which also guides the curricula."""
    input:
        expand("models/vanilla/seed-{seed}/{part}", seed=SEEDS, part=["weights", "training.json"]),
    localrule: True


rule decode:
    """The guide's translations of the training set."""
    input:
        [ordering.decoded(GUIDE, ordering.scope(GUIDE, seed)) for seed in SEEDS],
    localrule: True


rule recovery:
    """A score for each training pair."""
    input:
        [ordering.scores(RECOVERY, seed) for seed in SEEDS],
    localrule: True


rule split:
    """The subsets of each ranking, from easy to hard."""
    input:
        [subsets_table(ranking, seed) for seed in SEEDS for ranking in experiment.rankings_of(seed) or [RECOVERY]],
    localrule: True


rule curriculum:
    """The systems that are trained on a curriculum."""
    input:
        plan.for_each_seed("models/{system}/seed-{seed}/weights", experiment.curricula),
        plan.for_each_seed("models/{system}/seed-{seed}/training.json", experiment.curricula),
    localrule: True


rule mert:
    """The tuned weights, and the translations that they choose."""
    input:
        expand("mert/seed-{seed}/weights.json", seed=experiment.seeds_of("mert")),
        expand("translations/mert/seed-{seed}/{set}.txt", seed=experiment.seeds_of("mert"), set=plan.sets),
    localrule: True


rule evaluate:
    """The tables of results."""
    input:
        RESULT_TABLES,
    localrule: True
