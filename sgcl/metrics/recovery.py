"""Recovery (Zhou et al. 2021): how closely a translation of a training source matches its reference."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from sgcl.config.curriculum import Metric, Smoothing
from sgcl.metrics.statistics import BleuStatistics, ChrfStatistics, TerStatistics, tokenizer_name


def recovery_scorer(
    metric: Metric,
    language: str,
    lowercase: bool = False,
    smoothing: Smoothing = "add-k",
    references: Iterable[str] = (),
) -> Callable[[Sequence[str], Sequence[str]], list[float]]:
    """A function of hypotheses and a reference for each. Higher is better recovered, and 100 is the most.

    The start of `references` shows whether the text has spaces, where the language does not tell.
    TER is given as 100 - TER, which is negative when there are more edits than reference words.
    Smoothing applies to BLEU alone; add-one is what reproduces the paper's printed scores.
    Memory stays bounded on any corpus: sacreBLEU's tokenizers remember only their latest lines.
    """
    tokenizer = tokenizer_name(language, references)
    bleu, ter = BleuStatistics(tokenizer, language, lowercase), TerStatistics(tokenizer, language, lowercase)
    chrf = ChrfStatistics(language, lowercase)

    def scores(hypotheses: Sequence[str], references: Sequence[str]) -> list[float]:
        alone = list(zip(references))
        if metric == "bleu":
            return _sentence_bleu(bleu(hypotheses, alone), smoothing)
        if metric == "chrf":
            return list(map(chrf.score, chrf(hypotheses, alone)))
        return [100.0 - ter.score(row) for row in ter(hypotheses, alone)]

    return scores


def _sentence_bleu(rows: np.ndarray, smoothing: Smoothing) -> list[float]:
    """sacreBLEU's formula with its `effective_order`, to the last bit. Calling it would take longer than counting."""
    added = [0, 1, 1, 1] if smoothing == "add-k" else [0] * 4
    matches, totals = rows[:, 2:6] + added, rows[:, 6:] + added
    is_missed, divisors = matches == 0, np.maximum(totals, 1)
    if smoothing == "exp":
        missed = 100.0 / (2.0 ** is_missed.cumsum(axis=1) * divisors)
    else:
        missed = 100.0 * 0.1 / divisors * (smoothing == "floor")
    precisions = np.where(is_missed, missed, 100.0 * matches / divisors)
    is_zero = is_missed[:, 0] | ((precisions == 0) & (totals > 0)).any(axis=1)
    orders = (totals > 0).sum(axis=1) * ~is_zero
    brevity = np.minimum(0, 1 - rows[:, 1] / np.maximum(rows[:, 0], 1))
    # Python's logarithms and sums, since NumPy's round differently. Rounding takes a perfect match just above 100,
    # and so out of a histogram's last bin.
    return [
        min(100.0, math.exp(penalty) * math.exp(sum(map(math.log, own[:count])) / count)) if count else 0.0
        for penalty, own, count in zip(brevity.tolist(), precisions.tolist(), orders.tolist(), strict=True)
    ]
