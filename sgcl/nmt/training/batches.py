"""Training batches. They depend only on seed, phase, pass and position, so a resumed run gets the same ones."""

import math
from dataclasses import dataclass

import numpy as np
from fairseq.data import data_utils

from sgcl.config.training import Training
from sgcl.curriculum.weighting import weighted_pass
from sgcl.nmt.training.packing import mixed_batches


@dataclass
class Position:
    phase: int = 1
    finished_passes: int = 0
    batch: int = 0


class BatchStream:
    """An endless series of passes (epochs) over the open pairs."""

    def __init__(
        self,
        sizes: tuple[np.ndarray, np.ndarray],
        pairs: np.ndarray,
        settings: Training,
        seed: int,
        at: Position,
        repeats: np.ndarray | None = None,
    ) -> None:
        self._sizes, self._pairs, self._seed, self._repeats = sizes, pairs, seed, repeats
        self._batches_per_step = math.ceil(settings.tokens_per_step / settings.batch_tokens)
        self._batch_tokens = settings.tokens_per_step // self._batches_per_step
        self._batches_of = mixed_batches if settings.pack else batches_by_length
        self.position = at
        self._batches = self._shuffled_batches()

    def next_step(self) -> list[np.ndarray]:
        """The batches of one update, for all workers together."""
        return [self._next_batch() for _ in range(self._batches_per_step)]

    def coming_step(self) -> list[np.ndarray]:
        """What `next_step` will give, or nothing if a new pass must first be shuffled."""
        batches = self._batches[self.position.batch : self.position.batch + self._batches_per_step]
        return batches if len(batches) == self._batches_per_step else []

    def _next_batch(self) -> np.ndarray:
        if self.position.batch == len(self._batches):
            self.position = Position(self.position.phase, self.position.finished_passes + 1)
            self._batches = self._shuffled_batches()
        self.position.batch += 1
        return self._batches[self.position.batch - 1]

    def _shuffled_batches(self) -> list[np.ndarray]:
        rng = np.random.RandomState([self._seed, self.position.phase, self.position.finished_passes])
        pairs, at = self._pairs, self.position
        if self._repeats is not None:
            pairs = weighted_pass(pairs, self._repeats[pairs], [self._seed, at.phase], at.finished_passes)
        batches = self._batches_of(rng.permutation(pairs), self._sizes, self._batch_tokens)
        return [batches[index] for index in rng.permutation(len(batches))]


def batches_by_length(pairs: np.ndarray, sizes: tuple[np.ndarray, np.ndarray], batch_tokens: int) -> list[np.ndarray]:
    # Sorting 16-bit keys takes linear time.
    source, target = (side[pairs].astype(np.uint16) for side in sizes)
    by_length = np.lexsort((target, source))
    # A pair longer than a whole batch gets one to itself.
    tokens = np.minimum(np.maximum(source, target)[by_length].astype(np.int64), batch_tokens)
    return data_utils.batch_by_size(pairs[by_length], None, tokens, max_tokens=batch_tokens)
