"""Score the pairs of one corpus against what is usual in that corpus."""

from random import Random
from typing import NamedTuple

import numpy as np

from sgcl.audit.decoys import KINDS, SOURCE, TARGET, make_decoys
from sgcl.audit.mixture import Mixture
from sgcl.audit.rules import Rules
from sgcl.audit.signals import SIGNALS, Models, Texts
from sgcl.audit.verdicts import SCORED_FROM, Reason
from sgcl.config.audit import Audit
from sgcl.corpus.cleaning.language_id import LanguageTest

_FITTED_PAIRS = 10_000
_DECOYS_OF_EACH_KIND = 1000
_REASONS = np.array([kind.reason for kind in KINDS], np.uint8)
# A source with a sentence too many is still text that can be translated.
_SPOILS_SOURCE = np.array([kind.side == SOURCE and kind.reason != Reason.CUT_SHORT for kind in KINDS])
_GAIN, _COPIED = SIGNALS.index("gain"), SIGNALS.index("copied")
_CUES = [SIGNALS.index(name) for name in ("gain", "loss", "known", "copied")]
_MOSTLY_COPIED = 0.7
_LOG_ODDS_OF_A_RIGHT_COPY = -5.0


class Scores(NamedTuple):
    log_odds: np.ndarray
    suspicion: np.ndarray
    sound_source: np.ndarray
    broken_rule: np.ndarray
    is_copy: np.ndarray
    has_difference: np.ndarray
    has_lone_number: np.ndarray
    cues: np.ndarray
    """[pair, cue]: the signals that foretell an encoder's view."""
    wordings: np.ndarray
    """[pair, side]: hashes that tell which sentences are the same. They hold only within this run."""


class Judge:
    def __init__(self, sample: Texts, languages: tuple[str, str], settings: Audit, name: str, threads: int) -> None:
        """`sample` is in a random order."""
        self.rules = Rules(sample, languages, settings)
        sample = [one.prose for one in map(self.rules.inspect, sample) if not (one.broken_rule or one.is_copy)]
        sides = range(2 if settings.language else 0)
        self._languages = [LanguageTest(languages[k], languages[1 - k], [p[k] for p in sample], name) for k in sides]
        sample = [pair for pair, odds in zip(sample, self._foreign_log_odds(sample), strict=True) if odds.max() < 0]
        self._models, self._mixture, self.translations_stand_out = Models(sample, threads), None, False
        self.has_scores = len(sample) >= SCORED_FROM
        if self.has_scores:
            sample = sample[:_FITTED_PAIRS]
            folds = self._models.folds(sample)
            decoys = make_decoys(sample, folds, _DECOYS_OF_EACH_KIND, Random(settings.seed))
            signals = self._models.signals(sample)
            spoilt = self._models.signals(decoys.pairs, folds[decoys.origins[:, 0]])
            self._mixture = Mixture(signals, decoys, spoilt)
            if len(by_chance := spoilt[decoys.kinds == 0, :, _GAIN].sum(axis=1)):
                beyond_chance = signals[:, :, _GAIN].sum(axis=1) > np.quantile(by_chance, 0.95)
                self.translations_stand_out = bool(beyond_chance.mean() > 0.2)

    def score(self, pairs: Texts) -> Scores:
        rules, differences, is_copy, wordings, prose = zip(*map(self.rules.inspect, pairs), strict=True)
        signals, foreign = self._models.signals(prose), self._foreign_log_odds(prose)
        kinds = self._mixture.log_odds(signals) if self._mixture else np.full((len(pairs), len(KINDS)), -100.0)
        log_odds = _tempered(np.log(np.exp(np.hstack([kinds, foreign])).sum(axis=1)))
        # The regression has never seen a foreign side, and would call it garbled or misaligned.
        is_foreign = foreign.max(axis=1) > np.minimum(kinds.max(axis=1), 0)
        languages = np.where(signals[:, TARGET, _COPIED] > _MOSTLY_COPIED, Reason.COPIED, Reason.WRONG_LANGUAGE)
        is_spoilt = (foreign[:, SOURCE] > 0) | (~is_foreign & _SPOILS_SOURCE[kinds.argmax(1)])
        return Scores(
            np.where(is_copy, _LOG_ODDS_OF_A_RIGHT_COPY, log_odds).astype(np.float32),
            np.where(is_foreign, languages, _REASONS[kinds.argmax(1)]).astype(np.uint8),
            ~is_spoilt,
            np.array(rules, np.uint8),
            np.array(is_copy),
            np.array([any(one.is_worth_mending for one in own) for own in differences]),
            np.array([any(one.reason == Reason.NUMBERS_DIFFER for one in own) for own in differences]),
            signals[:, :, _CUES].mean(axis=1).astype(np.float16),
            np.column_stack([[hash(source) for source, _ in pairs], list(map(hash, wordings))]),
        )

    def _foreign_log_odds(self, pairs: Texts) -> np.ndarray:
        """[pair, side]. Where languages are not checked, no side is foreign."""
        log_odds = np.full((len(pairs), 2), -100.0)
        for side, language in enumerate(self._languages):
            log_odds[:, side] = language.log_odds([pair[side] for pair in pairs])
        return log_odds


def _tempered(log_odds: np.ndarray) -> np.ndarray:
    """No model is as sure as its far tails claim. This keeps their order within six decimals of the probability."""
    return np.clip(log_odds, -5, 5) + np.sign(log_odds) * 1.8 * np.log1p(np.maximum(abs(log_odds) - 5, 0) / 1.8)
