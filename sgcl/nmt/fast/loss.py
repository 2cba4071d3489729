"""fairseq's label-smoothed loss, with a weight for each pair, and on the CPU without the full matrix of logits.

That matrix, of tokens by vocabulary, outgrows the CPU's cache and takes a third of a small model's step.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from fairseq.criterions import label_smoothed_cross_entropy
from fairseq.models.transformer import TransformerModel
from torch import Tensor
from torch.nn.functional import embedding, linear, nll_loss

from sgcl.nmt.fast.support import supports
from sgcl.nmt.fast.transformer import decoded

_TOKENS_AT_ONCE, _WORDS_AT_ONCE = 1024, 456
# Outside this range, a float32 sum of exponentials may have overflowed or underflowed.
_SAFE_SUMS = 1e-25, 1e25


class _LogNormalisers(torch.autograd.Function):
    """`(states @ words.T + bias).logsumexp(1) @ weights`. The forward pass also computes the gradients, in tiles."""

    @staticmethod
    def forward(
        context: Any, states: Tensor, words: Tensor, weights: Tensor, precision: torch.dtype, bias: Tensor | None
    ) -> Tensor:
        by_states, by_words, sums = torch.zeros_like(states), torch.zeros_like(words), []
        tiles = words.to(precision).split(_WORDS_AT_ONCE)
        biases = [None] * len(tiles) if bias is None else (bias * math.log2(math.e)).to(precision).split(_WORDS_AT_ONCE)
        for start in range(0, len(states), _TOKENS_AT_ONCE):
            rows = slice(start, start + _TOKENS_AT_ONCE)
            # Powers of two are quicker than those of e.
            block, block_sums, powers = (states[rows] * math.log2(math.e)).to(precision), 0, []
            for tile, tiles_bias in zip(tiles, biases, strict=True):
                powers.append(linear(block, tile, tiles_bias).exp2_())
                block_sums = block_sums + powers[-1].sum(dim=1).float()
                _add_product(by_states[rows], powers[-1], tile)
            factors = (weights[rows] / block_sums)[:, None]
            by_states[rows] *= factors
            scaled = (states[rows] * factors).to(precision)
            for power, by_tile in zip(powers, by_words.split(_WORDS_AT_ONCE), strict=True):
                _add_product(by_tile, power.T, scaled)
            sums.append(block_sums)
        context.save_for_backward(by_states, by_words)
        all_sums = torch.cat(sums)
        if not all_sums.equal(all_sums.clamp(*_SAFE_SUMS)):
            raise OverflowError
        return all_sums.log() @ weights

    @staticmethod
    def backward(context: Any, factor: Tensor) -> tuple[Tensor | None, ...]:
        return *(factor * gradient for gradient in context.saved_tensors), None, None, None


def _add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    if left.dtype == total.dtype:
        total.addmm_(left, right)
    else:
        total.add_(left @ right)


def summed_scores(
    states: Tensor,
    words: Tensor,
    targets: Tensor,
    weights: Tensor,
    precision: torch.dtype = torch.float32,
    bias: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Weighted sums over the tokens: of the log-normaliser, the right word's score, and all words' scores.

    `bias` counts only in the normaliser.
    """
    with suppress(OverflowError):
        normalisers, weighted = (
            _LogNormalisers.apply(states, words, weights, precision, bias),
            states * weights[:, None],
        )
        right_words = (weighted * embedding(targets, words)).sum()
        return normalisers, right_words, (weighted.sum(dim=0) * words.sum(dim=0)).sum()
    scores = (states @ words.T).float()
    biased = scores if bias is None else scores + bias
    parts = torch.stack([biased.logsumexp(dim=1), scores.gather(1, targets[:, None])[:, 0], scores.sum(dim=1)])
    return tuple((parts * weights).sum(dim=1))


