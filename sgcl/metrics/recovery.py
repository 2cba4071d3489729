"""Recovery (Zhou et al. 2021): how closely a translation of a training source matches its reference."""

from collections.abc import Callable

from sacrebleu.metrics import BLEU, CHRF, TER

from sgcl.config.curriculum import Metric, Smoothing
from sgcl.metrics.scorer import tokenizer_name


def recovery_scorer(
    metric: Metric, language: str, lowercase: bool = False, smoothing: Smoothing = "add-k"
) -> Callable[[str, str], float]:
    """A function of a hypothesis and its reference. Higher is better recovered, and 100 is the most.

    TER is given as 100 - TER, which is negative when there are more edits than reference words.
    Smoothing applies to BLEU alone; add-one is what reproduces the paper's printed scores.
    Memory stays bounded on any corpus: sacreBLEU's tokenizers remember only their last 65,536 lines.
    """
    bleu = BLEU(
        tokenize=tokenizer_name(language),
        lowercase=lowercase,
        smooth_method=smoothing,
        effective_order=True,
        force=True,
    )
    chrf = CHRF(lowercase=lowercase)
    ter = TER(case_sensitive=not lowercase)

    def by_bleu(hypothesis: str, reference: str) -> float:
        # Rounding takes a perfect match just above 100, and so out of a histogram's last bin.
        return min(bleu.sentence_score(hypothesis, [reference]).score, 100.0)

    def by_chrf(hypothesis: str, reference: str) -> float:
        return chrf.sentence_score(hypothesis, [reference]).score

    def by_ter(hypothesis: str, reference: str) -> float:
        # TER's own tokenizer takes a line of Thai or kana for one word, even with its Asian support on.
        return 100.0 - ter.sentence_score(bleu.tokenizer(hypothesis), [bleu.tokenizer(reference)]).score

    return {"bleu": by_bleu, "chrf": by_chrf, "ter": by_ter}[metric]
