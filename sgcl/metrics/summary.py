"""One system's scores on one set, as a row of `summary.tsv` has them."""

from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.errors import UserError
from sgcl.metrics.scorer import Scorer, bleu_from_statistics
from sgcl.metrics.significance import paired_bootstrap, paired_bootstrap_of_means, sign_test

SCORE_COLUMNS = ["bleu", "chrf", "p_sign", "p_bootstrap", "signature"]
SET_COLUMNS = ["copy_bleu", "copy_chrf", "scored_lines", "leaked_lines"]


def read_translations(path: Path, sentences: int) -> list[str]:
    hypotheses = list(read_rows(path))
    if len(hypotheses) != sentences:
        raise UserError(f"{path} has {len(hypotheses)} lines for {sentences} sentences. Delete it and run again.")
    return hypotheses


class ScoredSet:
    """The pairs of a validation or test set that no model was trained on. Every score is taken on these alone."""

    def __init__(self, corpus: Path, leaked: set[int]) -> None:
        every = list(read_pairs(corpus))
        self._is_scored = [pair.line not in leaked for pair in every]
        self.pairs = list(compress(every, self._is_scored))
        # They are the same for every system and seed.
        self._copy_scores = cache(self._score_copy)

    def lines_of(self, path: Path) -> list[str]:
        """The scored ones, of a file with a line for each pair of the whole set."""
        return list(compress(read_translations(path, len(self._is_scored)), self._is_scored))

    def scores(self, scorer: Scorer, translation: Path, baseline: Path | None) -> dict[str, Any]:
        hypotheses, references = self.lines_of(translation), [pair.references for pair in self.pairs]
        own = scorer.statistics(hypotheses, references)
        theirs = scorer.statistics(self.lines_of(baseline), references) if baseline else None
        return {
            "bleu": round(bleu_from_statistics(own.sum(axis=0)), 2),
            "chrf": round(scorer.chrf(hypotheses, references), 2),
            "p_sign": None if theirs is None else sign_test(theirs, own),
            "p_bootstrap": None if theirs is None else paired_bootstrap(theirs, own),
            "signature": scorer.signature(len(references[0])),
            **self._copy_scores(scorer),
            "scored_lines": len(self.pairs),
            "leaked_lines": self._is_scored.count(False),
        }

    def _score_copy(self, scorer: Scorer) -> dict[str, float]:
        sources, references = [pair.source for pair in self.pairs], [pair.references for pair in self.pairs]
        return {
            "copy_bleu": round(scorer.bleu(sources, references), 2),
            "copy_chrf": round(scorer.chrf(sources, references), 2),
        }

    def own_scores(self, metric: str, scores: Path, baseline: Path | None) -> dict[str, float | None]:
        """The mean of a user's metric, and its p-value. Each file has a score for each sentence."""
        own, *theirs = (np.array(self.lines_of(path), float) for path in (scores, baseline) if path)
        return {metric: float(own.mean()), f"p_{metric}": paired_bootstrap_of_means(theirs[0], own) if theirs else None}
