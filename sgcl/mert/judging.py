"""A metric as the optimiser needs it, and as sacreBLEU reports it."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU, CHRF, TER

from sgcl.errors import UserError
from sgcl.mert import objective
from sgcl.mert.lists import Lists
from sgcl.mert.options import Options
from sgcl.mert.pool import Pool
from sgcl.metrics.scorer import References, reference_streams, sentence_statistics, tokenizer_name, with_casing_of
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import Progress


class Judge:
    def __init__(self, references: Sequence[str | Sequence[str]], options: Options) -> None:
        """`references` has one text or several for each sentence."""
        if isinstance(references, str):
            raise UserError("references are a list with a text, or several, for each sentence")
        self._references: References = [(texts,) if isinstance(texts, str) else tuple(texts) for texts in references]
        self._options = options
        tokenizer = options.tokenize or tokenizer_name(
            options.language, (texts[0] for texts in self._references if texts)
        )
        self._bleu = BLEU(tokenize=tokenizer, lowercase=options.lowercase, force=True)
        self._metric, self._formula = {
            "bleu": (self._bleu, objective.BLEU),
            "chrf": (CHRF(lowercase=options.lowercase), objective.CHRF),
            "ter": (TER(case_sensitive=not options.lowercase), objective.RATIO),
        }[options.metric]
        for metric in {self._bleu, self._metric}:
            with_casing_of(options.language, metric, options.lowercase)
        self._is_ter = options.metric == "ter"

    def check_count(self, lists: Lists) -> None:
        if len(self._references) != lists.sentence_count or not all(self._references):
            raise UserError(f"{lists.sentence_count:,} sentences, but references for {len(self._references):,}")

    def pool(self, lists: Lists) -> Pool:
        self.check_count(lists)

        def statistics_of(rows: list[int]) -> np.ndarray:
            texts, references = [lists.texts[row] for row in rows], [self._references[s] for s in lists.sentences[rows]]
            if not self._is_ter:
                return sentence_statistics(self._metric, texts, references)
            # As for recovery, edits are counted on BLEU's tokens. Fewer is better.
            split = self._bleu.tokenizer
            words = [tuple(map(split, shared)) for shared in references]
            return sentence_statistics(self._metric, list(map(split, texts)), words) * [-100, 1]

        parts, progress = [], Progress("candidates scored", len(lists.texts))
        processes = self._options.threads if len(lists.texts) > 5000 else 1
        for part in map_chunks(statistics_of, range(len(lists.texts)), processes):
            parts.append(part)
            progress.advance(len(part))
        return Pool(lists, np.vstack(parts), self._formula)

    def reported(self, quality: float) -> float:
        """The metric's own value for a value of the objective."""
        return abs(quality) if self._is_ter else quality

    def bleu(self, translations: list[str]) -> float:
        return self._bleu.corpus_score(translations, reference_streams(self._references)).score