def sampled_words(target: Tensor, vocabulary: int, others: int, rng: np.random.Generator) -> dict[str, Tensor] | None:
    """The batch's words and at least so many `others`, each of which stands for its share of the rest.

    The normaliser's sum is then right on average (Jean et al. 2015). None if little would be saved.
    """
    own = np.unique(target.numpy())
    others += -(len(own) + others) % _WORDS_AT_ONCE
    if len(own) + others > 0.8 * vocabulary:
        return None
    numbers = np.append(own, rng.choice(np.delete(np.arange(vocabulary), own), others, replace=False))
    bias = np.repeat(np.array([0, math.log((vocabulary - len(own)) / others)], np.float32), [len(own), others])
    parts = {"numbers": numbers, "bias": bias, "target": np.searchsorted(own, target.numpy())}
    return {name: torch.from_numpy(values) for name, values in parts.items()}


def losses_on_gpu(scores: Tensor, targets: Tensor, weights: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """The kernels of torch's `cross_entropy` with label smoothing, which does not give the plain loss as well."""
    log_probabilities, share = scores.log_softmax(dim=1, dtype=torch.float32), smoothing / (scores.shape[1] - 1)
    plain = (nll_loss(log_probabilities, targets, reduction="none") * weights).sum()
    return (1 - smoothing - share) * plain - share * (log_probabilities.sum(dim=1) * weights).sum(), plain


def _places_of_tokens(target: Tensor, padding: int, tokens: int) -> Tensor:
    # `nonzero` would wait for the GPU, to learn a count that the host has already.
    return (target == padding).flatten().to(torch.uint8).argsort(stable=True)[:tokens]


# Checkpoints store this class name, and fairseq refuses to resume under another.
class LabelSmoothedCrossEntropyCriterion(label_smoothed_cross_entropy.LabelSmoothedCrossEntropyCriterion):
    precision = torch.float32
    """The type of matrix products. Weights, their gradients and the states between blocks stay float32."""

    @cached_property
    def _supports(self) -> Callable[[TransformerModel], bool]:
        return lru_cache(maxsize=1)(supports)

    def forward(
        self, model: TransformerModel, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        losses = self._fast_losses if self._supports(model) else self._fairseq_losses
        (loss, plain_loss), tokens = losses(model, sample), sample["ntokens"]
        logged = {"loss": loss.data, "nll_loss": plain_loss.data, "nsentences": len(sample["target"])}
        return loss, tokens, logged | {"ntokens": tokens, "sample_size": tokens}

    def _fairseq_losses(self, model: TransformerModel, sample: dict[str, Any]) -> tuple[Tensor, ...]:
        with torch.autocast(sample["target"].device.type, self.precision, enabled=self.precision != torch.float32):
            of_token = self.compute_loss(model, model(**sample["net_input"]), sample, reduce=False)
        return tuple((loss.view_as(sample["target"]).sum(dim=1) * sample["weights"]).sum() for loss in of_token)

    def _fast_losses(self, model: TransformerModel, sample: dict[str, Any]) -> tuple[Tensor, ...]:
        target, sampled = sample["target"], sample.get("words") or {}
        if packed := sample.get("packed"):
            sources, previous = packed["sources"], packed["previous"]
        else:
            sources, previous = ({"tokens": sample["net_input"][key]} for key in ("src_tokens", "prev_output_tokens"))
        states, grid, words = decoded(model, sources, previous, self.precision, sampled.get("numbers"))
        weights = grid.of_tokens(sample["weights"].view(len(target), -1).expand_as(target))
        targets = grid.of_tokens(sampled.get("target", target))
        own_bias = model.decoder.output_projection.bias
        if states.is_cuda:
            places = _places_of_tokens(target, self.padding_idx, sample["ntokens"])
            parts = states.index_select(0, places), words, own_bias
            scores = linear(*(part.to(self.precision) for part in parts if part is not None))
            return losses_on_gpu(scores, targets[places], weights[places], self.eps)
        bias = sampled.get("bias")
        if own_bias is not None:
            own_bias = own_bias[sampled["numbers"]] if sampled else own_bias
            bias = own_bias if bias is None else bias + own_bias
        normalisers, right_words, all_words = summed_scores(states, words, targets, weights, self.precision, bias)
        if own_bias is not None:
            right_words, all_words = (
                right_words + own_bias[targets] @ weights,
                all_words + own_bias.sum() * weights.sum(),
            )
        share = self.eps / (len(words) - 1)
        return normalisers - (1 - self.eps - share) * right_words - share * all_words, normalisers - right_words
