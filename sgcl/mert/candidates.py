"""A file of scored candidates: JSON Lines with `sentence` (from 0), `text` and `features` by name."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Candidates(NamedTuple):
    sentences: list[int]
    texts: list[str]
    feature_names: list[str]
    features: np.ndarray

    @property
    def offsets(self) -> np.ndarray:
        return np.searchsorted(self.sentences, np.arange(self.sentences[-1] + 2))


def read_candidates(path: Path) -> Candidates:
    sentences, texts, features = [], [], []
    with path.open("rb") as file:
        for row in map(json.loads, file):
            sentences.append(row["sentence"])
            texts.append(row["text"])
            features.append(list(row["features"].values()))
    return Candidates(sentences, texts, list(row["features"]), np.array(features, dtype=np.float64))
