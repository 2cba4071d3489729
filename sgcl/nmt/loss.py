"""fairseq's label-smoothed loss, without tensors that hold a score for every token and every word.

On a CPU those tensors outgrow the cache, and passing over them takes a third of a small model's step.
"""

from typing import Any

import torch
from fairseq.criterions import label_smoothed_cross_entropy
from fairseq.models import FairseqEncoderDecoderModel

_TOKENS_AT_ONCE = 512


class _LogNormalisers(torch.autograd.Function):
    """`(states @ words.T).logsumexp(1).sum()`. The gradients are taken along, while each block is in the cache."""

    @staticmethod
    def forward(context: Any, states: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        total, by_states, by_words = states.new_zeros(()), [], torch.zeros_like(words)
        for block in states.split(_TOKENS_AT_ONCE):
            scores = block @ words.T
            highest = scores.amax(dim=1, keepdim=True)
            sums = scores.sub_(highest).exp_().sum(dim=1, keepdim=True)
            total += (highest + sums.log()).sum()
            by_states.append(scores @ words / sums)
            by_words.addmm_(scores.T, block / sums)
        context.save_for_backward(torch.cat(by_states), by_words)
        return total

    @staticmethod
    def backward(context: Any, factor: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(factor * gradient for gradient in context.saved_tensors)


# Checkpoints store this name, and fairseq resumes only under the same.
class LabelSmoothedCrossEntropyCriterion(label_smoothed_cross_entropy.LabelSmoothedCrossEntropyCriterion):
    def forward(
        self, model: FairseqEncoderDecoderModel, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        if sample["target"].is_cuda:
            # Half-precision gradients need the loss scale, which is not known before the backward pass.
            return super().forward(model, sample, reduce)
        is_token = sample["target"] != self.padding_idx
        states = model(**sample["net_input"], features_only=True)[0][is_token]
        words = model.decoder.output_projection.weight
        normalisers = _LogNormalisers.apply(states, words)
        right_words = (states * torch.nn.functional.embedding(sample["target"][is_token], words)).sum()
        all_words = states.sum(dim=0) @ words.sum(dim=0)
        share = self.eps / (len(words) - 1)
        loss = normalisers - (1 - self.eps - share) * right_words - share * all_words
        tokens = sample["ntokens"]
        logged = {"loss": loss.data, "nll_loss": (normalisers - right_words).data, "nsentences": len(is_token)}
        return loss, tokens, logged | {"ntokens": tokens, "sample_size": tokens}
