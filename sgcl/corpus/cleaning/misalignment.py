"""Stretches where the sides have slipped by some lines, as the best path through a hidden Markov model.

A state is an offset, or else that the sides are unrelated. Long sentences have long translations, which tells the
offset. The audit's scores, where there are any, tell where a stretch begins and ends.
"""

import itertools
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LARGEST_OFFSET = 30
_SHORTEST = 10
_IN_STEP, _UNRELATED = LARGEST_OFFSET, 2 * LARGEST_OFFSET + 1
_OUTLIERS = 0.2
_COST_OF_LEAVING = 6.0
_BLOCK, _ROUNDING = 256, 1e-6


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
    evidence = _evidence(source, target, suspicion, float(min(spreads)), float(np.median(spreads)))
    states = _best_path(evidence, costs)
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


def _evidence(
    source: np.ndarray, target: np.ndarray, suspicion: np.ndarray, spread: float, chance: float
) -> Iterator[np.ndarray]:
    """Blocks of [pair, state]: the log-likelihood, over that of unrelated sides."""
    partners = sliding_window_view(np.pad(target, LARGEST_OFFSET, constant_values=np.nan), _UNRELATED)
    sharpness = (1 / spread**2 - 1 / chance**2) / 2
    for block in (slice(start, start + _BLOCK) for start in range(0, len(source), _BLOCK)):
        ratios = chance / spread * np.exp(-sharpness * (partners[block] - source[block, None]) ** 2)
        evidence = np.zeros((len(ratios), _UNRELATED + 1))
        # A partner beyond either end tells nothing.
        evidence[:, :_UNRELATED] = np.log(_OUTLIERS + (1 - _OUTLIERS) * np.where(np.isnan(ratios), 1, ratios))
        evidence[:, _IN_STEP] -= suspicion[block]
        yield evidence


def _best_path(blocks: Iterable[np.ndarray], costs: np.ndarray) -> np.ndarray:
    """Viterbi's search, where entering a state has its cost. It avoids numba, which takes longer to load than this."""
    scores, starts = -costs, np.zeros(len(costs), int)
    # For each pair: the last state of the best path up to it, and the pair at which that state was entered.
    states, firsts = array("b"), array("q")
    for evidence in blocks:
        reached, is_entered = _scores_along(evidence, scores, costs)
        rows, best = np.arange(len(evidence)), reached.argmax(axis=1)
        entries = np.maximum.accumulate(np.where(is_entered, len(states) + rows[:, None], starts))
        states.extend(best.tolist())
        firsts.extend(entries[rows, best].tolist())
        scores, starts = reached[-1], entries[-1]
    path, end = np.empty(len(states), np.int8), len(states)
    while end:
        path[firsts[end - 1] : end] = states[end - 1]
        end = firsts[end - 1]
    return path


def _scores_along(evidence: np.ndarray, scores: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[pair, state]: the best path's score, and whether it enters there. Each round allows one more change of state."""
    sums = evidence.cumsum(axis=0)
    tops = np.r_[scores.max(), np.full(len(evidence) - 1, -np.inf)]
    while True:
        held = np.maximum.accumulate(np.vstack([scores, tops[:, None] - costs - (sums - evidence)]))
        reached = held[1:] + sums
        if ((later := reached[:-1].max(axis=1)) < tops[1:] + _ROUNDING).all():
            return reached, held[1:] > held[:-1] + _ROUNDING
        tops[1:] = later
