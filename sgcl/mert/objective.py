"""What the line search maximises."""

import numpy as np


def bleu_of_each(totals: np.ndarray) -> np.ndarray:
    """`bleu_from_statistics` of every row at once: sacreBLEU is too slow to call for each interval."""
    length, reference_length, *counts = np.array(totals.T, dtype=np.float64, order="C")
    precisions, smoothed = np.ones(len(totals)), np.ones(len(totals))
    for matched, ngrams in zip(counts[:4], counts[4:], strict=True):
        # sacreBLEU's default smoothing: the first order without a match counts 1/2, the next 1/4, ...
        smoothed[matched == 0] /= 2
        precisions *= np.where(matched > 0, matched, smoothed) / np.maximum(ngrams, 1)
    brevity_penalty = np.exp(np.minimum(0, 1 - reference_length / np.maximum(length, 1)))
    has_matches_and_4grams = (counts[0] > 0) & (counts[-1] > 0)
    return 100 * brevity_penalty * np.sqrt(np.sqrt(precisions)) * has_matches_and_4grams
