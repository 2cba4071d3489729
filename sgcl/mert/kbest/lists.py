"""K-best lists: the candidates of all sentences, with their features."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from sgcl.errors import UserError, suggestion
from sgcl.mert.kbest.packed_texts import PackedTexts

_ROWS_AT_ONCE = 4096


class Lists:
    """A row for each candidate. `sentences` count from 0, and rows are put in their order.

    `labels` has a name for each column of `features`. Neighbours may share one, as in Moses, or all be empty.
    """

    omits_zeros = False
    """Whether the decoder leaves out features that are 0, so that its other lists may have more or fewer."""

    def __init__(
        self, sentences: ArrayLike, texts: Sequence[str], features: ArrayLike, labels: Sequence[str] = ()
    ) -> None:
        try:
            sentences, features = np.asarray(sentences, np.int64), np.asarray(features, np.float64)
        except (OverflowError, ValueError):
            raise UserError("sentences and features must be numbers, and the rows of features equally long") from None
        # Checked here, because the compiled loops do not check their indices.
        if features.ndim != 2 or not features.size or not len(sentences) == len(texts) == len(features):
            raise UserError("each candidate needs a sentence number, a text and a row of features")
        if not np.isfinite(features).all():
            raise UserError("features must be finite numbers")
        if not np.array_equal(numbers := np.unique(sentences), np.arange(len(numbers))):
            raise UserError("sentences count from 0, and each needs a candidate")
        self.labels = list(labels) or [""] * features.shape[1]
        if len(self.labels) != features.shape[1]:
            raise UserError(f"{len(self.labels)} labels for {features.shape[1]} features")
        self._given_order = np.argsort(sentences, kind="stable")
        self.sentences = sentences[self._given_order]
        self.texts: Sequence[str]
        if isinstance(texts, PackedTexts):
            self.texts = texts if (sentences == self.sentences).all() else texts.reordered(self._given_order)
        else:
            self.texts = [texts[row] for row in self._given_order.tolist()]
        # By column, because a step along an axis reads one. Filled in parts, which spares a third copy of them all.
        self.features: np.ndarray = np.empty(features.shape, order="F")
        for first in range(0, len(features), _ROWS_AT_ONCE):
            self.features[first : first + _ROWS_AT_ONCE] = features[self._given_order[first : first + _ROWS_AT_ONCE]]
        self.offsets = np.searchsorted(self.sentences, np.arange(len(numbers) + 1))

    @property
    def sentence_count(self) -> int:
        return len(self.offsets) - 1

    def in_row_order(self, values: ArrayLike) -> np.ndarray:
        """Reorder `values` from the order in which the candidates were given to that of the rows."""
        values = np.asarray(values, np.float64)
        if len(values) != len(self.texts) or not np.isfinite(values).all():
            raise UserError(f"expected finite values for each of {len(self.texts):,} candidates")
        return values[self._given_order]

    def add_feature(self, label: str, values: ArrayLike) -> None:
        """`values` has a number or a row for each candidate, in the order of `texts`."""
        columns = np.asarray(values, np.float64).reshape(len(self.texts), -1)
        if label.lower() in map(str.lower, self.labels):
            raise UserError(f"the lists have a feature '{label}' already")
        self.features = np.asfortranarray(np.hstack([self.features, columns]))
        self.labels += [label] * columns.shape[1]

    def select_features(self, labels: Sequence[str]) -> None:
        """Keep just these, in this order. One that the lists lack is 0."""
        own = np.char.lower(self.labels)
        columns = {label: iter(self.features.T[own == label.lower()]) for label in labels}
        self.features = np.array([next(columns[label], np.zeros(len(self.texts))) for label in labels]).T
        self.labels = list(labels)

    def rewrite(self, change: Callable[[str], str]) -> None:
        self.texts = (PackedTexts if isinstance(self.texts, PackedTexts) else list)(map(change, self.texts))

    @property
    def names(self) -> list[str]:
        """A distinct name for each column: its label, `label.2` within a group, or else its number from 1."""
        return [
            (label if self.labels.count(label) == 1 else f"{label}.{self.labels[: column + 1].count(label)}")
            if label
            else str(column + 1)
            for column, label in enumerate(self.labels)
        ]

    def columns(self, name: str) -> list[int]:
        """The columns that a label, a name or a number from 1 refers to."""
        wanted = re.sub("[=:]$", "", name).lower()
        aliases = enumerate(zip(self.labels, self.names, strict=True))
        found = [column for column, (label, own) in aliases if wanted in (label.lower(), own.lower(), str(column + 1))]
        if not (found and wanted):
            raise UserError(f"the lists have no feature '{name}'.{suggestion(name, self.names)}")
        return found

    def spreads(self) -> np.ndarray:
        """How much each feature typically differs between one sentence's candidates; 0 if it never does."""
        firsts = self.offsets[self.sentences]
        spreads, sizes = np.array([(abs(row - row[firsts]).mean(), abs(row).mean()) for row in self.features.T]).T
        # A feature that varies only by rounding would otherwise get an enormous weight.
        return np.where(spreads > 1e-12 * sizes, spreads, 0.0)

    def scores(self, weights: ArrayLike) -> np.ndarray:
        weights = np.asarray(weights, np.float64)
        if weights.shape != self.features.shape[1:] or not np.isfinite(weights).all():
            raise UserError(f"expected {self.features.shape[1]} finite weights, but got {weights}")
        scores = np.zeros(len(self.texts))
        # Not a matrix product: BLAS may round identical rows differently, and so break ties at random.
        for column, weight in zip(self.features.T, weights, strict=True):
            scores += column * weight
        return scores

    def winners(self, weights: ArrayLike) -> np.ndarray:
        return best_rows(self.scores(weights), self.offsets)


@njit(cache=True, nogil=True)
def best_rows(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The row of each sentence's best-scoring candidate, the first one on ties."""
    winners = offsets[:-1].copy()
    for sentence in range(len(winners)):
        best = scores[offsets[sentence]]
        for row in range(offsets[sentence] + 1, offsets[sentence + 1]):
            if scores[row] > best:
                winners[sentence], best = row, scores[row]
    return winners
