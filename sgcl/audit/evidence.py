"""Sharpen the pairs' scores with a signal from outside, such as a sentence encoder's distance."""

import numpy as np
from scipy.special import expit, logit

# In standard deviations. A signal repeats much of what the scores already know, so it counts for no more than this.
_SEPARATION = 2.0
_LARGEST_SHIFT = 8.0


def sharpened(noise: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """New probabilities of being noise, for the pairs of one corpus. Pairs that are certain to be noise stay so.

    The signal is taken to be normal, and higher for noise.
    """
    is_open = noise < 1
    doubt, values = noise[is_open].astype(np.float64), signal[is_open].astype(np.float64)
    if len(values) < 2:
        return noise
    values = np.clip(values, *np.quantile(values, [0.001, 0.999]))
    values -= np.average(values, weights=1 - doubt)
    values /= np.sqrt(np.average(values**2, weights=1 - doubt)) or 1
    shift = np.clip(_SEPARATION * (values - _SEPARATION / 2), -_LARGEST_SHIFT, _LARGEST_SHIFT)
    result = noise.copy()
    result[is_open] = np.minimum(expit(logit(doubt) + shift), 1 - 1e-6)
    return result
