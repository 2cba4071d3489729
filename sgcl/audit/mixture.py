"""How much of each kind of noise a corpus holds, and the odds that a pair is of that kind.

The corpus is a mixture of sound pairs and of each kind, and decoys are samples of the kinds. Logistic regression of the
decoys against the sound pairs gives each pair's likelihood ratios, and EM then gives the kinds' shares (Saerens et al.
2002). Nobody knows which pairs are sound, so this takes rounds, and each sets aside the pairs that the last suspected.

They are set aside wholly. With soft weights the regression learns how real noise differs from the decoys, which it
always does a little, and then takes it for sound.
"""

import numpy as np
from numba import njit
from scipy.optimize import Bounds, minimize

from sgcl.audit.decoys import KINDS, Decoys
from sgcl.audit.signals import SIGNALS
from sgcl.curriculum.evidence import mixture_shares

_TOKENS, _CHARACTERS = SIGNALS.index("log_tokens"), SIGNALS.index("log_characters")
_FAULTS = ("lone_numbers", "copied", "repeated")
_SOUND = len(KINDS)
# The first round's sound pairs still hold all the noise, so it may learn only the broad direction of each kind.
_RIDGES = (300.0, 20.0, 20.0, 20.0)
_STEPS = 60
# Setting aside every doubtful pair would wear away the tail of the sound ones, round after round.
_SUSPECT_ODDS = 3
# A round that suspected every pair would leave the next one nothing to learn from.
_LEAST_SOUND_SHARE = 0.15
_MOST_SOUND_ROWS = 6000
# The prior adds this many pairs of each kind, so that a glaring fault is found even where it is the only one.
_PRIOR_PAIRS = 0.25
# It also adds sound pairs, as a share of all. So where nothing tells noise from sound pairs, they are taken for sound.
_PRIOR_SOUND_SHARE = 0.1
# A sound translation may be free, and look like noise, in each of its words. So the log-likelihood ratio of a pair is
# at most this for each word, and a few words can condemn it only in a corpus that is full of noise.
_MOST_EVIDENCE_OF_A_WORD = 1.0


class Mixture:
    def __init__(self, signals: np.ndarray, decoys: Decoys, decoy_signals: np.ndarray) -> None:
        """The pairs must come in a random order."""
        self._usual_ratio = np.median(_length_ratio(signals))
        features = self._features(signals)
        self._centre, self._scale = features.mean(axis=0), features.std(axis=0) + 0.05
        rows, decoy_rows = self._rows(signals), self._rows(decoy_signals)
        weights, is_sound = np.zeros((_SOUND + 1, rows.shape[1])), np.ones(len(rows), bool)
        for turn, ridge in enumerate(_RIDGES):
            # A decoy that was made of a bad pair shows two faults at once.
            used, sound = is_sound[decoys.origins].all(axis=1), rows[is_sound][:_MOST_SOUND_ROWS]
            labels = np.concatenate([decoys.kinds[used], np.full(len(sound), _SOUND)])
            weights = _regression(np.concatenate([decoy_rows[used], sound]), labels, ridge, weights)
            sizes = np.bincount(labels, minlength=_SOUND + 1) + 1
            self._weights = weights[:_SOUND].copy()
            self._weights[:, 0] -= np.log(sizes[:_SOUND] / sizes[_SOUND])
            ratios = np.exp(self._log_ratios(rows, signals))
            prior = np.array([*[_PRIOR_PAIRS] * _SOUND, _PRIOR_SOUND_SHARE * len(rows)])
            shares = mixture_shares(np.column_stack([ratios, np.ones(len(rows))]), prior)
            self._odds = shares[:_SOUND] / shares[_SOUND]
            # Against a corpus that includes its noise, the shares come out as 0. So the first round suspects freely.
            suspicion = (ratios * self._odds).sum(axis=1) / _SUSPECT_ODDS if turn else ratios.max(axis=1)
            is_sound = suspicion <= max(1, np.quantile(suspicion, _LEAST_SOUND_SHARE))

    def log_odds(self, signals: np.ndarray) -> np.ndarray:
        """[pair, kind]: the log-odds that the pair is of this kind of noise, and not sound."""
        return self._log_ratios(self._rows(signals), signals) + np.log(self._odds)

    def _log_ratios(self, rows: np.ndarray, signals: np.ndarray) -> np.ndarray:
        linear = np.clip(np.einsum("pf,kf->pk", rows, self._weights), -100, 100)
        words = np.expm1(signals[:, :, _TOKENS].max(axis=1, keepdims=True))
        return -np.logaddexp(-linear, -_MOST_EVIDENCE_OF_A_WORD * words)

    def _rows(self, signals: np.ndarray) -> np.ndarray:
        features = np.clip((self._features(signals) - self._centre) / self._scale, -6, 6)
        return np.column_stack([np.ones(len(signals)), features])

    def _features(self, signals: np.ndarray) -> np.ndarray:
        signals = signals.astype(np.float64)
        # A mean over more words is stronger evidence.
        size = np.exp(np.minimum(signals[:, :, [_TOKENS]], np.log(40)) / 2) / 4
        means = np.delete(signals, [_TOKENS, _CHARACTERS], axis=2)
        ratio = (_length_ratio(signals) - self._usual_ratio) * size.mean(axis=(1, 2))
        columns = [means, means * size, size, signals[:, :, _TOKENS], np.maximum(ratio, 0), np.maximum(-ratio, 0)]
        return np.column_stack([column.reshape(len(signals), -1) for column in columns])


