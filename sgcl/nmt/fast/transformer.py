"""fairseq's Transformer with fewer copies and calls, on its own weights. Only for models that pass `supports`.

States are [sentences, tokens, width], and queries, keys and values [sentences, heads, tokens, width of a head].
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn
from torch.nn.functional import embedding, linear, scaled_dot_product_attention

from sgcl.nmt.fast.shapes import are_few, by_rows

Packed = dict[str, Tensor]
"""For each place of each row: its token, its position and the number of its sentence."""
Masking = dict[str, Any]
"""Arguments of `scaled_dot_product_attention`, or `bias` for packed rows on the CPU."""
_LEVELS = 2**16
# Padding may see nothing at all, so minus infinity would give it no numbers.
_UNSEEN = -1e4


def decoder_states(model: TransformerModel, sources: Tensor, previous: Tensor) -> Tensor:
    """What `model(sources, None, previous, features_only=True)` gives, except at the padding of `previous`."""
    encoded, to_source = encode(model, sources)
    states = _embedded(model.decoder, previous, model.decoder.embed_positions(previous))
    # Targets are padded at the end, which no earlier token sees.
    return _decoded(model.decoder, states, {"is_causal": True}, encoded, {"attn_mask": to_source})


def packed_decoder_states(model: TransformerModel, sources: Packed, previous: Packed) -> Tensor:
    """Like `decoder_states`, for rows of several pairs. A token sees only the tokens of its own pair."""

    def embedded(stack: nn.Module, side: Packed) -> Tensor:
        # fairseq moves this table only in its own forward pass, and counts positions from after the padding.
        stack.embed_positions.weights = table = stack.embed_positions.weights.to(side["tokens"].device)
        return _embedded(stack, side["tokens"], embedding(side["positions"], table[stack.padding_idx + 1 :]))

    def masking(stack: nn.Module, queries: Packed, keys: Packed, is_causal: bool = False) -> Masking:
        sees = queries["sentences"][:, :, None] == keys["sentences"][:, None]
        device, heads = sees.device.type, stack.layers[0].self_attn.num_heads
        precision = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        bias = torch.where(sees.tril_() if is_causal else sees, 0, _UNSEEN).to(precision)[:, None]
        return {"attn_mask": bias} if sees.is_cuda else {"bias": bias.expand(-1, heads, -1, -1).flatten(0, 1)}

    encoder, decoder = model.encoder, model.decoder
    encoded = _encoded(encoder, embedded(encoder, sources), masking(encoder, sources, sources))
    to_past, to_source = masking(decoder, previous, previous, is_causal=True), masking(decoder, previous, sources)
    return _decoded(decoder, embedded(decoder, previous), to_past, encoded, to_source)


def encode(model: TransformerModel, sources: Tensor) -> tuple[Tensor, Tensor]:
    """The encoder's states, and a mask that is false at padding."""
    encoder = model.encoder
    mask = (sources != encoder.padding_idx)[:, None, None, :]
    return _encoded(encoder, _embedded(encoder, sources, encoder.embed_positions(sources)), {"attn_mask": mask}), mask


def _encoded(encoder: nn.Module, states: Tensor, masking: Masking) -> Tensor:
    for layer in encoder.layers:
        states = _block(layer, layer.self_attn_layer_norm, states, partial(_self_attention, layer, **masking))
        states = _block(layer, layer.final_layer_norm, states, partial(_feed_forward, layer))
    return _normalised(encoder, states)


def _decoded(decoder: nn.Module, states: Tensor, to_past: Masking, encoded: Tensor, to_source: Masking) -> Tensor:
    for layer in decoder.layers:
        keys, values = _projected(layer.encoder_attn, encoded, "kv")
        states = _decoder_layer(layer, states, partial(_self_attention, layer, **to_past), keys, values, to_source)
    return _normalised(decoder, states)


class StepwiseDecoder:
    """Decodes token by token. The candidates of a sentence are neighbouring rows, and share its source's keys."""

    def __init__(self, model: TransformerModel, sources: Tensor) -> None:
        self._decoder = model.decoder
        encoded, self._mask = encode(model, sources)
        layers = model.decoder.layers
        self._source = [_projected(layer.encoder_attn, encoded, "kv").contiguous() for layer in layers]
        self._past: dict[nn.Module, Tensor] = {}
        self._rows: Tensor | None = None

    def next_scores(self, tokens: Tensor) -> Tensor:
        """From the tokens so far of each row, to the logits of its next."""
        position = self._decoder.embed_positions(tokens[:1], incremental_state={})
        # In cross-attention, a sentence's candidates are treated like the tokens of one target.
        states = _embedded(self._decoder, tokens[:, -1].view(len(self._mask), -1), position)
        for layer, (keys, values) in zip(self._decoder.layers, self._source, strict=True):
            attend = partial(self._attend_to_past, layer)
            states = _decoder_layer(layer, states, attend, keys, values, {"attn_mask": self._mask})
        self._rows = None
        return self._decoder.output_projection(_normalised(self._decoder, states).flatten(0, 1))

    def keep(self, rows: Tensor, beam: int = 1) -> None:
        """Continue only these rows, in this order. Call it at most once between two steps."""
        self._rows = rows
        if len(rows) < beam * len(self._mask):
            sentences = rows[::beam] // beam
            self._mask, self._source = self._mask[sentences], [source[:, sentences] for source in self._source]

    def _attend_to_past(self, layer: nn.Module, states: Tensor) -> Tensor:
        projected = _projected(layer.self_attn, states.flatten(0, 1)[:, None], "qkv")
        known = projected[1:]
        if (past := self._past.get(layer)) is not None:
            known = torch.cat([past if self._rows is None else past.index_select(1, self._rows), known], dim=3)
        self._past[layer] = known
        return _attention(layer.self_attn, projected[0], *known).view_as(states)


