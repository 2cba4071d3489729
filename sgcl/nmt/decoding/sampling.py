"""Translations drawn from a model's own probabilities, by epsilon sampling (Hewitt et al. 2022)."""

from typing import Any

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel

from sgcl.nmt.decoding.fairseq_engine import encoder_input
from sgcl.nmt.decoding.searching import Subwords, longest_output
from sgcl.nmt.fast.search import ensemble_of

# A less likely subword is never drawn, unless it is the likeliest. Label smoothing would otherwise add nonsense.
EPSILON = 0.02


@torch.no_grad()
def sampled(models: list[FairseqEncoderDecoderModel], count: int, sources: list[Subwords]) -> list[list[Subwords]]:
    """Every source gets the same random numbers, so that its samples do not depend on the others in its batch."""
    ensemble, dictionary = ensemble_of(models), models[0].decoder.dictionary
    end, longest = dictionary.eos(), max(map(longest_output, sources))
    inputs = {name: part.repeat_interleave(count, 0) for name, part in encoder_input(models[0], sources).items()}
    tokens = inputs["src_tokens"].new_full((len(sources) * count, longest + 2), end)
    rows = torch.arange(len(tokens), device=tokens.device)
    encoded, states = ensemble.forward_encoder(inputs), [dict[str, Any]() for _ in models]
    unfinished, rng = torch.ones_like(rows, dtype=torch.bool), np.random.default_rng(0)
    for step in range(longest):
        scores, _ = ensemble.forward_decoder(tokens[rows, : step + 1], encoded, states)
        scores[:, [dictionary.pad()] if step else [dictionary.pad(), end]] = -torch.inf
        # One number from each equal stretch between 0 and 1 varies the samples more than free draws would.
        draws = (rng.permutation(count) + rng.random(count)) / count
        drawn = _drawn(scores.float().cpu().numpy(), draws[rows.cpu().numpy() % count])
        tokens[rows, step + 1] = torch.from_numpy(drawn).to(rows)
        unfinished &= tokens[rows, step + 1] != end
        if not len(kept := unfinished.nonzero()[:, 0]):
            break
        # Dropping finished samples copies all states, so it waits until there are enough of them.
        if len(kept) <= 0.85 * len(rows):
            rows, unfinished = rows[kept], unfinished[kept]
            ensemble.reorder_incremental_state(states, kept)
            encoded = ensemble.reorder_encoder_out(encoded, kept)
    found = [[dictionary[token] for token in row[: row.index(end)]] for row in tokens[:, 1:].tolist()]
    return [found[first : first + count] for first in range(0, len(found), count)]


def _drawn(scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each row of log-probabilities, the subword at that share of the way through its likely ones."""
    floors = np.minimum(scores.max(axis=1, keepdims=True), np.float32(np.log(EPSILON)))
    rows, subwords = np.divmod(np.flatnonzero(scores >= floors), scores.shape[1])
    edges = np.concatenate([[0], np.exp(scores[rows, subwords], dtype=np.float64).cumsum()])
    firsts = np.searchsorted(rows, np.arange(len(scores) + 1))
    points = edges[firsts[:-1]] + draws * np.diff(edges[firsts])
    return subwords[(np.searchsorted(edges, points) - 1).clip(firsts[:-1], firsts[1:] - 1)]
