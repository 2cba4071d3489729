"""Sides of equal length can still be out of step: one gained a line here, and lost one there.

Long sentences have long translations, so the lengths of the sides correlate best at the true offset.
"""

from typing import NamedTuple

import numpy as np

_BLOCK = 100
_LARGEST_OFFSET = 5


class Misalignment(NamedTuple):
    first: int
    """The index of the first pair of the first block that is out of step."""
    offset: int
    """How many lines later the translation of a source stands there."""
    pairs: int
    """Pairs in all blocks that are out of step."""


def find_misalignment(source_lengths: np.ndarray, target_lengths: np.ndarray) -> Misalignment | None:
    blocks = len(source_lengths) // _BLOCK
    if not blocks:
        return None
    offsets = np.arange(-_LARGEST_OFFSET, _LARGEST_OFFSET + 1)
    source = _standardised(source_lengths, blocks)
    correlation = np.array(
        [(source * _standardised(np.roll(target_lengths, -offset), blocks)).mean(axis=1) for offset in offsets]
    )
    best = correlation.max(axis=0)
    shifted = np.flatnonzero((best > 0.7) & (best > correlation[_LARGEST_OFFSET] + 0.4))
    if not len(shifted):
        return None
    return Misalignment(
        int(shifted[0]) * _BLOCK, int(offsets[correlation[:, shifted[0]].argmax()]), len(shifted) * _BLOCK
    )


def _standardised(lengths: np.ndarray, blocks: int) -> np.ndarray:
    # The logarithm keeps one very long line from deciding a block.
    values = np.log1p(lengths[: blocks * _BLOCK].reshape(blocks, _BLOCK), dtype=np.float32)
    values -= values.mean(axis=1, keepdims=True)
    return values / np.maximum(values.std(axis=1, keepdims=True), 1e-3)
