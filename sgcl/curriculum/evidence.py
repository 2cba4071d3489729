"""Sharpen the pairs' probabilities of being noise with further signals, such as a model's loss."""

from collections.abc import Sequence

import numpy as np

# In standard deviations. A signal repeats much of what the scores already know, so it counts for no more than this.
_SEPARATION = 2.0
_LARGEST_SHIFT = 8.0
_NEARLY_CERTAIN = 1e-6


def sharpened(noise: np.ndarray, signals: Sequence[np.ndarray], typical: np.ndarray | None = None) -> np.ndarray:
    """New probabilities for the pairs of one corpus. Pairs that are certain to be noise, or lack a signal, keep theirs.

    Each signal is taken to be normal, and higher for noise. The `typical` pairs, by default all, show what is usual.
    """
    is_open = (noise < 1) & np.isfinite(signals).all(axis=0)
    doubt = noise[is_open].astype(np.float64)
    weights = (1 - doubt) * (True if typical is None else typical[is_open])
    if np.count_nonzero(weights) < 2:
        return noise
    values = _standardised(np.sum([_standardised(signal[is_open], weights) for signal in signals], axis=0), weights)
    shift = np.clip(_SEPARATION * (values - _SEPARATION / 2), -_LARGEST_SHIFT, _LARGEST_SHIFT)
    odds = doubt / (1 - doubt) * np.exp(shift)
    result = noise.copy()
    result[is_open] = np.minimum(odds / (1 + odds), 1 - _NEARLY_CERTAIN)
    return result


def mixture_shares(likelihoods: np.ndarray, prior_pairs: float | np.ndarray, steps: int = 50) -> np.ndarray:
    """The classes' shares that make the rows of [row, class] likeliest, by EM."""
    shares = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    for _ in range(steps):
        counts = shares * np.einsum("rc,r->c", likelihoods, 1 / np.einsum("rc,c->r", likelihoods, shares))
        shares = (counts + prior_pairs) / (counts + prior_pairs).sum()
    return shares


def _standardised(signal: np.ndarray, weights: np.ndarray) -> np.ndarray:
    values = np.clip(signal.astype(np.float64), *np.quantile(signal, [0.001, 0.999]))
    values -= np.average(values, weights=weights)
    return values / (np.sqrt(np.average(values**2, weights=weights)) or 1)
