# The names that users ask for. Any output file is a target too.

from sgcl.plan.ordering import RECOVERY

DOWNLOADS = [layout.download(name) for name in sources.downloads(plan)]
SUBWORDS = [*expand("bpe/{set}.pairs", set=["train", *plan.sets]), "cleaning.tsv", *CODES]


rule download:
    """The corpora, in the cache."""
    input:
        DOWNLOADS,


rule fetch:
    """All that needs the network: the corpora, the model environment and pretrained models."""
    input:
        DOWNLOADS,
        layout.ENVIRONMENT,
        [sources.fetched_for(place) for place in experiment.outside_models],


rule tokenize:
    """All sets as words."""
    input:
        expand("tokenized/{set}.pairs", set=["train", *plan.sets]),


rule bpe:
    """All sets as subwords."""
    input:
        SUBWORDS,


rule data:
    """The binarized corpus, and the checks on it."""
    input:
        SUBWORDS,
        "binarized",
        "overlap.tsv",
        "round_trip.tsv",


rule audit:
    """The audit of the training corpora."""
    input:
        layout.audit_files(languages),
        "audit/verdicts.npy",
        "binarized",
        "cleaning.tsv",
        plan.trusted_lines,


rule dropped:
    """The list of the pairs that cleaning drops."""
    input:
        "dropped.tsv",


rule vanilla:
    """The baseline model."""
    input:
        [Run("vanilla", seed).files for seed in experiment.seeds],


rule decode:
    """The guide's translations of the training set."""
    input:
        [plan.ordering.decoded(experiment.recovery.guide, seed) for seed in experiment.seeds],


rule recovery:
    """A score for each training pair."""
    input:
        [plan.ordering.scores(RECOVERY, seed) for seed in experiment.seeds],


rule split:
    """Each ranking's subsets."""
    input:
        [
            layout.subsets(one.name, seed)
            for seed in experiment.seeds
            for one in experiment.rankings_of(seed) or [RECOVERY]
        ],
        plan.trusted_lines,


rule curriculum:
    """The models of all systems but the vanilla."""
    input:
        [Run(name, seed).files for name in experiment.curricula for seed in experiment.seeds_of(name)],


rule mert:
    """The tuned weights, and their translations."""
    input:
        expand("mert/seed-{seed}/weights.json", seed=experiment.seeds_of("mert")),
        expand("translations/mert/seed-{seed}/{set}.txt", seed=experiment.seeds_of("mert"), set=plan.sets),


rule evaluate:
    """The scores and the tables."""
    input:
        plan.result_tables,


for typed, path in hooks.targets_named_from_outside().items():

    rule:
        """A file as the shell completes it, with the results folder before it."""
        name:
            typed
        input:
            path,
