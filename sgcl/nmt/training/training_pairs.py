"""The binarized pairs, as the padded tensors that fairseq's models and criteria take."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import MMapIndexedDataset


class _Side:
    def __init__(self, data: Path, side: str) -> None:
        self.dictionary = Dictionary.load(str(data / f"dict.{side}.txt"))
        index = MMapIndexedDataset.Index(str(data / f"train.source-target.{side}.idx"))
        self.sizes = np.array(index.sizes)
        self._starts = np.cumsum(self.sizes, dtype=np.int64) - self.sizes
        self._tokens = np.asarray(np.memmap(data / f"train.source-target.{side}.bin", index.dtype, "r"))

    def padded(self, pairs: np.ndarray, left: bool = False) -> torch.Tensor:
        sizes = self.sizes[pairs, None]
        places = np.arange(sizes.max()) - (sizes.max() - sizes) * left
        tokens = self._tokens.take(self._starts[pairs, None] + places, mode="clip").astype(np.int64)
        return torch.from_numpy(np.where((places >= 0) & (places < sizes), tokens, self.dictionary.pad()))

    def subwords(self, pair: int) -> str:
        tokens = self._tokens[self._starts[pair] :][: self.sizes[pair] - 1]
        return " ".join(self.dictionary[token] for token in tokens.tolist())


class TrainingPairs:
    def __init__(self, data: Path) -> None:
        self.source, self.target = _Side(data, "source"), _Side(data, "target")

    def sample(self, pairs: np.ndarray, weights: np.ndarray | None = None) -> dict[str, Any]:
        target, dictionary = self.target.padded(pairs), self.target.dictionary
        previous = target.roll(1, dims=1).masked_fill(target == dictionary.pad(), dictionary.pad())
        previous[:, 0] = dictionary.eos()
        return {
            "id": torch.from_numpy(pairs),
            "ntokens": int(self.target.sizes[pairs].sum()),
            "net_input": {
                "src_tokens": self.source.padded(pairs, left=True),
                "src_lengths": torch.from_numpy(self.source.sizes[pairs]),
                "prev_output_tokens": previous,
            },
            "target": target,
            "weights": torch.ones(len(pairs)) if weights is None else torch.from_numpy(weights).float(),
        }
