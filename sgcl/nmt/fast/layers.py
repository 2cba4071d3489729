"""The layers of fairseq's Transformer with fewer copies and calls. Only for models that pass `supports`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn
from torch.nn.functional import linear, relu

from sgcl.nmt.fast.attention import Grid, attended

Attend = Callable[[nn.Module, Tensor], Tensor]
"""From a layer and its states to the output of one of its attentions."""
_Stacked = Sequence[nn.Linear]
"""Linear maps that read the same states, and so take one product."""
_LEVELS = 2**16


class Layers:
    """Made anew whenever the weights have changed. The states between blocks keep the type of the weights."""

    def __init__(self, model: TransformerModel, precision: torch.dtype | None = None) -> None:
        """`precision` is that of the products."""
        self._model, own = model, model.decoder.output_projection.weight.dtype
        self.precision, maps = precision or own, list(_linear_maps(model))
        if self.precision == own:
            self._weights = {parts[0]: _stacked(parts) for parts in maps}
        else:
            # Apart, so that frozen layers get no gradients.
            trained, frozen = (
                [one for one in maps if one[-1].weight.requires_grad == is_so] for is_so in (True, False)
            )
            self._weights = _converted(trained, self.precision) | _converted(frozen, self.precision)

    def encoded(self, states: Tensor, grid: Grid, mask: Tensor) -> Tensor:
        encoder, attend = self._model.encoder, partial(self.self_attention, grid, mask)
        for layer in encoder.layers:
            states = _block(layer, layer.self_attn_layer_norm, states, attend)
            states = _block(layer, layer.final_layer_norm, states, self._feed_forward)
        return _normalised(encoder, states)

    def decoded(self, states: Tensor, attend_to_past: Attend, attend_to_source: Attend) -> Tensor:
        for layer in self._model.decoder.layers:
            states = _block(layer, layer.self_attn_layer_norm, states, attend_to_past)
            states = _block(layer, layer.encoder_attn_layer_norm, states, attend_to_source)
            states = _block(layer, layer.final_layer_norm, states, self._feed_forward)
        return _normalised(self._model.decoder, states)

    def self_attention(self, grid: Grid, mask: Tensor | None, layer: nn.Module, states: Tensor) -> Tensor:
        """Without a mask, a token sees those before it."""
        queries, keys, values = grid.split(self.product(layer.self_attn.q_proj, states), 3)
        return self.product(layer.self_attn.out_proj, grid.merged(attended(queries, keys, values, mask, mask is None)))

    def keys_and_values(self, encoded: Tensor, grid: Grid) -> dict[nn.Module, Sequence[Tensor]]:
        """Of the source, for each layer of the decoder."""
        layers = self._model.decoder.layers
        parts = grid.split(self.product(layers[0].encoder_attn.k_proj, encoded), 2 * len(layers))
        return {layer: parts[2 * number : 2 * number + 2] for number, layer in enumerate(layers)}

    def source_attention(
        self, grid: Grid, mask: Tensor, source: dict[nn.Module, Sequence[Tensor]], layer: nn.Module, states: Tensor
    ) -> Tensor:
        [queries], (keys, values) = grid.split(self.product(layer.encoder_attn.q_proj, states), 1), source[layer]
        return self.product(layer.encoder_attn.out_proj, grid.merged(attended(queries, keys, values, mask)))

    def product(self, first: nn.Linear, states: Tensor) -> Tensor:
        """The outputs of the map `first` and of those stacked with it, side by side."""
        return linear(states.to(self.precision), *self._weights[first])

    def _feed_forward(self, layer: nn.Module, states: Tensor) -> Tensor:
        inner = self.product(layer.fc1, states)
        return self.product(layer.fc2, inner.relu_() if layer.activation_fn is relu else layer.activation_fn(inner))


def _linear_maps(model: TransformerModel) -> Iterator[_Stacked]:
    for layer in (*model.encoder.layers, *model.decoder.layers):
        own = layer.self_attn
        yield from ([own.q_proj, own.k_proj, own.v_proj], [own.out_proj], [layer.fc1], [layer.fc2])
    to_source = [layer.encoder_attn for layer in model.decoder.layers]
    yield from ([part] for attention in to_source for part in (attention.q_proj, attention.out_proj))
    yield [part for attention in to_source for part in (attention.k_proj, attention.v_proj)]


def _stacked(parts: _Stacked) -> tuple[Tensor, Tensor]:
    if len(parts) == 1:
        return parts[0].weight, parts[0].bias
    return torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])


def _converted(maps: list[_Stacked], precision: torch.dtype) -> dict[nn.Linear, tuple[Tensor, Tensor]]:
    """All in one copy, and so their gradients too. Autocast would take four operations for each map."""
    if not maps:
        return {}
    every, outputs = [part for parts in maps for part in parts], [len(one) * one[0].out_features for one in maps]
    sizes = [count * parts[0].in_features for count, parts in zip(outputs, maps, strict=True)]
    weights = torch.cat([part.weight.view(-1) for part in every]).to(precision).split(sizes)
    biases = torch.cat([part.bias for part in every]).to(precision).split(outputs)
    return {
        parts[0]: (weight.view(len(bias), -1), bias) for parts, weight, bias in zip(maps, weights, biases, strict=True)
    }


def _block(layer: nn.Module, norm: nn.Module, states: Tensor, work: Attend) -> Tensor:
    if layer.normalize_before:
        return states + dropped(layer.dropout_module, work(layer, norm(states)))
    return norm(states + dropped(layer.dropout_module, work(layer, states)))


def _normalised(stack: nn.Module, states: Tensor) -> Tensor:
    return stack.layer_norm(states) if stack.layer_norm else states


def dropped(dropout: nn.Module, states: Tensor) -> Tensor:
    if not (dropout.training and dropout.p):
        return states
    if states.is_cuda:
        return dropout(states)
    # On the CPU, drawing takes most of dropout's time. NumPy draws far more quickly, and 64 bits serve four values.
    count, levels_dropped = states.numel(), min(round(dropout.p * _LEVELS), _LEVELS - 1)
    draws = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-count // 4)).view(np.uint16)[:count]
    # NumPy has no bfloat16, so it multiplies the factor's bits, by 0 or 1.
    factor = states.new_tensor([_LEVELS / (_LEVELS - levels_dropped)])
    bits = factor.view(torch.uint8).numpy().view(f"i{factor.itemsize}")
    return states * torch.from_numpy((draws >= levels_dropped) * bits).view(states.dtype).view(states.shape)
