"""A model's loss on each training pair."""

from collections.abc import Sequence

import numpy as np
import torch
from fairseq.models.transformer import TransformerModel
from fairseq.utils import move_to_cuda
from torch.nn.functional import cross_entropy

from sgcl.nmt.fast.attention import Grid
from sgcl.nmt.fast.support import supports
from sgcl.nmt.fast.transformer import decoded
from sgcl.nmt.training.batches import batches_by_length
from sgcl.nmt.training.training_pairs import TrainingPairs
from sgcl.nmt.training.workers import map_across_ranks
from sgcl.runtime.progress import tracked

# Batches are small, because each token has a logit for every word of the vocabulary.
_TOKENS_AT_ONCE = {"cpu": 1000, "cuda": 4000}


def loss_and_source_gain(
    model: TransformerModel, corpus: TrainingPairs, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each target's loss per token, and how much higher that is given another source of similar length."""
    # Shuffled first, since neighbours in a corpus are often alike.
    order = np.random.RandomState(1).permutation(len(pairs))
    order = order[np.argsort(corpus.source.sizes[pairs[order]], kind="stable")]
    others = np.empty_like(pairs)
    others[order] = pairs[np.roll(order, 1)]
    own, other = (
        pair_losses(model, corpus, pairs, sources) / corpus.target.sizes[pairs] for sources in (pairs, others)
    )
    return own, other - own


@torch.no_grad()
def pair_losses(
    model: TransformerModel, corpus: TrainingPairs, pairs: np.ndarray, sources: np.ndarray | None = None
) -> np.ndarray:
    """Minus the natural logarithm of each target's probability, given its own source or that of `sources`."""
    givers = pairs if sources is None else sources
    device, is_fast = next(model.parameters()).device.type, supports(model)
    sizes = corpus.source.sizes[givers], corpus.target.sizes[pairs]
    batches = batches_by_length(np.arange(len(pairs)), sizes, _TOKENS_AT_ONCE[device])

    def losses_of(batch: np.ndarray) -> np.ndarray:
        sample = corpus.sample(pairs[batch], sources=givers[batch])
        sample = move_to_cuda(sample) if device == "cuda" else sample
        inputs, target = sample["net_input"], sample["target"]
        if is_fast:
            sides = {"tokens": inputs["src_tokens"]}, {"tokens": inputs["prev_output_tokens"]}
            states, grid, _ = decoded(model, *sides)
            logits = model.decoder.output_projection(states)
        else:
            logits, grid = model.get_normalized_probs(model(**inputs), log_probs=True).flatten(0, 1), Grid(len(target))
        losses = cross_entropy(logits, grid.of_tokens(target), reduction="none")
        return (grid.of_places(losses) * (target != model.decoder.padding_idx)).sum(dim=1).cpu().numpy()

    def work(share: Sequence[np.ndarray]) -> list[np.ndarray]:
        return list(map(losses_of, tracked(share, "batches scored", len(share))))

    losses = np.empty(len(pairs), np.float32)
    losses[np.concatenate(batches)] = np.concatenate(map_across_ranks(work, batches))
    return losses
