"""The rules: from the sizes of a corpus and a budget to settings, by their dotted keys.

The rules run in this order: `merges` before there are subwords, `size` before a step is timed, and `training` once
the steps are known. A value that is already `known`, such as one of the user's, wins and steers the others.
"""

import math
from typing import Any, NamedTuple

from sgcl.config.training import Model
from sgcl.config.weights import layer_weights

Values = dict[str, Any]
# The share of the budget that validations and their checkpoints may take, and how many there may be.
_FOR_VALIDATIONS, _VALIDATIONS = 0.015, (1, 2, 4, 5, 10)
# The layers of the encoder and of the decoder, the width, the feed-forward size, and the tokens of a step.
_SIZES = (
    (2, 2, 128, 256, 2048),
    (3, 3, 128, 384, 2048),
    (3, 3, 192, 512, 3072),
    (4, 3, 256, 1024, 4096),
    (6, 3, 384, 1536, 8192),
    (6, 6, 512, 2048, 16384),
    (6, 6, 1024, 4096, 32768),
)
# A larger model wins once it is trained on so many tokens for each weight of its layers.
_TOKENS_OF_WEIGHT = 6
# More weights than this for each target token of the corpus only learn it by heart.
_WEIGHTS_OF_TOKEN = 8
_MOST_MERGES = 32_000


class Corpus(NamedTuple):
    """The training pairs, counted in subwords. Choices store it, so a new field needs a default."""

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
    return gpus * 3e13 or 1.7e11 * threads**0.7


def merges(text_bytes: int) -> int:
    """`text_bytes` counts both sides in UTF-8. Distinct words grow about as the root of the text (Heaps' law).

    Shared n-grams and sampled words make a large vocabulary pay even on a small corpus and budget.
    """
    return max(100, min(_MOST_MERGES, int(round(6 * math.sqrt(text_bytes), -2))))


def size(corpus: Corpus, budget: Budget, known: Values) -> Values:
    """The model and the batch, and all else that decides the cost of a step."""

    def pays(layers: int, decoder_layers: int, width: int, feed_forward: int, _: int) -> bool:
        weights = layer_weights(
            Model(layers=layers, decoder_layers=decoder_layers, width=width, feed_forward=feed_forward)
        )
        tokens = budget.operations / (6 * weights)
        return tokens >= _TOKENS_OF_WEIGHT * weights and weights <= _WEIGHTS_OF_TOKEN * corpus.target_tokens

    layers, decoder_layers, width, feed_forward, tokens = max([_SIZES[0], *(one for one in _SIZES if pays(*one))])
    own_width, own_tokens = known.get("model.width", width), known.get("training.tokens_per_step", tokens)
    return {
        "model.layers": layers,
        "model.decoder_layers": known.get("model.layers", decoder_layers),
        "model.width": width,
        "model.feed_forward": feed_forward * own_width // width,
        "model.heads": max(heads for heads in range(1, max(4, own_width // 64) + 1) if own_width % heads == 0),
        "model.pre_norm": True,
        "model.initialization": "local",
        "training.tokens_per_step": tokens,
        "training.batch_tokens": max(1, min(8192 if budget.gpus else 4096, own_tokens // max(1, budget.gpus))),
        "training.pack": True,
        # A GPU scores all words quickly.
        "training.sampled_words": None if budget.gpus else 700,
        "training.optimizer": "muon-ngrams",
    } | known


def training(corpus: Corpus, known: Values) -> Values:
    """The rate and the regularisation. `known` has the size and `training.steps`."""
    steps = known["training.steps"]
    passes = steps * known["training.tokens_per_step"] / max(corpus.source_tokens, corpus.target_tokens)
    # The rates were found with Muon, which stands about five times Adam's.
    rate = (0.256 if known["training.optimizer"] == "adam" else 1.28) / known["model.width"]
    rate = known.get("training.learning_rate", _two_digits(min(1e-2, rate) * min(1, (5000 / steps) ** 0.25)))
    return {
        # Nothing is learnt by heart in the first few passes.
        "model.dropout": round(min(0.3, max(0, 0.06 * math.log2(passes / 3))), 2),
        "training.join": _joined_share(corpus) if known["training.pack"] else 0,
        "training.learning_rate": rate,
        "training.decay": "linear",
        "training.warmup": 0.03,
        "training.hold": 0.5,
        # The weights forget within a seventh of the training, and within three passes.
        "training.weight_decay": _two_digits(max(min(0.15, 7 / rate / steps), min(0.4, passes / 3 / rate / steps))),
        # The rate falls to zero, so the last weights are the best or close to it.
        "training.keep_best": 1,
    } | known


def _joined_share(corpus: Corpus) -> float:
    """A model ends its output early unless it has seen sentences as long as those that it is to translate."""
    length = corpus.source_tokens / corpus.pairs
    return round(min(0.8, max(0.3, 1 - 0.7 * length / corpus.valid_length)), 2)


def _two_digits(number: float) -> float:
    return float(f"{number:.2g}")


def validations(budget_seconds: float, seconds_of_one: float) -> int:
    return max(
        count for count in _VALIDATIONS if count == 1 or count * seconds_of_one <= _FOR_VALIDATIONS * budget_seconds
    )


def larger_budget_pays(passes: float, has_peaked: bool) -> bool:
    """`has_peaked` says that an earlier validation scored better than the last, by both metrics."""
    return passes < (10 if has_peaked else 60)
