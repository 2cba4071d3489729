"""The rules: from the sizes of a corpus and a budget to settings, by their dotted keys.

The rules run in this order: `merges` before there are subwords, `size` before a step is timed, and `training` once
the steps are known. A value that is already `known`, such as one of the user's, wins and steers the others.
"""

from typing import Any, NamedTuple

Values = dict[str, Any]
# The share of the budget that validations and their checkpoints may take, and how many there may be.
_FOR_VALIDATIONS, _VALIDATIONS = 0.015, (1, 2, 4, 5, 10)
# From this many operations on: the layers, the width and the tokens of a step.
_SIZES = {0: (2, 128, 2000), 5e14: (3, 256, 4000), 2e16: (6, 512, 8000), 5e18: (6, 1024, 24000)}
# A narrower model is no use, and a wider one needs more target tokens than this for each unit of its squared width.
_NARROWEST, _TOKENS_OF_SQUARED_WIDTH = 128, 10


class Corpus(NamedTuple):
    """The training pairs, counted in subwords."""

    pairs: int
    source_tokens: int
    target_tokens: int
    vocabulary: int
    valid_length: float
    """The mean number of subwords in a source of the validation set."""


class Budget(NamedTuple):
    seconds: float
    speed: float
    """Operations a second, of all devices together. A token costs six for each weight that it is multiplied with."""
    gpus: int

    @property
    def operations(self) -> float:
        return self.seconds * self.speed


def typical_speed(gpus: int, threads: int) -> float:
    """What is assumed until steps have been timed."""
    return gpus * 3e13 or 1e11 * threads**0.7


def merges(pairs: int, text_bytes: int, budget: Budget) -> int:
    """`text_bytes` counts both sides in UTF-8. The speed is the typical one."""
    if budget.operations < 2e16 or text_bytes < 2e7:
        return 4000
    return 10000 if text_bytes < 5e8 else 32000


def size(corpus: Corpus, budget: Budget, known: Values) -> Values:
    """The model and the batch."""
    layers, width, tokens = max(
        (layers, width, tokens)
        for operations, (layers, width, tokens) in _SIZES.items()
        if operations <= budget.operations
        and (width == _NARROWEST or _TOKENS_OF_SQUARED_WIDTH * width**2 <= corpus.target_tokens)
    )
    known = {"model.layers": layers, "model.width": width, "training.tokens_per_step": tokens} | known
    width, tokens = known["model.width"], known["training.tokens_per_step"]
    return {
        "model.feed_forward": 2 * width,
        "model.heads": 4 if width <= 512 else 8,
        "model.pre_norm": True,
        # A batch holds pairs of one length, so two batches give each step two lengths.
        "training.batch_tokens": max(1, min(4096, tokens // max(2, budget.gpus))),
        "training.optimizer": "muon",
    } | known


def training(corpus: Corpus, known: Values) -> Values:
    """The rate and the regularisation. `known` has the size and `training.steps`."""
    steps = known["training.steps"]
    known = {"training.learning_rate": float(f"{1e-2 * 128 / known['model.width']:.2g}")} | known
    return {
        "model.dropout": 0.1,
        "training.decay": "linear",
        "training.warmup": 0.1,
        "training.weight_decay": float(f"{min(0.3, 6.3 / known['training.learning_rate'] / steps):.2g}"),
        # The rate falls to zero, so the last weights are the best or close to it.
        "training.keep_best": 1,
    } | known


def validations(budget_seconds: float, seconds_of_one: float) -> int:
    return max(
        count for count in _VALIDATIONS if count == 1 or count * seconds_of_one <= _FOR_VALIDATIONS * budget_seconds
    )


def larger_budget_pays(passes: float, has_peaked: bool) -> bool:
    """`has_peaked` says that an earlier validation scored better than the last, by both metrics."""
    return passes < (10 if has_peaked else 60)
