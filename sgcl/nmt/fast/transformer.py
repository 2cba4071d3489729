"""Forward passes on the weights of fairseq's Transformer: over whole targets, and token by token."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn
from torch.nn.functional import embedding

from sgcl.nmt.fast.attention import Grid, GridWithoutPadding, attended, mask_of, side_by_side
from sgcl.nmt.fast.layers import Layers, dropped
from sgcl.nmt.pretrained.adapted import behind

Rows = dict[str, Tensor]
"""For each place of each row: its token and, if the rows are packed, its position and the number of its sentence."""


class Decoded(NamedTuple):
    states: Tensor
    grid: Grid
    """It tells the states' places."""
    words: Tensor
    """Rows of the output projection."""


def decoded(
    model: TransformerModel,
    sources: Rows,
    previous: Rows,
    precision: torch.dtype | None = None,
    words: Tensor | None = None,
) -> Decoded:
    """The states before the output projection, and its rows for `words` or for all. A token sees only its pair."""
    encoder, decoder, layers = model.encoder, model.decoder, Layers(model, precision)
    is_packed, sources, previous = (
        "sentences" in sources,
        _with_places(encoder, sources),
        _with_places(decoder, previous),
    )
    if start := getattr(decoder, "start", None):
        previous = previous | {"tokens": previous["tokens"].masked_fill(previous["positions"] == 0, *start)}
    in_source, in_target = sources["sentences"], previous["sentences"]
    if in_source.is_cuda:
        source_grid, grid = Grid(len(in_source), _heads(encoder)), Grid(len(in_target), _heads(decoder))
    else:
        if not is_packed:
            is_packed, (in_source, in_target) = True, side_by_side(in_source, in_target)
        source_grid = GridWithoutPadding(sources["sentences"], in_source, _heads(encoder))
        grid = GridWithoutPadding(previous["sentences"], in_target, _heads(decoder))

    def mask(heads: int, queries: Tensor, keys: Tensor, is_causal: bool = False) -> Tensor:
        sees = queries[:, :, None] == keys[:, None] if is_packed else keys[:, None]
        return mask_of(sees.tril_() if is_causal else sees, heads, layers.precision)

    tables = [encoder.embed_tokens.weight, decoder.embed_tokens.weight, decoder.output_projection.weight]
    numbers = [source_grid.of_tokens(sources["tokens"]), grid.of_tokens(previous["tokens"])]
    of_source, of_target, *of_words = _looked_up(tables, numbers if words is None else [*numbers, words])

    states = _placed(encoder, of_source, sources, source_grid)
    encoded = layers.encoded(states, source_grid, mask(source_grid.heads, in_source, in_source))
    # Unpacked targets are padded at the end, which no earlier token sees. A GPU is quicker without a mask.
    to_past = mask(grid.heads, in_target, in_target, is_causal=True) if is_packed else None
    source = layers.keys_and_values(encoded, source_grid)
    states = layers.decoded(
        _placed(decoder, of_target, previous, grid),
        partial(layers.self_attention, grid, to_past),
        partial(layers.source_attention, grid, mask(grid.heads, in_target, in_source), source),
    )
    return Decoded(states, grid, of_words[0] if of_words else tables[2])


class StepwiseDecoder:
    """Decodes token by token. The candidates of a sentence are neighbouring rows, and share its source's keys."""

    def __init__(self, model: TransformerModel, sources: Tensor) -> None:
        self._decoder, self._layers, encoder = model.decoder, Layers(model), model.encoder
        side, grid = _with_places(encoder, {"tokens": sources}), Grid(len(sources), _heads(encoder))
        self._mask = mask_of(side["sentences"][:, None], grid.heads, self._layers.precision)
        states = _placed(encoder, encoder.embed_tokens(grid.of_tokens(side["tokens"])), side, grid)
        source = self._layers.keys_and_values(self._layers.encoded(states, grid, self._mask), grid)
        self._source: dict[nn.Module, Sequence[Tensor]] = {
            layer: [part.contiguous() for part in parts] for layer, parts in source.items()
        }
        self._past: dict[nn.Module, list[Tensor]] = {}
        self._rows: Tensor | None = None

    def next_scores(self, tokens: Tensor) -> Tensor:
        """From the tokens so far of each row, to the logits of its next."""
        decoder, position = self._decoder, self._decoder.embed_positions(tokens[:1], incremental_state={})[0]
        if tokens.shape[1] == 1 and (start := getattr(decoder, "start", None)):
            tokens = torch.full_like(tokens, *start)
        states = torch.add(position, decoder.embed_tokens(tokens[:, -1]), alpha=decoder.embed_scale)
        # In cross-attention, a sentence's candidates are treated like the tokens of one target.
        grid = Grid(len(self._mask), _heads(decoder))
        attend_to_source = partial(self._layers.source_attention, grid, self._mask, self._source)
        states = self._layers.decoded(dropped(decoder.dropout_module, states), self._attend_to_past, attend_to_source)
        self._rows = None
        return decoder.output_projection(states)

    def keep(self, rows: Tensor, beam: int = 1) -> None:
        """Continue only these rows, in this order. Call it at most once between two steps."""
        self._rows = rows
        if len(rows) < beam * len(self._mask):
            sentences = rows[::beam] // beam
            self._mask = self._mask[sentences]
            self._source = {layer: [part[sentences] for part in parts] for layer, parts in self._source.items()}

    def _attend_to_past(self, layer: nn.Module, states: Tensor) -> Tensor:
        attention, grid = layer.self_attn, Grid(len(states), layer.self_attn.num_heads)
        queries, *known = grid.split(self._layers.product(attention.q_proj, states), 3)
        if past := self._past.get(layer):
            past = past if self._rows is None else [part.index_select(0, self._rows) for part in past]
            known = [torch.cat(parts, dim=2) for parts in zip(past, known, strict=True)]
        self._past[layer] = known
        return self._layers.product(attention.out_proj, grid.merged(attended(queries, known[0], known[1], None)))


def _heads(stack: nn.Module) -> int:
    return stack.layers[0].self_attn.num_heads


def _with_places(stack: nn.Module, side: Rows) -> Rows:
    if "sentences" in side:
        return side
    tokens = behind(prefix, side["tokens"]) if (prefix := getattr(stack, "prefix", None)) else side["tokens"]
    is_token = tokens != stack.padding_idx
    return {"tokens": tokens, "positions": is_token.cumsum(dim=1).sub_(1).clamp_(min=0), "sentences": is_token}


def _looked_up(tables: list[Tensor], numbers: list[Tensor]) -> Sequence[Tensor]:
    """In one go if the tables are one, since each lookup has a gradient as large as its table."""
    if len(set(tables)) > 1:
        return list(map(embedding, numbers, tables))
    return embedding(torch.cat(numbers), tables[0]).split([len(part) for part in numbers])


def _placed(stack: nn.Module, embeddings: Tensor, side: Rows, grid: Grid) -> Tensor:
    # This call moves fairseq's table to the device, and lengthens it if need be. Its positions follow the padding's.
    stack.embed_positions(side["tokens"], incremental_state={})
    positions = embedding(grid.of_tokens(side["positions"]), stack.embed_positions.weights[stack.padding_idx + 1 :])
    return dropped(stack.dropout_module, torch.add(positions, embeddings, alpha=stack.embed_scale))
