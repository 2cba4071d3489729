"""The binarized pairs, as the padded tensors that fairseq's models and criteria take."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import MMapIndexedDataset

from sgcl.curriculum.probe import NewTargets


class Side:
    def __init__(self, data: Path, side: str) -> None:
        self.dictionary = Dictionary.load(str(data / f"dict.{side}.txt"))
        index = MMapIndexedDataset.Index(str(data / f"train.source-target.{side}.idx"))
        self.sizes = np.array(index.sizes)
        self._starts = np.cumsum(self.sizes, dtype=np.int64) - self.sizes
        self._tokens = np.asarray(np.memmap(data / f"train.source-target.{side}.bin", index.dtype, "r"))
        self._new_tokens = self._tokens[:0]

    def replace(self, new: NewTargets) -> None:
        """Replace these sentences in memory only. A start past the file's end points into the new tokens."""
        self._new_tokens, self.sizes[new.pairs] = new.tokens, new.sizes
        self._starts[new.pairs] = len(self._tokens) + np.cumsum(new.sizes, dtype=np.int64) - new.sizes

    def encoded(self, sentences: list[str]) -> np.ndarray:
        index, end = self.dictionary.index, self.dictionary.eos()
        return np.array([token for one in sentences for token in (*map(index, one.split()), end)], self._tokens.dtype)

    def padded(self, pairs: np.ndarray, left: bool = False) -> torch.Tensor:
        sizes = self.sizes[pairs, None]
        places = np.arange(sizes.max()) - (sizes.max() - sizes) * left
        starts = self._starts[pairs, None]
        tokens = self._tokens.take(starts + places, mode="clip").astype(np.int64)
        if len(self._new_tokens):
            new = self._new_tokens.take(starts - len(self._tokens) + places, mode="clip")
            tokens = np.where(starts < len(self._tokens), tokens, new)
        return torch.from_numpy(np.where((places >= 0) & (places < sizes), tokens, self.dictionary.pad()))

    def subwords(self, pair: int) -> str:
        tokens = self._tokens[self._starts[pair] :][: self.sizes[pair] - 1]
        return " ".join(self.dictionary[token] for token in tokens.tolist())


class TrainingPairs:
    def __init__(self, data: Path) -> None:
        self.source, self.target = Side(data, "source"), Side(data, "target")

    def sample(
        self, pairs: np.ndarray, weights: np.ndarray | None = None, sources: np.ndarray | None = None
    ) -> dict[str, Any]:
        """With `sources`, each target gets that pair's source in place of its own."""
        sources = pairs if sources is None else sources
        target, dictionary = self.target.padded(pairs), self.target.dictionary
        previous = target.roll(1, dims=1).masked_fill(target == dictionary.pad(), dictionary.pad())
        previous[:, 0] = dictionary.eos()
        return {
            "id": torch.from_numpy(pairs),
            "ntokens": int(self.target.sizes[pairs].sum()),
            "net_input": {
                "src_tokens": self.source.padded(sources, left=True),
                "src_lengths": torch.from_numpy(self.source.sizes[sources]),
                "prev_output_tokens": previous,
            },
            "target": target,
            "weights": torch.ones(len(pairs)) if weights is None else torch.from_numpy(weights).float(),
        }
