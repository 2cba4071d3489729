"""Recovery (Zhou et al. 2021): how closely a translation of a training source matches its reference."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable

from sacrebleu.metrics import CHRF, TER

from sgcl.config.curriculum import Metric, Smoothing
from sgcl.metrics.scorer import bleu_metric, with_casing_of

_ORDERS = 4


def recovery_scorer(
    metric: Metric,
    language: str,
    lowercase: bool = False,
    smoothing: Smoothing = "add-k",
    references: Iterable[str] = (),
) -> Callable[[str, str], float]:
    """A function of a hypothesis and its reference. Higher is better recovered, and 100 is the most.

    The start of `references` shows whether the text has spaces, where the language does not tell.
    TER is given as 100 - TER, which is negative when there are more edits than reference words.
    Smoothing applies to BLEU alone; add-one is what reproduces the paper's printed scores.
    Memory stays bounded on any corpus: the tokenizers remember only their latest lines and words.
    """
    bleu = bleu_metric(language, lowercase, references)
    chrf = with_casing_of(language, CHRF(lowercase=lowercase), lowercase)
    ter = with_casing_of(language, TER(case_sensitive=not lowercase), lowercase)

    @functools.lru_cache(100_000)
    def from_counts(matches: tuple[int, ...], length: int, reference_length: int) -> float:
        totals = [max(0, length - order) for order in range(_ORDERS)]
        result = bleu.compute_bleu(list(matches), totals, length, reference_length, smoothing, effective_order=True)
        # Rounding takes a perfect match just above 100, and so out of a histogram's last bin.
        return min(result.score, 100.0)

    def by_bleu(hypothesis: str, reference: str) -> float:
        found, wanted = bleu._preprocess_segment(hypothesis).split(), bleu._preprocess_segment(reference).split()
        return from_counts(_matches(found, wanted), len(found), len(wanted))

    def by_chrf(hypothesis: str, reference: str) -> float:
        return chrf.sentence_score(hypothesis, [reference]).score

    def by_ter(hypothesis: str, reference: str) -> float:
        # TER's own tokenizer takes a line of Thai or kana for one word, even with its Asian support on.
        return 100.0 - ter.sentence_score(bleu.tokenizer(hypothesis), [bleu.tokenizer(reference)]).score

    return {"bleu": by_bleu, "chrf": by_chrf, "ter": by_ter}[metric]


def _matches(found: list[str], wanted: list[str]) -> tuple[int, ...]:
    """Clipped n-gram matches of each order. With a single reference, sets count them faster than sacreBLEU does."""
    matches = [0] * _ORDERS
    ours: list = found
    theirs: list = wanted
    for order in range(_ORDERS):
        if order:
            # An n-gram is the one before it, paired with one more word.
            ours = list(zip(ours, found[order:], strict=False))
            theirs = list(zip(theirs, wanted[order:], strict=False))
        distinct = set(ours)
        if not (shared := distinct.intersection(theirs)):
            break
        if len(distinct) == len(ours) or len(set(theirs)) == len(theirs):
            matches[order] = len(shared)
        else:
            matches[order] = (Counter(ours) & Counter(theirs)).total()
    return tuple(matches)
