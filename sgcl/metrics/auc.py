"""The area under the ROC curve."""

import numpy as np
from scipy.stats import rankdata


def auc(noisy: np.ndarray, clean: np.ndarray) -> float:
    """The chance that a noisy pair has a higher score than a clean one. A tie counts half."""
    ranks = rankdata(np.concatenate([noisy, clean]))[: len(noisy)]
    return float((ranks.mean() - (len(noisy) + 1) / 2) / len(clean))
