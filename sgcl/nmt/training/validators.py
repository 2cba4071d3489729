"""How a model in training is scored: a translation model by BLEU and chrF, and a language model by likelihood."""

import math
from pathlib import Path
from typing import Protocol

import numpy as np

from sgcl.config.text import Text
from sgcl.corpus.pairs import Pair, parse_pair, read_pairs, read_rows
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.metrics.scorer import Scorer


class ModelInTraining(Protocol):
    """Takes and gives sentences as subwords."""

    def translate(self, sources: list[str]) -> list[str]: ...

    def log_probabilities(self, targets: list[str]) -> list[float]: ...


class TranslationValidator:
    metric = "bleu"
    """The column of `validations.tsv` that patience and curricula go by, whatever `evaluation.metric` is."""

    def __init__(self, valid: Path, recovered: Path | None, language: str, text: Text) -> None:
        """`recovered` has a row for each training pair: its source, the guide's translation and the reference."""
        self._valid = list(read_pairs(valid))
        self._recovered, self._language, self._text = recovered, language, text
        self._sample: dict[int, Pair] = {}

    def validate(self, model: ModelInTraining) -> dict[str, float]:
        translations = self._plain(model.translate([pair.source for pair in self._valid]))
        references = [pair.references for pair in self._valid]
        chrf = Scorer(self._language, self._text.lowercase).chrf(translations, references)
        return {"bleu": self._bleu(translations, references), "chrf": round(chrf, 4)}

    def recovery(self, pairs: np.ndarray, translations: list[str]) -> tuple[float, float]:
        """Corpus BLEU on these training pairs: of `translations`, and of the guide's."""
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


class LanguageModelValidator:
    metric = "likelihood"

    def __init__(self, valid: Path) -> None:
        self._targets = [pair.target for pair in read_pairs(valid)]

    def validate(self, model: ModelInTraining) -> dict[str, float]:
        """100 divided by the perplexity."""
        tokens = sum(len(target.split()) + 1 for target in self._targets)
        return {self.metric: round(100 * math.exp(sum(model.log_probabilities(self._targets)) / tokens), 4)}

    def recovery(self, pairs: np.ndarray, translations: list[str]) -> tuple[float, float]:
        raise NotImplementedError("a language model does not translate")


# Each gives scores from 0 to 100, where higher is better.
Validator = TranslationValidator | LanguageModelValidator


def validator_for(valid: Path, recovered: Path | None, language: str, text: Text) -> Validator:
    """A language model is trained as a translation model whose sources are all empty."""
    translates = any(pair.source for pair in read_pairs(valid))
    return TranslationValidator(valid, recovered, language, text) if translates else LanguageModelValidator(valid)
