"""Stretches where the sides have slipped by some lines, as the best path through a hidden Markov model.

A state is an offset, or else that the sides are unrelated. Long sentences have long translations, which tells the
offset. The audit's scores, where there are any, tell where a stretch begins and ends.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numba import njit

# The states must fit the bits of one number.
LARGEST_OFFSET = 30
_SHORTEST = 10
_IN_STEP, _UNRELATED = LARGEST_OFFSET, 2 * LARGEST_OFFSET + 1
_OUTLIERS = 0.2
_COST_OF_LEAVING = 6.0


class Slip(NamedTuple):
    first: int
    last: int
    """The indices of the first and the last source of the stretch."""
    offset: int
    """How many pairs later their translations stand."""


def find_slips(lengths: np.ndarray, log_odds: np.ndarray | None = None) -> list[Slip]:
    """`lengths` is [pair, side], in characters. `log_odds` are those of being noise."""
    source, target = (np.log(lengths[:, side] + 5, dtype=np.float32) for side in range(2))
    target += np.median(source) - np.median(target)
    places = np.arange(0, len(source), len(source) // 20_000 + 1)
    # The lower quartile gives a normal distribution's spread even where most pairs are noise.
    spreads = [
        np.quantile(abs(np.take(target, places + offset, mode="wrap") - source[places]), 0.25) / 0.32 + 0.02
        for offset in range(-LARGEST_OFFSET, LARGEST_OFFSET + 1)
    ]
    costs = np.full(_UNRELATED + 1, _COST_OF_LEAVING + np.log(2 * LARGEST_OFFSET) + np.log(len(source)) / 2)
    costs[_IN_STEP], costs[_UNRELATED] = 0, _COST_OF_LEAVING
    suspicion = np.clip(np.zeros(len(source)) if log_odds is None else log_odds, -2, 2).astype(np.float32)
    states = _best_path(source, target, suspicion, float(min(spreads)), float(np.median(spreads)), costs)
    edges = np.flatnonzero(np.diff(states, prepend=-1, append=-1)).tolist()
    slips = [
        Slip(first, end - 1, int(states[first]) - LARGEST_OFFSET)
        for first, end in itertools.pairwise(edges)
        if states[first] not in (_IN_STEP, _UNRELATED) and end - first >= _SHORTEST
    ]

    def misfit(slip: Slip, offset: int) -> float:
        own = np.arange(slip.first, slip.last + 1)
        return abs(np.take(target, own + offset, mode="wrap") - source[own]).mean()

    # Where neighbours are alike in length, any offset fits a stretch that is noise for another reason.
    return [slip for slip in slips if misfit(slip, slip.offset) < misfit(slip, 0)]


@njit(cache=True)
def _best_path(
    source: np.ndarray, target: np.ndarray, suspicion: np.ndarray, spread: float, chance: float, costs: np.ndarray
) -> np.ndarray:
    size, scores = len(source), -costs
    # For each pair: the best state before it, and a bit for each state that is best entered from there.
    path, entered = np.zeros(size, np.int8), np.zeros(size, np.int64)
    best, sharpness = _IN_STEP, (1 / spread**2 - 1 / chance**2) / 2
    for pair in range(size):
        path[pair], top = best, scores[best]
        for state in range(len(costs)):
            if top - costs[state] > scores[state]:
                scores[state] = top - costs[state]
                entered[pair] |= 1 << state
            partner = pair + state - LARGEST_OFFSET
            if state != _UNRELATED and 0 <= partner < size:
                ratio = chance / spread * np.exp(-sharpness * (target[partner] - source[pair]) ** 2)
                scores[state] += np.log(_OUTLIERS + (1 - _OUTLIERS) * ratio)
        scores[_IN_STEP] -= suspicion[pair]
        for state in range(len(costs)):
            if scores[state] > scores[best]:
                best = state
    for pair in range(size - 1, -1, -1):
        before = path[pair] if entered[pair] >> best & 1 else best
        path[pair], best = best, before
    return path
