"""The log-linear decoder, as the outer loop calls it. The search runs in the model environment, which lacks numba."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.mert import label_of
from sgcl.corpus.pairs import read_pairs
from sgcl.mert import Lists
from sgcl.metrics.own_metrics import own_scores

# By a candidate's sentence and subwords, its row: the sentence's number, the plain text and the features.
Scored = dict[tuple[int, str], list]


class NeuralDecoder:
    def __init__(self, parts: DecoderParts, process: Any) -> None:
        """`process` is a `ModelProcess`. It loads the models at the first call."""
        self._parts, self._process, self._is_loaded = parts, process, False

    def decode(self, subwords: Path, corpus: Path, weights: np.ndarray, known: Scored | None = None) -> Lists:
        """`subwords` and `corpus` are one set, after BPE and as it was read. New candidates are added to `known`."""
        sources, raw = ([pair.source for pair in read_pairs(path)] for path in (subwords, corpus))
        return self._search(sources, raw, weights, {} if known is None else known)[0]

    def best_subwords(self, sources: list[str], raw: list[str], weights: np.ndarray) -> list[str]:
        lists, subwords = self._search(sources, raw, weights, {})
        return [subwords[row] for row in lists.winners(weights)]

    def search_under(self, weights: Any) -> Callable[[list[str], list[str]], list[list[tuple[str, float]]]]:
        """Ranks each source's candidates by these weights. Their scores are the first model's, for each subword."""
        column = self._parts.labels.index(label_of(next(iter(self._parts.checkpoints))))

        def search(sources: list[str], raw: list[str]) -> list[list[tuple[str, float]]]:
            lists, subwords = self._search(sources, raw, np.array(weights), {})
            ranks = -lists.scores(weights)
            return [
                [
                    (subwords[row], lists.features[row, column] / (len(subwords[row].split()) + 1))
                    for row in sorted(range(start, end), key=ranks.__getitem__)
                ]
                for start, end in pairwise(lists.offsets)
            ]

        return search

    def _search(
        self, sources: list[str], raw: list[str], weights: np.ndarray, known: Scored
    ) -> tuple[Lists, list[str]]:
        """The lists, and each of their candidates as subwords."""
        if not self._is_loaded:
            self._process.ask("load_tuned", parts=self._parts.model_dump())
            self._is_loaded = True
        by_label = dict(zip(self._parts.labels, weights.tolist(), strict=True))
        found = [(sentence, text) for sentence, text in self._process.ask("find", sources=sources, weights=by_label)]
        if new := [candidate for candidate in found if candidate not in known]:
            rows = self._process.ask("score", sources=sources, candidates=new)
            known.update(zip(new, _with_own_features(rows, raw, self._parts), strict=True))
        sentences, texts, values = zip(*map(known.__getitem__, found), strict=True)
        return Lists(sentences, texts, values, self._parts.labels), [text for _, text in found]


def _with_own_features(rows: list[list], sources: list[str], parts: DecoderParts) -> list[list]:
    lines = [(sources[sentence], text) for sentence, text, _ in rows]
    columns = [own_feature(name, program, lines) for name, program in parts.settings.own_features.items()]
    return [[sentence, text, values + own] for (sentence, text, values), *own in zip(rows, *columns, strict=True)]


def own_feature(name: str, program: str, rows: list[tuple[str, str]]) -> list[float]:
    # `sgcl translate` may run in a folder that it cannot write to.
    return own_scores(f"mert.own_features.{name}", program, rows, folder=None).tolist()
