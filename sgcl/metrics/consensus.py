"""How well each candidate agrees with a model's samples: the utility of minimum Bayes risk decoding."""

from collections.abc import Sequence

import numpy as np

from sgcl.metrics.tokens import Tokens, characters


def mean_chrf(texts: Sequence[str], shares: np.ndarray) -> np.ndarray:
    """Each text's mean chrF, from 0 to 1, against the texts as references. `shares` weighs those, and sums to 1."""
    matches, own, theirs = _pairwise_matches(characters(texts), np.flatnonzero(shares), orders=6)
    # As in sacreBLEU, an order counts only if both texts are long enough for it.
    orders = ((own > 0) & (theirs > 0)).sum(axis=0).clip(1)
    precision, recall = ((matches / total.clip(1)).sum(axis=0) / orders for total in (own, theirs))
    return 5 * precision * recall / (4 * precision + recall).clip(1e-16) @ shares[shares > 0]


def _pairwise_matches(texts: Tokens, references: np.ndarray, orders: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By order, text and reference: the n-grams of both, those of the text, and those of the reference."""
    tokens, lengths = texts
    text_at, kinds = np.repeat(np.arange(len(lengths)), lengths), int(tokens.max(initial=0)) + 1
    ends, starts, ngrams = np.cumsum(lengths)[text_at], np.arange(len(tokens)), np.zeros(len(tokens), np.int64)
    matches = np.zeros((orders, len(lengths), len(references)))
    for order in range(orders):
        fits = starts + order < ends[starts]
        starts = starts[fits]
        distinct, ngrams = np.unique(ngrams[fits] * kinds + tokens[starts + order], return_inverse=True)
        counts = np.bincount(text_at[starts] * len(distinct) + ngrams, minlength=len(lengths) * len(distinct))
        counts = counts.reshape(len(lengths), len(distinct))
        for column, wanted in enumerate(counts[references]):
            matches[order, :, column] = np.minimum(counts, wanted).sum(axis=1)
    totals = np.maximum(lengths - np.arange(orders)[:, None], 0)
    return matches, totals[:, :, None], totals[:, None, references]
