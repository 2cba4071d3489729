"""Attention, and the way between its layout and that of all other layers.

States are [tokens, width]. Queries, keys and values lie on a grid, as [rows, heads, places, width of a head].
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

# Padding may see nothing at all, so minus infinity would give it no numbers.
_UNSEEN = -1e4
# oneDNN compiles a kernel for each new shape of a bfloat16 product. That can take a third of a small model's step.
_TOKENS_APART, _ROWS_APART, _PLACES_APART = 64, 8, 16
# The CPU is slow on smaller matrices.
_SHORTEST_ROW = 32
# A GPU's kernel would copy any mask whose rows are not aligned so.
_ALIGNMENT = 8


class Grid:
    """Each place has a state, even at padding."""

    def __init__(self, rows: int, heads: int = 1) -> None:
        self.rows, self.heads = rows, heads

    def of_tokens(self, table: Tensor) -> Tensor:
        """From a value for each place to one for each state."""
        return table.flatten()

    def of_places(self, values: Tensor) -> Tensor:
        """The way back."""
        return values.view(self.rows, -1)

    def split(self, states: Tensor, parts: int) -> Sequence[Tensor]:
        """`states` holds so many `parts` side by side, such as keys and values."""
        grid = states.view(self.rows, len(states) // self.rows, parts, self.heads, -1)
        return [part.transpose(1, 2) for part in (grid.unbind(2) if parts > 1 else [grid.squeeze(2)])]

    def merged(self, heads: Tensor) -> Tensor:
        return heads.transpose(1, 2).flatten(2).flatten(0, 1)


class _Move(NamedTuple):
    """Where each row of the result comes from, and which rows come from nowhere."""

    origins: Tensor
    holes: Tensor


class _Moved(torch.autograd.Function):
    """Rows in another order. Holes get any row's values, and must not affect the loss."""

    @staticmethod
    def forward(context: Any, rows: Tensor, there: _Move, back: _Move) -> Tensor:
        context.back = back
        return rows.index_select(0, there.origins)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, context.back.origins).index_fill_(0, context.back.holes, 0), None, None


class GridWithoutPadding(Grid):
    """For the CPU, where the heads must be copied anyway. Only tokens have states, but for a few spare ones."""

    def __init__(self, is_token: Tensor, on_grid: Tensor, heads: int) -> None:
        """Both tables tell tokens from padding: in the batch, and on the grid. The tokens have one order in both."""
        super().__init__(len(on_grid), heads)
        self._shape, self._places = is_token.shape, np.flatnonzero(is_token.numpy())
        self._length, self._on_grid = on_grid.shape[1], np.flatnonzero(on_grid.numpy())
        self._spare = -len(self._places) % _TOKENS_APART
        self._moves: dict[int, tuple[_Move, _Move]] = {}

    def of_tokens(self, table: Tensor) -> Tensor:
        return pad(table.flatten()[self._places], (0, self._spare))

    def of_places(self, values: Tensor) -> Tensor:
        table = values.new_zeros(self._shape)
        table.view(-1)[self._places] = values[: len(self._places)]
        return table

    def split(self, states: Tensor, parts: int) -> Sequence[Tensor]:
        width = states.shape[1] // parts // self.heads
        moved = _Moved.apply(states.view(-1, width), *self._to_grid_and_back(parts))
        grid = moved.view(parts, self.rows, self.heads, self._length, width)
        return grid.unbind() if parts > 1 else [grid.squeeze(0)]

    def merged(self, heads: Tensor) -> Tensor:
        moved = _Moved.apply(heads.flatten(0, 2), *reversed(self._to_grid_and_back(1)))
        return moved.view(-1, self.heads * heads.shape[3])

    def _to_grid_and_back(self, parts: int) -> tuple[_Move, _Move]:
        if parts not in self._moves:
            rows, heads, length, tokens = self.rows, self.heads, self._length, len(self._on_grid)
            token_at = np.full((rows, 1, length), -1)
            token_at.put(self._on_grid, np.arange(tokens))
            # A state has a piece for each part and head. The grid is ordered by part, row, head and column.
            pieces = np.arange(parts * heads).reshape(parts, 1, heads, 1)
            from_states = (token_at.clip(0) * pieces.size + pieces).ravel()
            padding = np.flatnonzero(np.broadcast_to(token_at < 0, (parts, rows, heads, length)))
            row, column = np.divmod(np.pad(self._on_grid, (0, self._spare)), length)
            offsets = (pieces // heads * rows * heads + pieces % heads).ravel() * length
            from_grid = np.add.outer(row * heads * length + column, offsets).ravel()
            spare = np.arange(tokens * pieces.size, len(from_grid))
            self._moves[parts] = _move(from_states, padding), _move(from_grid, spare)
        return self._moves[parts]


def _move(origins: np.ndarray, holes: np.ndarray) -> _Move:
    return _Move(torch.from_numpy(origins), torch.from_numpy(holes))


def side_by_side(*sides: Tensor) -> list[Tensor]:
    """Lays padded sentences out on grids of few shapes. A token's place holds its sentence's number, from 1."""
    count, abreast = len(sides[0]), max(1, _SHORTEST_ROW // max(is_token.shape[1] for is_token in sides))
    spare = -count % (abreast * _ROWS_APART if count > _SHORTEST_ROW else abreast)
    numbered = (pad(is_token * torch.arange(1, count + 1)[:, None], (0, 0, 0, spare)) for is_token in sides)
    grids = (table.view(-1, abreast * table.shape[1]) for table in numbered)
    return [pad(grid, (0, -grid.shape[1] % _PLACES_APART)) for grid in grids]


def mask_of(sees: Tensor, heads: int, precision: torch.dtype) -> Tensor:
    """What `attended` adds to the scores. `sees` is [rows, queries or 1, keys]."""
    rows, queries, keys = sees.shape
    if sees.is_cuda:
        mask = sees.new_full((rows, 1, queries, keys + -keys % _ALIGNMENT), _UNSEEN, dtype=precision)
        return mask[..., :keys].masked_fill_(sees[:, None], 0)
    return (~sees).view(torch.uint8).to(precision).mul_(_UNSEEN)[:, None].repeat(1, heads, 1, 1)


def attended(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, is_causal: bool = False) -> Tensor:
    """`is_causal` stands in for a mask, on a GPU only."""
    if queries.is_cuda:
        return scaled_dot_product_attention(queries, keys, values, mask, is_causal=is_causal)
    # On the CPU the fused kernel is slower for sentences, and many times so in bfloat16.
    bias, scale = queries.new_zeros(()) if mask is None else mask.flatten(0, 1), queries.shape[-1] ** -0.5
    scores = torch.baddbmm(bias, queries.flatten(0, 1), keys.flatten(0, 1).mT, alpha=scale)
    return torch.bmm(scores.softmax(dim=-1), values.flatten(0, 1)).view(queries.shape)
