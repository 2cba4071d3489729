"""Choose each sentence's best candidate under the tuned weights."""

import json
from pathlib import Path

import numpy as np

from sgcl.atomic import write_lines
from sgcl.corpus.pairs import read_rows
from sgcl.mert import best_candidates
from sgcl.mert.candidates import read_candidates


def main(candidates: Path, weights: Path, systems: list[str], translations: list[Path], output: Path) -> None:
    tuned = json.loads(weights.read_text())
    if tuned["falls_back"]:
        write_lines(output, read_rows(translations[systems.index(tuned["best_single_system"])]))
        return
    pooled = read_candidates(candidates)
    vector = np.array([tuned["weights"][name] for name in pooled.feature_names])
    write_lines(output, (pooled.texts[row] for row in best_candidates(pooled.features, pooled.offsets, vector)))
