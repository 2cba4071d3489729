"""Weak models stop far too early. This finds how hard to push one toward longer translations.

The push lowers the end's logit, raises those of long subwords, and forbids the loops with which a model would fill the
room. CTranslate2 and transformers can do all three. An exponent on the length does little at a small beam.
"""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sgcl.config.decoding import Decoding
from sgcl.config.evaluation import Metric
from sgcl.metrics.scorer import Scorer
from sgcl.metrics.significance import resampled_gains
from sgcl.metrics.statistics import References, Statistics

log = logging.getLogger(__name__)
# Lengths are shares of the references'. chrF rewards mere length, so it needs a limit.
_LONG_ENOUGH, _LONGEST = 0.95, 1.1
_LETTER_SHARE, _NO_REPEAT = 0.05, 3
_TRIALS, _FIRST_STRENGTH, _LEAST_STEP, _RETREAT = 4, 4.0, 0.15, 0.5
# Near the references' length, the length's logarithm grows by about this much with each unit of strength.
_SLOPE = 0.25
_RESAMPLES, _STANDARD_ERRORS = 100, 2


class Outcome(NamedTuple):
    """Some translations' statistics, a row for each line."""

    rows: dict[Metric, np.ndarray]
    metrics: dict[Metric, Statistics]

    @classmethod
    def of(cls, lines: Sequence[str], references: References, scorer: Scorer) -> "Outcome":
        metrics = scorer.metrics(references)
        return cls({name: count(lines, references) for name, count in metrics.items()}, metrics)

    def __str__(self) -> str:
        return f"BLEU {self.score('bleu'):.2f}, chrF {self.score('chrf'):.2f} and length {self.length('chrf'):.2f}"

    def score(self, metric: Metric) -> float:
        return self.metrics[metric].score(self.rows[metric].sum(axis=0))

    def length(self, metric: Metric) -> float:
        """In BLEU's tokens or chrF's characters."""
        own, wanted = self.rows[metric][:, :2].sum(axis=0)
        return own / max(1, wanted)

    def surely_beats(self, other: "Outcome", metric: Metric) -> bool:
        """By a paired bootstrap."""
        gains = resampled_gains(other.rows[metric], self.rows[metric], self.metrics[metric].score, _RESAMPLES)
        return self.score(metric) - other.score(metric) > _STANDARD_ERRORS * np.std(gains)


def _pushed(strength: float) -> Decoding:
    if not strength:
        return Decoding()
    return Decoding(end_bias=-strength, letter_bias=round(_LETTER_SHARE * strength, 3), no_repeat=_NO_REPEAT)


def _corrected(strength: float, length: float) -> float:
    """Toward the references' length. It takes the slope to be steep, since overlong translations are slow."""
    return max(0.0, round(strength - float(np.clip(np.log(max(length, 0.01)) / _SLOPE, -2, 2)), 1))


def best_length(
    of_sample: Callable[[Decoding], Outcome], of_all: Callable[[Decoding], Outcome], metric: Metric
) -> Decoding:
    """It is neutral unless a push surely raises `metric`, and does not surely lower the other."""
    other: Metric = "chrf" if metric == "bleu" else "bleu"
    plain = of_sample(Decoding())
    scores, strength, too_strong = {0.0: plain.score(metric)}, _FIRST_STRENGTH, np.inf
    for _ in range(_TRIALS if plain.length(metric) < _LONG_ENOUGH else 0):
        found = of_sample(_pushed(strength))
        following = _corrected(strength, found.length(metric))
        if found.length("chrf") > _LONGEST or plain.surely_beats(found, other):
            too_strong = strength
        elif found.surely_beats(plain, metric):
            scores[strength] = found.score(metric)
        # Stop once the length is about right.
        if strength < too_strong and abs(following - strength) < _LEAST_STEP:
            break
        strength = max(0.0, min(following, too_strong - _RETREAT))
    strength = max(scores, key=scores.__getitem__)
    # A sample may understate the length.
    while strength and (length := of_all(_pushed(strength)).length("chrf")) > _LONGEST:
        strength = _corrected(strength, length)
    log.info(f"a push of {strength:g} gives {of_sample(_pushed(strength))} on a sample. None gives {plain}")
    return _pushed(strength)
