"""Score each training pair by a guide's loss per token, or by how little its source lowers that."""

from pathlib import Path

import numpy as np

from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.nmt.decoding.fairseq_engine import load_models
from sgcl.nmt.devices import Device
from sgcl.nmt.training.pair_losses import loss_and_source_gain, pair_losses
from sgcl.nmt.training.training_pairs import TrainingPairs
from sgcl.results.ranking_tables import write_scores


def main(binarized: Path, weights: Path, gpus: int, threads: int, output: Path, source_gain: bool = False) -> None:
    [model] = load_models([weights / "best-1.pt"], Device(gpus, threads))
    lines, pairs = kept_lines(binarized), TrainingPairs(binarized)
    if source_gain:
        scores = -loss_and_source_gain(model, pairs, np.arange(len(lines)))[1]
    else:
        scores = pair_losses(model, pairs, np.arange(len(lines))) / pairs.target.sizes
    write_scores(output, lines, scores.round(4))
