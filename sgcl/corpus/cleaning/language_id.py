"""Whether a sentence is in the language that it should be, by py3langid's model.

A language code does not tell all that this needs, so a sample of the corpus shows which labels its own text gets.
"""

import functools
import logging
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from sgcl.curriculum.evidence import mixture_shares
from sgcl.languages import primary_code

log = logging.getLogger(__name__)
_MOST_CHARACTERS = 500
# Identification is little better than a guess on fewer bytes.
_SHORTEST_IDENTIFIABLE = 30
_SURE_ODDS = 100
_TYPICAL_SENTENCES, _SMALLEST_SAMPLE, _SAMPLE = 500, 100, 4000
_PRIOR_SENTENCES = 0.05
# Written Cantonese and Wu share many whole sentences with Mandarin. The model calls Bokmål `no`.
_ALSO_LABELLED = {"yue": "zh", "wuu": "zh", "nb": "no"}
_CLOSE_LABELS = 3
# A label that is within this factor of the right one for many sentences is one that the model cannot tell from it.
_CLOSE_ODDS, _CLOSE_SHARE = 10, 0.25


class LanguageTest:
    """Tells whether raw text is in another language than one side's."""

    def __init__(
        self, language: str, other_language: str, sample: Sequence[str], asker: str = "cleaning.language"
    ) -> None:
        self._sample = sample[:_SAMPLE]
        own, other, typical = _labels_of(language), _labels_of(other_language), _typical_labels(sample)
        # The model takes nearly all Northern Sotho for Sesotho, but ranks it second. For text that is really in
        # another language, the right label lies far down.
        place = next((place for place, label in enumerate(typical) if label in own), 0 if own else len(typical))
        # Untranslated text is the most common fault, so the other side's language never counts as similar.
        similar = [label for label in typical[:place] if label not in other]
        self._is_accepted = np.isin(_labels(), [*own, *similar])
        # Text in an unknown language gets all kinds of labels. Only the usual intruders can be told from it.
        self._is_suspect = np.isin(_labels(), [*other, "en"]) | bool(own)
        if similar:
            problem = "mistakes this text in" if own else "does not know"
            log.info(f"{asker}: py3langid {problem} '{language}', so it accepts {', '.join([*own, *similar])}.")

    def is_foreign(self, text: str) -> bool:
        """Whether that is sure from this sentence alone."""
        if len(text.encode()) < _SHORTEST_IDENTIFIABLE or not self._is_accepted.any():
            return False
        [likelihood] = likelihoods([text])
        return likelihood.max() > _SURE_ODDS * likelihood[self._is_accepted].max()

    def log_odds(self, sentences: Sequence[str]) -> np.ndarray:
        """Those of being foreign, with the sample's shares of languages as priors.

        So a short sentence that could be French is suspected only in a corpus that holds French.
        """
        if not self._is_accepted.any():
            return np.full(len(sentences), -np.inf)
        found = likelihoods([text[:_MOST_CHARACTERS] for text in sentences])
        own, foreign = np.einsum("sl,kl->ks", found, self._priors) + 1e-40
        if len(self._sample) < _SMALLEST_SAMPLE:
            # So few sentences give no priors, without which a short one is a guess.
            foreign[[len(text.encode()) < _SHORTEST_IDENTIFIABLE for text in sentences]] = 1e-40
        return np.log(foreign / own)

    @functools.cached_property
    def _priors(self) -> np.ndarray:
        """The shares of the labels that count as the side's own, and in a second row those of the others."""
        found = likelihoods([text[:_MOST_CHARACTERS] for text in self._sample])
        # Only among the sentences that are taken for their own language, so that real noise is not excused.
        is_native = found[:, self._is_accepted].max(axis=1) == found.max(axis=1)
        plain = found[is_native & (found.min(axis=1) < _CLOSE_ODDS**-2)]
        is_close = (plain > 1 / _CLOSE_ODDS).sum(axis=0) > _CLOSE_SHARE * max(len(plain), 20)
        is_own = self._is_accepted | is_close | ~self._is_suspect
        return np.array([is_own, ~is_own]) * mixture_shares(found, _PRIOR_SENTENCES, steps=20)


def likelihoods(sentences: Sequence[str]) -> np.ndarray:
    """[sentence, label]: the probabilities of py3langid's `rank`, over the best. This is many times quicker."""
    texts = (text.lower() if text.isupper() else text for text in sentences)
    encoded = [unicodedata.normalize("NFC", text).encode(errors="replace") for text in texts]
    scores = _walk(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]), *_model())
    scores -= scores.max(axis=1, keepdims=True)
    return np.exp(scores, out=scores)


@functools.cache
def language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _labels() -> list[str]:
    """A language of two scripts is there twice."""
    return language_identifier().nb_classes


def _labels_of(language: str) -> list[str]:
    code = primary_code(language)
    return [label for label in language_identifier().labels if primary_code(label) in (code, _ALSO_LABELLED.get(code))]


def _typical_likelihoods(sample: Sequence[str]) -> np.ndarray:
    texts = [text for text in sample if len(text.encode()) >= _SHORTEST_IDENTIFIABLE]
    return likelihoods(texts[:: len(texts) // _TYPICAL_SENTENCES + 1])


def _typical_labels(sample: Sequence[str]) -> list[str]:
    """The likeliest labels of the median sentence, so that a minority in another language has no say."""
    if not len(found := _typical_likelihoods(sample)):
        return []
    order = np.argsort(-np.median(found / found.sum(axis=1, keepdims=True), axis=0), kind="stable")
    return list(dict.fromkeys(_labels()[label] for label in order))[:_CLOSE_LABELS]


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
    counts, found = np.zeros(len(weights), np.int32), np.empty(len(text), np.int64)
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
