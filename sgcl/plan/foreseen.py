"""What `training.minutes` will probably lead to, for estimates and requests that are made before any choice."""

from contextlib import suppress

from sgcl.auto import recipe
from sgcl.auto.choice import MINUTES, STEPS, choose, with_values
from sgcl.config.experiment import Experiment
from sgcl.errors import UserError
from sgcl.plan.durations import BYTES_OF_SUBWORD
from sgcl.plan.plan import Plan

# For a corpus whose size is unknown: 20M pairs.
_LARGE_CORPUS, _BYTES_OF_PAIR = 5e9, 250


def foreseen(plan: Plan, train_bytes: float | None = None) -> Experiment:
    """The experiment with a typical machine's choice. It keeps its minutes if they decide the steps."""
    experiment, given, size = plan.experiment, plan.given, int(train_bytes or _LARGE_CORPUS)
    if not given:
        return experiment
    pairs, tokens, merges = size // _BYTES_OF_PAIR + 1, int(size / 2 / BYTES_OF_SUBWORD) + 1, experiment.bpe.merges
    if plan.chooses_merges:
        merges = recipe.merges(size)
    # Only the real choice can tell whether a setting of the user's fits it.
    with suppress(UserError):
        values, _ = choose(experiment, given, recipe.Corpus(pairs, tokens, tokens, merges, tokens / pairs))
        minutes = {} if STEPS in given else {MINUTES: given[MINUTES]}
        return with_values(experiment, values | minutes | {"bpe.merges": merges}, plan.keys_of_guides)
    return experiment
