"""Translations drawn from a model's own probabilities, by epsilon sampling (Hewitt et al. 2022)."""

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel

from sgcl.nmt.decoding.searching import Subwords
from sgcl.nmt.fast.search import ensemble_of, single_paths

# A less likely subword is never drawn, unless it is the likeliest. Label smoothing would otherwise add nonsense.
EPSILON = 0.02


def sampled(models: list[FairseqEncoderDecoderModel], count: int, sources: list[Subwords]) -> list[list[Subwords]]:
    """Every source gets the same random numbers, so that its samples do not depend on the others in its batch."""
    rng = np.random.default_rng(0)

    def draw(scores: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        # One number from each equal stretch between 0 and 1 varies the samples more than free draws would.
        draws = (rng.permutation(count) + rng.random(count)) / count
        return torch.from_numpy(_drawn(scores.float().cpu().numpy(), draws[rows.cpu().numpy() % count])).to(rows)

    return single_paths(ensemble_of(models), count, draw, sources)


def _drawn(scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each row of log-probabilities, the subword at that share of the way through its likely ones."""
    floors = np.minimum(scores.max(axis=1, keepdims=True), np.float32(np.log(EPSILON)))
    rows, subwords = np.divmod(np.flatnonzero(scores >= floors), scores.shape[1])
    edges = np.concatenate([[0], np.exp(scores[rows, subwords], dtype=np.float64).cumsum()])
    firsts = np.searchsorted(rows, np.arange(len(scores) + 1))
    points = edges[firsts[:-1]] + draws * np.diff(edges[firsts])
    return subwords[(np.searchsorted(edges, points) - 1).clip(firsts[:-1], firsts[1:] - 1)]
