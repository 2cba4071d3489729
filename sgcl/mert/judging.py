"""A metric as the optimiser needs it, and as sacreBLEU reports it."""

from collections.abc import Iterable, Sequence

import numpy as np

from sgcl.errors import UserError
from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.options import Options
from sgcl.mert.search import objective
from sgcl.metrics.statistics import BleuStatistics, ChrfStatistics, References, TerStatistics, tokenizer_name
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import Progress


class Judge:
    def __init__(self, references: Sequence[str | Sequence[str]], options: Options) -> None:
        """`references` has one text or several for each sentence."""
        if isinstance(references, str):
            raise UserError("references are a list with a text, or several, for each sentence")
        self._references: References = [(texts,) if isinstance(texts, str) else tuple(texts) for texts in references]
        self._threads, self._is_ter = options.threads, options.metric == "ter"
        first_references = (texts[0] for texts in self._references if texts)
        tokenizer = options.tokenize or tokenizer_name(options.language, first_references)
        casing = options.language, options.lowercase
        self._bleu = BleuStatistics(tokenizer, *casing)
        self._count, self._formula = {
            "bleu": (self._bleu, objective.BLEU),
            "chrf": (ChrfStatistics(*casing), objective.CHRF),
            "ter": (TerStatistics(tokenizer, *casing), objective.RATIO),
        }[options.metric]

    def check_count(self, lists: Lists) -> None:
        if len(self._references) != lists.sentence_count or not all(self._references):
            raise UserError(f"{lists.sentence_count:,} sentences, but references for {len(self._references):,}")

    def pool(self, lists: Lists) -> Pool:
        self.check_count(lists)
        return Pool.of(lists, self.statistics(lists.sentences, lists.texts), self._formula)

    def statistics(self, sentences: np.ndarray, texts: Iterable[str]) -> np.ndarray:
        """A row of the pool for each of these candidates."""

        def count(candidates: list[tuple[int, str]]) -> np.ndarray:
            return self._count([text for _, text in candidates], [self._references[number] for number, _ in candidates])

        rows, done = np.empty((len(sentences), self._count.width)), 0
        progress, processes = Progress("candidates scored", len(rows)), self._threads if len(rows) > 5000 else 1
        for part in map_chunks(count, zip(map(int, sentences), texts, strict=True), processes):
            # Fewer edits are better.
            rows[done : done + len(part)] = part * [-100, 1] if self._is_ter else part
            done += len(part)
            progress.advance(len(part))
        return rows

    def quality(self, translations: list[str]) -> float:
        """The objective of a translation for each sentence."""
        totals = self.statistics(np.arange(len(translations)), translations).sum(axis=0)
        return objective.objective(self._formula, totals)

    def reported(self, quality: float) -> float:
        """The metric's own value for a value of the objective."""
        return abs(quality) if self._is_ter else quality

    def bleu(self, translations: list[str]) -> float:
        return self._bleu.score(self._bleu(translations, self._references).sum(axis=0))

    def bleu_in(self, pool: Pool, rows: np.ndarray) -> float:
        """Of these candidates. Their texts are slow to unpack, and needless if the pool has BLEU's statistics."""
        if pool.formula == objective.BLEU:
            return self._bleu.score(pool.totals(rows).astype(int))
        return self.bleu([pool.lists.texts[row] for row in rows])
