"""Batches whose rows hold several pairs each.

Short pairs of any length then share a batch with little padding, and nearly all batches have one shape.
"""

from typing import Any, NamedTuple

import numpy as np
import torch

from sgcl.nmt.training.training_pairs import Side, TrainingPairs

_ROW, _WIDTHS_APART = 64, 16
# Longer pairs leave too little room for another, so they are batched by length.
_SHORT = 48
# Rows are never quite full.
_FILLED = 0.95


class _Layout(NamedTuple):
    """The pairs row by row."""

    pairs: np.ndarray
    rows: np.ndarray
    continues: np.ndarray
    """Whether the pair is joined to the one before it."""


def mixed_batches(pairs: np.ndarray, sizes: tuple[np.ndarray, np.ndarray], batch_tokens: int) -> list[np.ndarray]:
    """Short pairs keep their order."""
    tokens = np.maximum(*(side[pairs].astype(np.uint16) for side in sizes))
    order = np.argsort(np.maximum(tokens, _SHORT), kind="stable")
    totals = np.cumsum(tokens[order], dtype=np.int64)
    count = int(np.ceil(totals[-1] / (_FILLED * batch_tokens)))
    ends = np.searchsorted(totals, totals[-1] * np.arange(1, count) / count, side="right")
    return [batch for batch in np.split(pairs[order], ends) if len(batch)]


def packed_sample(
    corpus: TrainingPairs, pairs: np.ndarray, weights: np.ndarray | None, join: float, rng: np.random.Generator
) -> dict[str, Any]:
    """Like `TrainingPairs.sample`, with each token's position and sentence. `join` is the chance of joining two."""
    rows = _first_fit(corpus.source.sizes[pairs], corpus.target.sizes[pairs])
    order = np.lexsort((rng.random(len(pairs)), rows))
    continues = (np.diff(rows[order], prepend=-1) == 0) & (rng.random(len(pairs)) < join)
    layout = _Layout(pairs[order], rows[order], continues)
    weights = np.ones(len(pairs)) if weights is None else weights[order]
    sources, targets = (_laid_out(side, layout, weights) for side in (corpus.source, corpus.target))
    previous = targets["tokens"].roll(1, dims=1).masked_fill(targets["positions"] == 0, corpus.target.dictionary.eos())
    return {
        "id": torch.from_numpy(layout.pairs),
        "ntokens": int(targets["sentences"].count_nonzero()),
        "packed": {"sources": sources, "previous": targets | {"tokens": previous}},
        "target": targets["tokens"],
        "weights": targets["weights"],
    }


def _first_fit(source_sizes: np.ndarray, target_sizes: np.ndarray) -> np.ndarray:
    """Each pair's row: the first with room on both sides, where the longest pairs choose first."""
    sizes = np.maximum(source_sizes, target_sizes)
    width, rows = max(_ROW, _rounded_up(sizes.max())), np.empty(len(sizes), np.int64)
    source_room, target_room = [width], [width]
    for pair in np.argsort(sizes, kind="stable")[::-1]:
        source, target = int(source_sizes[pair]), int(target_sizes[pair])
        row = next(row for row, room in enumerate(source_room) if room >= source and target_room[row] >= target)
        if row == len(source_room) - 1:
            source_room.append(width)
            target_room.append(width)
        source_room[row] -= source
        target_room[row] -= target
        rows[pair] = row
    return rows


def _laid_out(side: Side, layout: _Layout, weights: np.ndarray) -> dict[str, torch.Tensor]:
    """For each place: the token, its position, its sentence and its weight. Padding is sentence 0."""
    # A pair that another continues has no end token.
    sizes = side.sizes[layout.pairs] - np.append(layout.continues[1:], False)
    padded = side.padded(layout.pairs).numpy()
    tokens = padded[np.arange(padded.shape[1]) < sizes[:, None]]
    rows, sentences = np.repeat(layout.rows, sizes), np.repeat(np.cumsum(~layout.continues), sizes)
    columns, positions = (np.arange(len(tokens)) - np.searchsorted(groups, groups) for groups in (rows, sentences))
    weights, tables = np.repeat(weights.astype(np.float32), sizes), {}
    shape = rows[-1] + 1, _rounded_up(columns.max() + 1)
    for name, values in {"tokens": tokens, "positions": positions, "sentences": sentences, "weights": weights}.items():
        table = np.full(shape, side.dictionary.pad() if name == "tokens" else 0, values.dtype)
        table[rows, columns] = values
        tables[name] = torch.from_numpy(table)
    return tables


def _rounded_up(width: int) -> int:
    return int(width + -width % _WIDTHS_APART)
