"""Score the pairs of one corpus against what is usual in that corpus."""

from random import Random
from typing import NamedTuple

import numpy as np

from sgcl.audit.decoys import KINDS, SOURCE, TARGET, make_decoys
from sgcl.audit.mixture import Mixture
from sgcl.audit.signals import SIGNALS, Models, Texts
from sgcl.audit.verdicts import SCORED_FROM, Reason
from sgcl.corpus.cleaning.language_id import LanguageTest

_FITTED_PAIRS = 10_000
_DECOYS_OF_EACH_KIND = 1000
_REASONS = np.array([kind.reason for kind in KINDS], np.uint8)
# Whatever a misaligned pair's source holds, it is text that can be translated.
_SPOILS_SOURCE = np.array([kind.side == SOURCE and kind.reason != Reason.MISALIGNED for kind in KINDS])
_GAIN, _COPIED = SIGNALS.index("gain"), SIGNALS.index("copied")
_MOSTLY_COPIED = 0.7


class Scores(NamedTuple):
    log_odds: np.ndarray
    suspicion: np.ndarray
    sound_source: np.ndarray


def foreign_log_odds(languages: list[LanguageTest], pairs: Texts) -> np.ndarray:
    """[pair, side]. Without `languages`, no side is foreign."""
    log_odds = np.full((len(pairs), 2), -100.0)
    for side, language in enumerate(languages):
        log_odds[:, side] = language.log_odds([pair[side] for pair in pairs])
    return log_odds


class Judge:
    def __init__(self, models: Models, languages: list[LanguageTest], sample: Texts, seed: int) -> None:
        """`sample` is in a random order, and without the pairs that a rule or the language condemns."""
        self._models, self._languages, self._mixture = models, languages, None
        self.translations_stand_out = False
        self.has_scores = len(sample) >= SCORED_FROM
        if self.has_scores:
            sample = sample[:_FITTED_PAIRS]
            folds = models.folds(sample)
            decoys = make_decoys(sample, folds, _DECOYS_OF_EACH_KIND, Random(seed))
            signals, spoilt = models.signals(sample), models.signals(decoys.pairs, folds[decoys.origins[:, 0]])
            self._mixture = Mixture(signals, decoys, spoilt)
            if len(by_chance := spoilt[decoys.kinds == 0, :, _GAIN].sum(axis=1)):
                beyond_chance = signals[:, :, _GAIN].sum(axis=1) > np.quantile(by_chance, 0.95)
                self.translations_stand_out = bool(beyond_chance.mean() > 0.2)

    def score(self, pairs: Texts) -> Scores:
        signals, foreign = self._models.signals(pairs), foreign_log_odds(self._languages, pairs)
        kinds = self._mixture.log_odds(signals) if self._mixture else np.full((len(pairs), len(KINDS)), -100.0)
        odds = np.exp(np.hstack([kinds, foreign])).sum(axis=1)
        # The regression has never seen a foreign side, and would call it garbled or misaligned.
        is_foreign = foreign.max(axis=1) > np.minimum(kinds.max(axis=1), 0)
        is_copy = signals[:, TARGET, _COPIED] > _MOSTLY_COPIED
        suspicion = np.where(
            is_foreign, np.where(is_copy, Reason.COPIED, Reason.WRONG_LANGUAGE), _REASONS[kinds.argmax(1)]
        )
        is_spoilt = (foreign[:, SOURCE] > 0) | (~is_foreign & _SPOILS_SOURCE[kinds.argmax(1)])
        return Scores(_tempered(np.log(odds)).astype(np.float32), suspicion.astype(np.uint8), ~is_spoilt)


def _tempered(log_odds: np.ndarray) -> np.ndarray:
    """No model is as sure as its far tails claim. This keeps their order within six decimals of the probability."""
    return np.clip(log_odds, -5, 5) + np.sign(log_odds) * 1.8 * np.log1p(np.maximum(abs(log_odds) - 5, 0) / 1.8)
