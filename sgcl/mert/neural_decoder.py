"""The log-linear decoder, as the outer loop calls it. The search runs in the model environment, which lacks numba."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_pairs
from sgcl.mert import Lists
from sgcl.mert.search_process import SearchProcess
from sgcl.metrics.own_metrics import own_scores

# By a candidate's sentence and subwords, its row: the sentence's number, the plain text and the features.
Scored = dict[tuple[int, str], list]


class NeuralDecoder:
    """A context manager. Its search process starts at the first call, and serves all later ones."""

    def __init__(
        self, parts: DecoderParts, machine: Machine, gpus: int, threads: int, search_log: Path, is_quiet: bool = False
    ) -> None:
        self._parts, self._start = parts, partial(SearchProcess, parts, machine, gpus, threads, search_log, is_quiet)
        self._process: SearchProcess | None = None

    def __enter__(self) -> "NeuralDecoder":
        return self

    def __exit__(self, *_: Any) -> None:
        if self._process:
            self._process.close()

    def decode(self, subwords: Path, corpus: Path, weights: np.ndarray, known: Scored | None = None) -> Lists:
        """`subwords` and `corpus` are one set, after BPE and as it was read. New candidates are added to `known`."""
        sources, raw = ([pair.source for pair in read_pairs(path)] for path in (subwords, corpus))
        return self._search(sources, raw, weights, {} if known is None else known)[0]

    def best_subwords(self, sources: list[str], raw: list[str], weights: np.ndarray) -> list[str]:
        lists, subwords = self._search(sources, raw, weights, {})
        return [subwords[row] for row in lists.winners(weights)]

    def _search(
        self, sources: list[str], raw: list[str], weights: np.ndarray, known: Scored
    ) -> tuple[Lists, list[str]]:
        """The lists, and each of their candidates as subwords."""
        self._process = self._process or self._start()
        by_label = dict(zip(self._parts.labels, weights.tolist(), strict=True))
        found = [(sentence, text) for sentence, text in self._process.ask("find", sources=sources, weights=by_label)]
        if new := [candidate for candidate in found if candidate not in known]:
            rows = self._process.ask("score", sources=sources, candidates=new)
            known.update(zip(new, _with_own_features(rows, raw, self._parts), strict=True))
        return _lists(map(known.__getitem__, found), self._parts), [text for _, text in found]


def as_lists(candidates: list[list], sources: list[str], parts: DecoderParts) -> Lists:
    """The search's rows with the user's own features added, which read the raw `sources`."""
    return _lists(_with_own_features(candidates, sources, parts), parts)


def _lists(rows: Iterable[list], parts: DecoderParts) -> Lists:
    sentences, texts, values = zip(*rows, strict=True)
    return Lists(sentences, texts, values, parts.labels)


def _with_own_features(rows: list[list], sources: list[str], parts: DecoderParts) -> list[list]:
    lines = [(sources[sentence], text) for sentence, text, _ in rows]
    columns = [own_feature(name, program, lines) for name, program in parts.settings.own_features.items()]
    return [[sentence, text, values + own] for (sentence, text, values), *own in zip(rows, *columns, strict=True)]


def own_feature(name: str, program: str, rows: list[tuple[str, str]]) -> list[float]:
    # `sgcl translate` may run in a folder that it cannot write to.
    return own_scores(f"mert.own_features.{name}", program, rows, folder=None).tolist()
