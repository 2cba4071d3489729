"""Corpus BLEU and chrF, exactly as sacreBLEU gives them."""

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, zip_longest
from typing import TypeVar

import numpy as np
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric

from sgcl.corpus.text_revisions import language_rules
from sgcl.errors import UserError
from sgcl.languages import is_chinese, lacks_word_breaks
from sgcl.scripts import is_han, is_unspaced, sample_text

SomeMetric = TypeVar("SomeMetric", bound=Metric)
# For each sentence, its reference translations.
References = Sequence[Sequence[str]]

# The hypothesis's length, the closest reference's, then matched and total n-grams for n = 1 to 4.
STATISTIC_COUNT = 10
# TER's search for shifts takes about 20 seconds for one sentence of this length.
MAX_TER_TOKENS = 1000


def tokenizer_name(language: str, references: Iterable[str] = ()) -> str:
    """sacreBLEU's tokenizer for a code such as `de` or `zho_Hans`, or for `references` that have no spaces."""
    if is_chinese(language):
        return "zh"
    if lacks_word_breaks(language):
        return "char"
    if is_unspaced(text := sample_text(references)):
        return "zh" if is_han(text) else "char"
    return "13a"


def bleu_metric(language: str, lowercase: bool, references: Iterable[str] = ()) -> BLEU:
    name = tokenizer_name(language, references)
    # `force` silences the warning about text that looks tokenized, as an untrained model's often does.
    metric = BLEU(tokenize=name, lowercase=lowercase, force=True)
    if name == "13a":
        metric.tokenizer = _word_by_word(metric.tokenizer)
    return with_casing_of(language, metric, lowercase)


def with_casing_of(language: str, metric: SomeMetric, lowercase: bool) -> SomeMetric:
    """sacreBLEU would lower-case a Turkish `I` to `i`, and so count a model's correct `ı` as wrong."""
    if lowercase and (rules := language_rules(language)).dotless_i:
        preprocess = metric._preprocess_segment
        metric._preprocess_segment = lambda sent: preprocess(rules.lower(sent))  # type: ignore[method-assign]
    return metric


def check_ter_length(tokenized: str, place: str) -> None:
    if (tokens := len(tokenized.split())) > MAX_TER_TOKENS:
        raise UserError(
            f"{place} has {tokens:,} tokens, and the limit for TER is {MAX_TER_TOKENS:,}. "
            "Split it into sentences, or use BLEU or chrF."
        )


def _word_by_word(tokenize: Callable[[str], str]) -> Callable[[str], str]:
    """No rule of the tokenizer 13a looks across a space. sacreBLEU remembers whole lines, but words recur more."""
    remembered = functools.lru_cache(100_000)(lambda word: word if word.isalnum() else tokenize(word))
    return lambda line: " ".join(filter(None, map(remembered, line.split(" "))))


def bleu_from_statistics(totals: np.ndarray) -> float:
    """Corpus BLEU from the sum of the rows of `Scorer.statistics`."""
    length, reference_length, *counts = (int(total) for total in totals)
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
        self.bleu_metric = bleu_metric(language, lowercase)
        self._language, self._has_seen_text = language, False
        self.chrf_metric = with_casing_of(language, CHRF(lowercase=lowercase), lowercase)

    def bleu(self, hypotheses: Sequence[str], references: References) -> float:
        return bleu_from_statistics(self.statistics(hypotheses, references).sum(axis=0))

    def chrf(self, hypotheses: Sequence[str], references: References) -> float:
        _check_aligned(hypotheses, references)
        if not hypotheses:
            return 0.0
        return self.chrf_metric.corpus_score(hypotheses, reference_streams(references)).score

    def signature(self, reference_count: int) -> str:
        """Both metrics' signatures on one line, with a space between them."""
        # sacreBLEU learns the number of references only by scoring something.
        blank = [[""]] * reference_count
        return " ".join(
            f"{metric.corpus_score([''], blank).name}|{metric.get_signature()}"
            for metric in (self.bleu_metric, self.chrf_metric)
        )

    def statistics(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        """BLEU's sufficient statistics, as integers of shape [hypotheses, STATISTIC_COUNT]."""
        if references and not self._has_seen_text:
            firsts = (text for texts in references for text in texts[:1])
            self.bleu_metric = bleu_metric(self._language, self.bleu_metric.lowercase, firsts)
            self._has_seen_text = True
        return sentence_statistics(self.bleu_metric, hypotheses, references).reshape(-1, STATISTIC_COUNT).astype(int)


def sentence_statistics(metric: Metric, hypotheses: Sequence[str], references: References) -> np.ndarray:
    """A row of sacreBLEU's sufficient statistics for each hypothesis."""
    _check_aligned(hypotheses, references)
    if isinstance(metric, TER):
        for text in {*hypotheses, *(text for texts in references for text in texts)}:
            check_ter_length(text, f"the sentence that starts with {text[:40]!r}")
    rows: list[list[float]] = []
    # The candidates of a k-best list share their references, whose n-grams are counted once.
    # sacreBLEU has no public call for that, which is one reason why its version is pinned.
    for shared, indices in groupby(range(len(hypotheses)), key=references.__getitem__):
        prepared = metric._extract_reference_info([metric._preprocess_segment(text) for text in shared])
        texts = [hypotheses[index] for index in indices]
        # A phrase-based decoder reaches one text by many derivations.
        distinct = {
            text: metric._compute_segment_statistics(metric._preprocess_segment(text), prepared) for text in set(texts)
        }
        rows += map(distinct.__getitem__, texts)
    return np.array(rows, dtype=np.float64)


def _check_aligned(hypotheses: Sequence[str], references: References) -> None:
    # sacreBLEU would silently score the shorter side, or take a string's letters for its references.
    if len(hypotheses) != len(references):
        raise ValueError(f"{len(hypotheses)} hypotheses, but references for {len(references)} sentences")
    if any(isinstance(texts, str) or not texts for texts in references):
        raise ValueError("each sentence needs a tuple of one or more references")
