"""MERT's built-in features: how they steer the search, and their values for finished candidates."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sgcl.config.mert import COUNTS, Feature
from sgcl.config.text import PART_BREAK
from sgcl.corpus.subwords.pieces import word_marks
from sgcl.nmt.decoding.fairseq_engine import load_models, log_probabilities, token_ids
from sgcl.nmt.decoding.lexical import LexicalTable
from sgcl.nmt.decoding.log_linear import Steering, steered_search
from sgcl.nmt.decoding.plain_models import load_plain_model
from sgcl.nmt.decoding.searching import Subwords
from sgcl.nmt.devices import Device


class FeatureSet:
    def __init__(self, checkpoints: Mapping[str, Path], lexicon: Path | None, device: Device) -> None:
        """`checkpoints` begins with a forward system."""
        self._models = {
            name: load_plain_model(path, device) if path.suffix == ".npz" else load_models([path], device)[0]
            for name, path in checkpoints.items()
        }
        first = next(iter(self._models.values()))
        self._source, self._target = first.encoder.dictionary, first.decoder.dictionary
        generated = {"lexical": self._target, "reverse_lexical": self._source}
        self._tables = {name: LexicalTable(lexicon, name, len(side)) for name, side in generated.items() if lexicon}
        tokens = np.arange(len(self._target))
        is_subword = tokens != self._target.eos()
        self._counted = {
            "word_count": is_subword & word_marks(self._target.symbols),
            "subword_count": is_subword,
            "unknown_count": tokens == self._target.unk(),
        }

    def search(
        self, weights: Mapping[Feature, float], beam: int, sources: list[Subwords]
    ) -> list[list[tuple[Subwords, float]]]:
        steers = {feature.name: weight for feature, weight in weights.items() if feature.steers}
        models = [
            Steering(model, steers[name], name != "language_model")
            for name, model in self._models.items()
            if name in steers
        ]
        counts = sum(steers.get(name, 0.0) * counted for name, counted in self._counted.items())

        def bonuses_of(source: Subwords) -> np.ndarray:
            if not steers.get("lexical"):
                return np.asarray(counts)
            return counts + steers["lexical"] * self._tables["lexical"].log_probabilities(
                token_ids(self._source, source)
            )

        return steered_search(models, bonuses_of, beam, sources)

    def values(self, features: Sequence[Feature], sources: list[str], candidates: list[str]) -> np.ndarray:
        """A row for each candidate. Neural scores come from forced decoding."""
        totals = {name: self._totals(name, sources, candidates) for name in {feature.name for feature in features}}
        columns = []
        for name, per_word in features:
            # Subwords and the end symbol: the length by which fairseq's own search divides.
            lengths = [len(text.split()) + 1 for text in (sources if name == "reverse" else candidates)]
            columns.append(totals[name] / lengths if per_word else totals[name])
        return np.column_stack(columns)

    def _totals(self, name: str, sources: list[str], candidates: list[str]) -> np.ndarray:
        if name in COUNTS:
            return np.array([self._counted[name][token_ids(self._target, text.split())].sum() for text in candidates])
        if name in self._tables:
            return np.array([self._lexical(name, *pair) for pair in zip(sources, candidates, strict=True)])
        if name == "reverse":
            sources, candidates = candidates, sources
        elif name == "language_model":
            sources = [PART_BREAK * source.count(PART_BREAK) for source in sources]
        return log_probabilities(self._models[name], sources, candidates)

    def _lexical(self, name: str, source: str, candidate: str) -> float:
        total = 0.0
        for source_part, part in zip(source.split(PART_BREAK), candidate.split(PART_BREAK), strict=True):
            sides = token_ids(self._source, source_part.split()), token_ids(self._target, part.split())
            given, generated = sides if name == "lexical" else sides[::-1]
            total += float(self._tables[name].log_probabilities(given)[generated].sum())
        return total
