"""MERT's built-in features: how they steer the search, and their values for finished candidates."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sgcl.config.mert import COUNTS, FEATURE_MODELS, MEMORY, PLAIN_ENSEMBLE, Feature
from sgcl.config.text import PART_BREAK
from sgcl.corpus.subwords.memory import Memory, Pieces
from sgcl.corpus.subwords.pieces import word_marks
from sgcl.nmt.decoding.fairseq_engine import ensemble_log_probabilities, load_models, log_probabilities, token_ids
from sgcl.nmt.decoding.lexical import LexicalTable
from sgcl.nmt.decoding.log_linear import Steering, steered_search
from sgcl.nmt.decoding.plain_models import load_plain_model
from sgcl.nmt.decoding.searching import Subwords
from sgcl.nmt.devices import Device


class FeatureSet:
    def __init__(
        self,
        checkpoints: Mapping[str, Path],
        lexicon: Path | None,
        memory: Path | None,
        device: Device,
        is_training_set: bool = False,
    ) -> None:
        """`checkpoints` begins with a forward system."""
        self._models = {
            name: load_plain_model(path, device) if path.suffix == ".npz" else load_models([path], device)[0]
            for name, path in checkpoints.items()
        }
        self._forward = [name for name in checkpoints if name not in FEATURE_MODELS]
        self.forward_models = [self._models[name] for name in self._forward]
        first = self.forward_models[0]
        self._source, self._target = first.encoder.dictionary, first.decoder.dictionary
        generated = {"lexical": self._target, "reverse_lexical": self._source}
        self._tables = {name: LexicalTable(lexicon, name, len(side)) for name, side in generated.items() if lexicon}
        self._memory, self._is_training_set = Memory.load(memory) if memory else None, is_training_set
        # Each search asks for a source's pieces, and then each of its candidates does.
        self._pieces = functools.lru_cache(4000)(self._pieces_of)
        tokens = np.arange(len(self._target))
        is_subword = tokens != self._target.eos()
        self._counted = {
            "word_count": is_subword & word_marks(self._target.symbols),
            "subword_count": is_subword,
            "unknown_count": tokens == self._target.unk(),
        }

    def search(self, weights: Mapping[Feature, float], beam: int, sources: list[Subwords]) -> list[list[Subwords]]:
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

        remembered = [self._pieces(" ".join(one)) for one in sources] if self._memory and weights.get(MEMORY) else []
        pieces = [Pieces(keys, values * weights[MEMORY]) for keys, values in remembered]
        return steered_search(models, np.stack([*map(bonuses_of, sources)]), pieces, beam, sources)

    def values(self, features: Sequence[Feature], sources: list[str], candidates: list[str]) -> np.ndarray:
        """A row for each candidate. Neural scores come from forced decoding."""
        forward = ensemble_log_probabilities(self.forward_models, sources, candidates).T
        totals = dict(zip([*self._forward, PLAIN_ENSEMBLE.name], forward, strict=True))
        columns = []
        for name, per_word in features:
            if name not in totals:
                totals[name] = self._totals(name, sources, candidates)
            # Subwords and the end symbol: the length by which fairseq's own search divides.
            lengths = [len(text.split()) + 1 for text in (sources if name == "reverse" else candidates)]
            columns.append(totals[name] / lengths if per_word else totals[name])
        return np.column_stack(columns)

    def _totals(self, name: str, sources: list[str], candidates: list[str]) -> np.ndarray:
        if name in COUNTS:
            return np.array([self._counted[name][token_ids(self._target, text.split())].sum() for text in candidates])
        if name == "reverse":
            return log_probabilities(self._models[name], candidates, sources)
        if name == "language_model":
            return log_probabilities(
                self._models[name], [PART_BREAK * one.count(PART_BREAK) for one in sources], candidates
            )
        return np.array(
            [
                sum(map(functools.partial(self._looked_up, name), source.split(PART_BREAK), text.split(PART_BREAK)))
                for source, text in zip(sources, candidates, strict=True)
            ]
        )

    def _looked_up(self, name: str, source: str, candidate: str) -> float:
        """In the memory, or in a lexical table."""
        sides = token_ids(self._source, source.split()), token_ids(self._target, candidate.split())
        if name == MEMORY.name:
            return self._pieces(source).total(sides[1])
        given, generated = sides if name == "lexical" else sides[::-1]
        return float(self._tables[name].log_probabilities(given)[generated].sum())

    def _pieces_of(self, source: str) -> Pieces:
        assert self._memory
        return self._memory.pieces(token_ids(self._source, source.split()), self._is_training_set)