def _length_ratio(signals: np.ndarray) -> np.ndarray:
    return signals[:, 1, _CHARACTERS] - signals[:, 0, _CHARACTERS]


def _limits() -> tuple[np.ndarray, np.ndarray]:
    """The bounds of each weight. A worse signal must never make a pair look better, or unforeseen noise would pass."""
    means = [1 if name in _FAULTS else -1 for name in SIGNALS if not name.startswith("log_")]
    # In the order of `_rows`: the constant, both sides' means, those times the size, the sizes, and the length ratio.
    signs = np.array([0, *means * 4, 0, 0, 0, 0, 1, 1])
    return np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)


def _regression(rows: np.ndarray, labels: np.ndarray, ridge: float, start: np.ndarray) -> np.ndarray:
    """Multinomial logistic regression. The first feature is the constant, and the sound class's weights stay 0."""
    # Decoys lie far from the corpus's mean. Centred on all rows, the search needs several times fewer steps.
    centre = np.array([0, *rows[:, 1:].mean(axis=0)])
    rows, start = rows - centre, start.copy()
    start[:, 0] += (start * centre).sum(axis=1)
    penalties = np.array([0.01, *[ridge] * (rows.shape[1] - 1)])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(start.shape)
        value, gradient = cross_entropy(weights, rows, labels)
        return value + (penalties * weights**2).sum() / 2, (gradient + penalties * weights).ravel()

    bounds = Bounds(*(np.vstack([np.tile(limit, (_SOUND, 1)), np.zeros(len(limit))]).ravel() for limit in _limits()))
    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _STEPS})
    weights = found.x.reshape(start.shape)
    weights[:, 0] -= (weights * centre).sum(axis=1)
    return weights


# Not with BLAS, whose sums can depend on the number of threads.
@njit(cache=True, fastmath=True)
def cross_entropy(weights: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss of the regression, and its gradient by the weights."""
    classes, features = weights.shape
    value, gradient, tilts = 0.0, np.zeros(weights.shape), np.empty(classes)
    for row in range(len(rows)):
        total = 0.0
        for label in range(classes):
            z = 0.0
            for feature in range(features):
                z += weights[label, feature] * rows[row, feature]
            tilts[label] = np.exp(min(max(z, -300), 300))
            total += tilts[label]
        value -= np.log(tilts[labels[row]] / total)
        for label in range(classes):
            slope = tilts[label] / total - (labels[row] == label)
            for feature in range(features):
                gradient[label, feature] += slope * rows[row, feature]
    return value, gradient
