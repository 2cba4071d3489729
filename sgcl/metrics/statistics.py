"""Each sentence's sufficient statistics for BLEU, chrF and TER, equal to sacreBLEU's. All scoring starts here.

sacreBLEU's own objects turn statistics into scores, give the signatures, and tokenize as `zh` and `intl`. It has no
public call for the first of these, which is one reason why its version is pinned.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby

import numpy as np
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric

from sgcl.corpus.pairs import composed
from sgcl.corpus.tokenization.text_revisions import language_rules
from sgcl.errors import UserError
from sgcl.languages import is_chinese, lacks_word_breaks
from sgcl.metrics.ngrams import clipped_matches
from sgcl.metrics.tokens import characters, words, words_of_13a
from sgcl.scripts import is_han, is_unspaced, sample_text

# For each sentence, its reference translations.
References = Sequence[Sequence[str]]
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


class Statistics(ABC):
    """Called with hypotheses and their references, it gives a row for each hypothesis."""

    metric: Metric
    width: int
    # The arrays of a batch should fit into the processor's cache.
    _batch_characters = 150_000

    def __init__(self, language: str, lowercase: bool) -> None:
        # sacreBLEU would lower-case a Turkish `I` to `i`, and so count a model's correct `ı` as wrong.
        lower = language_rules(language).lower
        self._cased: Callable[[str], str] = (lambda text: lower(composed(text))) if lowercase else composed

    def __call__(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        # sacreBLEU would silently score the shorter side, or take a string's letters for its references.
        if len(hypotheses) != len(references):
            raise ValueError(f"{len(hypotheses)} hypotheses, but references for {len(references)} sentences")
        if not all(references) or str in set(map(type, references)):
            raise ValueError("each sentence needs a tuple of one or more references")
        rows = [self._count(hypotheses[part], references[part]) for part in self._batches(hypotheses, references)]
        return np.concatenate(rows) if rows else np.zeros((0, self.width), np.int64)

    def score(self, totals: np.ndarray) -> float:
        """The score of one row, or of the sum of a corpus's rows."""
        return self.metric._compute_score_from_stats(totals.tolist()).score

    def _batches(self, hypotheses: Sequence[str], references: References) -> Iterator[slice]:
        sizes = np.fromiter(map(len, hypotheses), int) + np.fromiter(map(len, map("".join, references)), int)
        edges = np.flatnonzero(np.diff(np.cumsum(sizes) // self._batch_characters, prepend=-1)).tolist()
        return map(slice, edges, [*edges[1:], None])

    @abstractmethod
    def _count(self, hypotheses: Sequence[str], references: References) -> np.ndarray: ...


class BleuStatistics(Statistics):
    """The hypothesis's length, the closest reference's, then matched and total n-grams for n = 1 to 4."""

    metric: BLEU
    width = 10

    def __init__(self, tokenizer: str, language: str, lowercase: bool) -> None:
        super().__init__(language, lowercase)
        self.tokenizer, self.metric = tokenizer, BLEU(tokenize=tokenizer, lowercase=lowercase)
        self._tokens = {"13a": words_of_13a, "char": characters}.get(tokenizer, words)

    def _count(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        shared, groups = _distinct_neighbours(references)
        counts = np.fromiter(map(len, shared), np.int64)
        texts: Iterable[str] = map(str.rstrip, map(self._cased, chain(*shared, hypotheses)))
        if self.tokenizer in ("zh", "intl"):
            texts = map(self.metric.tokenizer, texts)
        tokens, lengths = self._tokens(texts)
        first = len(lengths) - len(hypotheses)
        all_groups = np.concatenate([np.repeat(np.arange(len(shared)), counts), groups])
        matches, own = clipped_matches(tokens, lengths, all_groups, first, 4), lengths[first:]
        options = lengths[_padded_ranges(counts)[groups]]
        # Of two references that are equally close in length, the shorter counts.
        closest = (2 * abs(options - own[:, None]) + (options > own[:, None])).argmin(axis=1)
        return np.column_stack([own, options[np.arange(len(own)), closest], matches, _ngram_counts(own, 4)])


class ChrfStatistics(Statistics):
    """For n = 1 to 6, the character n-grams of the hypothesis, of its best reference, and of both."""

    width = 18
    _batch_characters = 30_000

    def __init__(self, language: str, lowercase: bool) -> None:
        super().__init__(language, lowercase)
        self.metric = CHRF(lowercase=lowercase)

    def _count(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        shared, groups = _distinct_neighbours(references)
        by_reference = [
            self._against(hypotheses, [texts[min(place, len(texts) - 1)] for texts in shared], groups)
            for place in range(max(map(len, shared)))
        ]
        if len(by_reference) == 1:
            return by_reference[0]
        return np.array([max(rows, key=self.score) for rows in zip(*by_reference, strict=True)])

    def _against(self, hypotheses: Sequence[str], references: list[str], groups: np.ndarray) -> np.ndarray:
        tokens, lengths = characters(map(self._cased, [*references, *hypotheses]))
        first = len(references)
        matches = clipped_matches(tokens, lengths, np.concatenate([np.arange(first), groups]), first, 6)
        wanted = _ngram_counts(lengths[groups], 6)
        # sacreBLEU counts none of the hypothesis's n-grams of an order that the reference is too short for.
        found = _ngram_counts(lengths[first:], 6) * (wanted > 0)
        return np.stack([found, wanted, matches], axis=2).reshape(-1, self.width)


class TerStatistics(Statistics):
    """The edits, and the references' mean length. sacreBLEU itself counts them, on BLEU's tokens.

    TER's own tokenizer takes a line of Thai or kana for one word, even with its Asian support on.
    """

    width = 2

    def __init__(self, tokenizer: str, language: str, lowercase: bool) -> None:
        super().__init__(language, lowercase)
        self._tokenize, self.metric = BLEU(tokenize=tokenizer).tokenizer, TER(case_sensitive=not lowercase)

    def prepared(self, text: str, place: str = "") -> str:
        tokenized = self._tokenize(composed(text))
        if (tokens := len(tokenized.split())) > MAX_TER_TOKENS:
            raise UserError(
                f"{place or f'the sentence that starts with {text[:40]!r}'} has {tokens:,} tokens, and the limit for "
                f"TER is {MAX_TER_TOKENS:,}. Split it into sentences, or use BLEU or chrF."
            )
        return self.metric._preprocess_segment(self._cased(tokenized))

    def _count(self, hypotheses: Sequence[str], references: References) -> np.ndarray:
        shared, groups = _distinct_neighbours(references)
        wanted = [self.metric._extract_reference_info(list(map(self.prepared, texts))) for texts in shared]
        pairs = list(zip(map(self.prepared, hypotheses), groups.tolist(), strict=True))
        # A phrase-based decoder reaches one text by many derivations.
        rows = {(text, group): self.metric._compute_segment_statistics(text, wanted[group]) for text, group in {*pairs}}
        return np.array([rows[pair] for pair in pairs], np.float64)


def _distinct_neighbours(references: References) -> tuple[list[Sequence[str]], np.ndarray]:
    """The references without consecutive repeats, which k-best lists have, and each row's index among them."""
    runs = [(texts, len(list(rows))) for texts, rows in groupby(references)]
    return [texts for texts, _ in runs], np.repeat(np.arange(len(runs)), [size for _, size in runs])


def _padded_ranges(counts: np.ndarray) -> np.ndarray:
    """Consecutive ranges of these sizes, as rows. A shorter one repeats its last number."""
    return (np.cumsum(counts) - counts)[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)


def _ngram_counts(lengths: np.ndarray, orders: int) -> np.ndarray:
    return np.maximum(lengths[:, None] - np.arange(orders), 0)