def _decoder_layer(
    layer: nn.Module, states: Tensor, attend: Callable[[Tensor], Tensor], keys: Tensor, values: Tensor, masking: Masking
) -> Tensor:
    def attend_to_source(states: Tensor) -> Tensor:
        queries = _projected(layer.encoder_attn, states, "q").squeeze(0)
        return _attention(layer.encoder_attn, queries, keys, values, **masking)

    states = _block(layer, layer.self_attn_layer_norm, states, attend)
    states = _block(layer, layer.encoder_attn_layer_norm, states, attend_to_source)
    return _block(layer, layer.final_layer_norm, states, partial(_feed_forward, layer))


def _block(layer: nn.Module, norm: nn.Module, states: Tensor, work: Callable[[Tensor], Tensor]) -> Tensor:
    if layer.normalize_before:
        return states + _dropped(layer.dropout_module, work(norm(states)))
    return norm(states + _dropped(layer.dropout_module, work(states)))


def _self_attention(layer: nn.Module, states: Tensor, **masking: Any) -> Tensor:
    attention = layer.self_attn
    if are_few() or "bias" in masking:
        return _attention(attention, *_projected(attention, states, "qkv"), **masking)
    return _attention(attention, *(_projected(attention, states, name).squeeze(0) for name in "qkv"), **masking)


def _attention(attention: nn.Module, *parts: Tensor, **masking: Any) -> Tensor:
    # On the CPU the fused kernel is slower for the few queries of a search step, and many times so in bfloat16.
    queries = parts[0]
    fused = queries.is_cuda or (queries.dtype == torch.float32 and (queries.requires_grad or "is_causal" in masking))
    if "bias" in masking:
        mixed = _attention_in_rows(*parts, **masking)
    elif are_few():
        # Its shapes follow the sentences' lengths, and float32 needs no kernel for each.
        with torch.autocast("cpu", enabled=False):
            mixed = scaled_dot_product_attention(*(part.float() for part in parts), **masking)
    else:
        mixed = (scaled_dot_product_attention if fused else _unfused_attention)(*parts, **masking)
    return by_rows(attention.out_proj, mixed.transpose(1, 2).flatten(2))


def _attention_in_rows(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    scores = torch.baddbmm(bias, queries.flatten(0, 1), keys.flatten(0, 1).mT, alpha=queries.shape[-1] ** -0.5)
    return (scores.softmax(dim=-1) @ values.flatten(0, 1)).view(queries.shape)


def _unfused_attention(
    queries: Tensor, keys: Tensor, values: Tensor, attn_mask: Tensor | None = None, is_causal: bool = False
) -> Tensor:
    scores = (queries @ keys.mT).float() * queries.shape[-1] ** -0.5
    if is_causal:
        attn_mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril_()
    if attn_mask is not None:
        scores = scores + torch.where(attn_mask, 0, -torch.inf)
    return scores.softmax(dim=-1) @ values


def _projected(attention: nn.Module, states: Tensor, names: str) -> Tensor:
    """The stacked projections that `names` selects: `q` for queries, `k` for keys and `v` for values."""
    parts = [getattr(attention, f"{name}_proj") for name in names]
    if len(parts) == 1:
        projected = by_rows(parts[0], states)
    else:
        weight, bias = torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])
        projected = by_rows(lambda rows: linear(rows, weight, bias), states)
    return projected.unflatten(2, (len(parts), attention.num_heads, -1)).permute(2, 0, 3, 1, 4)


def _feed_forward(layer: nn.Module, states: Tensor) -> Tensor:
    return by_rows(lambda rows: layer.fc2(layer.fc1(rows).relu_()), states.flatten(0, 1)).view_as(states)


def _embedded(stack: nn.Module, tokens: Tensor, positions: Tensor) -> Tensor:
    return _dropped(stack.dropout_module, torch.add(positions, stack.embed_tokens(tokens), alpha=stack.embed_scale))


def _normalised(stack: nn.Module, states: Tensor) -> Tensor:
    return stack.layer_norm(states) if stack.layer_norm else states


def _dropped(dropout: nn.Module, states: Tensor) -> Tensor:
    if states.is_cuda or not (dropout.training and dropout.p):
        return dropout(states)
    # On the CPU, drawing takes most of dropout's time. One draw of 64 bits serves four values.
    draws = torch.empty(-(-states.numel() // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    levels_dropped = min(round(dropout.p * _LEVELS), _LEVELS - 1)
    kept = draws[: states.numel()].view(states.shape) >= levels_dropped - _LEVELS // 2
    return states * kept.view(torch.uint8).to(states.dtype).mul_(_LEVELS / (_LEVELS - levels_dropped))
