"""Corpus BLEU and chrF, exactly as sacreBLEU gives them."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from sacrebleu.metrics import BLEU

from sgcl.config.evaluation import Metric
from sgcl.metrics.statistics import BleuStatistics, ChrfStatistics, References, Statistics, tokenizer_name


def bleu_from_statistics(totals: np.ndarray) -> float:
    """Corpus BLEU from the sum of the rows of `Scorer.statistics`."""
    length, reference_length, *counts = totals.astype(int).tolist()
    return BLEU.compute_bleu(counts[:4], counts[4:], length, reference_length, smooth_method="exp").score


def reference_streams(references: References) -> list[list[str]]:
    """sacreBLEU's layout: a list for each translator, with None where a sentence has fewer references."""
    return [list(stream) for stream in zip_longest(*references)]


class Scorer:
    """Scores detokenized text in one target language, from 0 to 100.

    The first references that BLEU is given show whether the text has spaces. That settles its tokenizer, so that all
    of one scorer's results can be compared. Ask for the signature after scoring.
    """

    def __init__(self, language: str, lowercase: bool = False) -> None:
        self._language, self._lowercase, self._has_seen_text = language, lowercase, False
        self._bleu = BleuStatistics(tokenizer_name(language), language, lowercase)
        self._chrf = ChrfStatistics(language, lowercase)

    @property
    def tokenizer(self) -> str:
        return self._bleu.tokenizer

    def bleu(self, hypotheses: Sequence[str], references: References) -> float:
        return bleu_from_statistics(self.statistics(hypotheses, references).sum(axis=0))

    def chrf(self, hypotheses: Sequence[str], references: References) -> float:
        return self._chrf.score(self._chrf(hypotheses, references).sum(axis=0))

    def signature(self, reference_count: int) -> str:
        """Both metrics' signatures on one line, with a space between them."""
        # sacreBLEU learns the number of references only by scoring something.
        blank = [[""]] * reference_count
        return " ".join(
            f"{metric.corpus_score([''], blank).name}|{metric.get_signature()}"
            for metric in (self._bleu.metric, self._chrf.metric)
        )

    def statistics(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        """BLEU's sufficient statistics, a row of integers for each hypothesis."""
        return self.metrics(references)["bleu"](hypotheses, references)

    def metrics(self, references: References) -> dict[Metric, Statistics]:
        if references and not self._has_seen_text:
            name = tokenizer_name(self._language, (text for texts in references for text in texts[:1]))
            self._bleu, self._has_seen_text = BleuStatistics(name, self._language, self._lowercase), True
        return {"bleu": self._bleu, "chrf": self._chrf}
