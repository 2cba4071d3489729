"""Scores a training model's subwords as plain text, on validation and on samples of the training set."""

from pathlib import Path

import numpy as np

from sgcl.config.text import Text
from sgcl.corpus.pairs import Pair, parse_pair, read_pairs, read_rows
from sgcl.corpus.subwords import plain_text_writer
from sgcl.metrics.scorer import Scorer


class TextJudge:
    def __init__(self, valid: Path, recovered: Path | None, language: str, text: Text) -> None:
        """`recovered` has a row for each training pair: its source, the vanilla's translation and the reference."""
        self._valid = list(read_pairs(valid))
        self.validation_sources = [pair.source for pair in self._valid]
        self._recovered, self._language, self._text = recovered, language, text
        self._sample: dict[int, Pair] = {}

    def validation_bleu(self, translations: list[str]) -> float:
        return self._bleu(self._plain(translations), [pair.references for pair in self._valid])

    def recovery(self, pairs: np.ndarray, translations: list[str]) -> tuple[float, float]:
        assert self._recovered
        wanted = set(pairs.tolist())
        if wanted != self._sample.keys():
            rows = enumerate(read_rows(self._recovered))
            self._sample = {index: parse_pair(row) for index, row in rows if index in wanted}
        sample = [self._sample[index] for index in pairs.tolist()]
        references = [pair.more_references for pair in sample]
        return (
            self._bleu(self._plain(translations), references),
            self._bleu([pair.target for pair in sample], references),
        )

    def _plain(self, translations: list[str]) -> list[str]:
        return list(map(plain_text_writer(self._language, self._text), translations))

    def _bleu(self, hypotheses: list[str], references: list[tuple[str, ...]]) -> float:
        return round(Scorer(self._language, self._text.lowercase).bleu(hypotheses, references), 4)


def judge_for(valid: Path, recovered: Path | None, language: str, text: Text) -> TextJudge | list[str]:
    """Pairs without any source are a language model's, which is judged by the likelihood of their targets."""
    judge = TextJudge(valid, recovered, language, text)
    return judge if any(judge.validation_sources) else [pair.target for pair in read_pairs(valid)]
