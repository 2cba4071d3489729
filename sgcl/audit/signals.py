"""All that is measured of a pair, by models that learn from the corpus itself.

The pairs fall into folds, and each is measured by models that never saw its fold. Subtracting a pair's own counts is
not enough: it has shaped the links of other pairs, so in a small corpus even a misaligned pair would look sound.
"""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from sgcl.audit import fluency
from sgcl.audit.tokens import DIGIT, ENDING, KIND, LETTER, STEM, WORD, Tokens, tokenized
from sgcl.corpus import alignment

Texts = Sequence[tuple[str, str]]
# Each is measured for the source and for the target.
SIGNALS = (
    *alignment.SIGNALS,
    *fluency.SIGNALS,
    *(f"{name}_of_endings" for name in fluency.SIGNALS),
    *("log_tokens", "log_characters", "lone_numbers", "copied", "repeated"),
)
# The last signals need no model.
_PLAIN = 5


class Models:
    def __init__(self, pairs: Texts, threads: int) -> None:
        # More folds leave each model more to learn from, and take longer.
        characters = sum(len(source) + len(target) for source, target in pairs)
        self._folds = 5 if characters < 1_300_000 else 3 if characters < 7_500_000 else 2
        sides, folds = _tokenized(pairs), self.folds(pairs)
        with ThreadPoolExecutor(threads) as pool:
            self._models = [
                *pool.map(lambda fold: _FoldModels([side.of(folds != fold) for side in sides]), range(self._folds))
            ]

    def folds(self, pairs: Texts) -> np.ndarray:
        """Each pair's fold. It follows from the source, so that no model has seen a variant of a pair it measures."""
        return np.array([zlib.crc32(source.encode(errors="replace")) % self._folds for source, _ in pairs], np.int64)

    def signals(self, pairs: Texts, folds: np.ndarray | None = None) -> np.ndarray:
        """[pair, side, signal]. A decoy takes the fold of the pair that it was made of."""
        sides, folds = _tokenized(pairs), self.folds(pairs) if folds is None else folds
        signals = np.zeros((len(pairs), 2, len(SIGNALS)), np.float32)
        for fold, models in enumerate(self._models):
            signals[folds == fold, :, :-_PLAIN] = models.signals([side.of(folds == fold) for side in sides])
        for side, tokens in enumerate(sides):
            sizes = np.log1p(np.column_stack([np.diff(tokens.starts), [len(pair[side]) for pair in pairs]]))
            signals[:, side, -_PLAIN:] = np.hstack([sizes, _shared(*tokens, *sides[1 - side])])
        return signals


class _FoldModels:
    def __init__(self, sides: list[Tokens]) -> None:
        self._aligner = alignment.Aligner(_stems(sides))
        # Endings stand in for word classes, where a small corpus has seen too few pairs of words.
        self._bigrams = [[fluency.Bigrams(side, column) for column in (WORD, ENDING)] for side in sides]

    def signals(self, sides: list[Tokens]) -> np.ndarray:
        fluencies = [np.hstack([model.signals(sides[side]) for model in self._bigrams[side]]) for side in range(2)]
        return np.concatenate([self._aligner.signals(_stems(sides)), np.stack(fluencies, axis=1)], axis=2)


def _stems(sides: list[Tokens]) -> alignment.Words:
    return alignment.Words(*(array for side in sides for array in (side.rows[:, STEM].copy(), side.starts)))


def _tokenized(pairs: Texts) -> list[Tokens]:
    return [tokenized([pair[side] for pair in pairs]) for side in range(2)]


@njit(cache=True)
def _shared(rows: np.ndarray, starts: np.ndarray, other_rows: np.ndarray, other_starts: np.ndarray) -> np.ndarray:
    """[sentence, signal], for the last three signals.

    They are whether it has a number that the other side lacks, the share of its words that stand there too, and the
    share of its bigrams that it has used before.
    """
    shared = np.zeros((len(starts) - 1, 3))
    for pair in range(len(shared)):
        words = 0
        for own in range(starts[pair], starts[pair + 1]):
            column, is_there = STEM if rows[own, KIND] == DIGIT else WORD, False
            for other in range(other_starts[pair], other_starts[pair + 1]):
                is_there |= rows[own, column] == other_rows[other, column]
            if rows[own, KIND] == DIGIT and not is_there:
                shared[pair, 0] = 1
            elif rows[own, KIND] >= LETTER:
                words += 1
                shared[pair, 1] += is_there
            for earlier in range(starts[pair] + 1, own):
                if rows[earlier, WORD] == rows[own, WORD] and rows[earlier - 1, WORD] == rows[own - 1, WORD]:
                    shared[pair, 2] += 1 / (starts[pair + 1] - starts[pair])
                    break
        shared[pair, 1] /= max(words, 1)
    return shared
