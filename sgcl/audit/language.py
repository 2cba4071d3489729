"""The odds that a side is in a wrong language: py3langid's model, with the corpus's own shares of languages as priors.

So a short sentence that could be French is suspected only in a corpus that holds French.
"""

import functools
import unicodedata
from collections.abc import Sequence

import numpy as np
from numba import njit

from sgcl.audit.mixture import mixture_shares
from sgcl.corpus.cleaning.language_checks import LanguageTest, language_identifier

_MOST_CHARACTERS = 500
_SAMPLE = 4000
_PRIOR_SENTENCES = 0.05
# A label that is within this factor of the right one for many sentences is one that the model cannot tell from it.
_CLOSE_ODDS, _CLOSE_SHARE = 10, 0.25


class LanguageOdds:
    def __init__(self, language: str, other_language: str, sample: Sequence[str], name: str) -> None:
        """The sample must come in a random order."""
        accepted = LanguageTest(language, other_language, sample[:300], name).accepted
        self._is_own = np.isin(language_identifier().nb_classes, accepted)
        scores = label_scores(sample[:_SAMPLE])
        if self._is_own.any() and len(scores):
            margins = scores - scores[:, self._is_own].max(axis=1, keepdims=True)
            # Only among the sentences that are taken for their own language, so that real noise is not excused.
            plain = margins[(margins.max(axis=1) == 0) & (margins.min(axis=1) < -2 * np.log(_CLOSE_ODDS))]
            self._is_own |= (plain > -np.log(_CLOSE_ODDS)).sum(axis=0) > _CLOSE_SHARE * max(len(plain), 20)
        self._shares = mixture_shares(np.exp(scores), _PRIOR_SENTENCES, steps=20)

    def log_odds(self, sentences: Sequence[str]) -> np.ndarray:
        if not self._is_own.any():
            return np.full(len(sentences), -np.inf)
        posterior = np.exp(label_scores(sentences)) * self._shares
        own, foreign = (posterior[:, labels].sum(axis=1) + 1e-40 for labels in (self._is_own, ~self._is_own))
        return np.log(foreign / own)


def label_scores(sentences: Sequence[str]) -> np.ndarray:
    """[sentence, label]: the log-probabilities of py3langid's `rank`, less the best. This is many times quicker."""
    texts = [text[:_MOST_CHARACTERS] for text in sentences]
    encoded = [unicodedata.normalize("NFC", t.lower() if t.isupper() else t).encode(errors="replace") for t in texts]
    scores = _walk(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]), *_model())
    return scores - scores.max(axis=1, keepdims=True)


@functools.cache
def _model() -> tuple[np.ndarray, ...]:
    model = language_identifier()
    automaton = np.asarray(model.tk_nextmove), np.asarray(model.tk_row, np.int64) << 8, np.asarray(model.tk_output)
    return *automaton, model.nb_ptc.astype(np.float32), model.nb_pc


@njit(cache=True)
def _walk(
    text: np.ndarray,
    ends: np.ndarray,
    moves: np.ndarray,
    rows: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    priors: np.ndarray,
) -> np.ndarray:
    scores, sums = np.zeros((len(ends) - 1, len(priors))), np.zeros(len(priors), np.float32)
    counts, found = np.zeros(len(weights), np.int16), np.empty(16 * _MOST_CHARACTERS, np.int64)
    for sentence in range(len(scores)):
        state = size = 0
        for place in range(ends[sentence], ends[sentence + 1]):
            state = moves[rows[state] + text[place]]
            feature = outputs[state]
            if feature >= 0:
                if not counts[feature]:
                    found[size] = feature
                    size += 1
                counts[feature] += 1
        for feature in found[:size]:
            weight, counts[feature] = np.float32(np.log1p(counts[feature])), 0
            for label in range(len(priors)):
                sums[label] += weight * weights[feature, label]
        for label in range(len(priors) if size else 0):
            scores[sentence, label] = (sums[label] + priors[label]) / np.sqrt(ends[sentence + 1] - ends[sentence])
            sums[label] = 0
    return scores
