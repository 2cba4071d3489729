"""Recovery (Zhou et al. 2021): how closely a translation of a training source matches its reference."""

import functools
from collections.abc import Callable, Iterable, Sequence

from sacrebleu.metrics import BLEU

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
    Memory stays bounded on any corpus: the tokenizers remember only their latest lines and words.
    """
    tokenizer = tokenizer_name(language, references)
    bleu, ter = BleuStatistics(tokenizer, language, lowercase), TerStatistics(tokenizer, language, lowercase)
    chrf = ChrfStatistics(language, lowercase)

    @functools.lru_cache(100_000)
    def from_counts(length: int, reference_length: int, *counts: int) -> float:
        matches, totals = list(counts[:4]), list(counts[4:])
        result = BLEU.compute_bleu(matches, totals, length, reference_length, smoothing, effective_order=True)
        # Rounding takes a perfect match just above 100, and so out of a histogram's last bin.
        return min(result.score, 100.0)

    def scores(hypotheses: Sequence[str], references: Sequence[str]) -> list[float]:
        alone = list(zip(references))
        if metric == "bleu":
            return [from_counts(*row) for row in bleu(hypotheses, alone).tolist()]
        if metric == "chrf":
            return list(map(chrf.score, chrf(hypotheses, alone)))
        return [100.0 - ter.score(row) for row in ter(hypotheses, alone)]

    return scores
