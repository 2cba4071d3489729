"""`model.initialization: local`: first weights that spare a short training its slow start.

From random weights, a small model spends many hundred steps on learning to look at neighbouring words and to copy.
"""

import torch
from fairseq.models.transformer import TransformerModel
from fairseq.modules import SinusoidalPositionalEmbedding
from torch import nn

# Small embeddings let the positions stand out. A larger gain before the output keeps the logits' range.
_EMBEDDING_SCALE, _OUTPUT_GAIN = 0.2, 3.0
_NEIGHBOUR_GAIN, _COPY_GAIN = 0.9, 0.7
# The tokens that the first heads look at, counted from their own.
_ENCODER_OFFSETS, _DECODER_OFFSETS = (-1, 1), (-1, -2)


@torch.no_grad()
def initialize_locally(model: TransformerModel) -> None:
    for embeddings in {model.encoder.embed_tokens, model.decoder.embed_tokens}:
        embeddings.weight.mul_(_EMBEDDING_SCALE)
    if model.decoder.layer_norm:
        model.decoder.layer_norm.weight.mul_(_OUTPUT_GAIN)
    for stack, offsets in ((model.encoder, _ENCODER_OFFSETS), (model.decoder, _DECODER_OFFSETS)):
        for layer in stack.layers:
            # These blocks begin by adding nothing.
            layer.self_attn.out_proj.weight.zero_()
            layer.fc2.weight.zero_()
            _look_at_neighbours(layer.self_attn, offsets)
    for layer in model.decoder.layers:
        _copy_similar_tokens(layer.encoder_attn)


def _look_at_neighbours(attention: nn.Module, offsets: tuple[int, ...]) -> None:
    """A head's keys are the quickest waves of the position, and its queries are the same waves at the offset."""
    half, waves = attention.embed_dim // 2, torch.arange(attention.head_dim // 2)
    # A position has its sines in the first half, and its cosines in the second.
    angles = torch.atan2(*SinusoidalPositionalEmbedding.get_embedding(2, 2 * half)[1].view(2, half)[:, waves])
    sines, cosines = _NEIGHBOUR_GAIN * torch.eye(2 * half).view(2, half, -1)[:, waves]
    heads = (part.weight.split(attention.head_dim) for part in (attention.q_proj, attention.k_proj))
    for offset, queries, keys in zip(offsets, *heads, strict=False):
        sin, cos = (offset * angles).sin()[:, None], (offset * angles).cos()[:, None]
        keys[: 2 * len(waves)] = torch.cat([sines, cosines])
        queries[: 2 * len(waves)] = torch.cat([cos * sines + sin * cosines, cos * cosines - sin * sines])


def _copy_similar_tokens(attention: nn.Module) -> None:
    """Queries match the source's states that resemble them, and those pass unchanged (Trockman and Kolter 2023)."""
    attention.k_proj.weight.copy_(nn.init.orthogonal_(attention.q_proj.weight, _COPY_GAIN))
    attention.out_proj.weight.copy_(nn.init.orthogonal_(attention.v_proj.weight, _COPY_GAIN).T)
