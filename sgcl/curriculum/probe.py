"""How a curriculum measures the model in training. Measuring leaves the course of training unchanged."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

# Lets schedules annotate arrays without importing NumPy.
if TYPE_CHECKING:
    from numpy import ndarray as Array
else:
    Array = object


class NewTargets(NamedTuple):
    pairs: Array
    tokens: Array
    """The tokens of all sentences, concatenated. Each sentence has its end symbol."""
    sizes: Array


class Probe(Protocol):
    def recovery(self, pairs: Array) -> tuple[float, float]:
        """Corpus BLEU on these training pairs: the model's, and the guide's."""

    def losses(self) -> Array:
        """Minus the log-probability of each training pair's target."""

    def fit(self, pairs: Array) -> tuple[Array, Array]:
        """For each pair, per token: the target's loss, and how much higher that is given another pair's source."""

    def new_targets(self, pairs: Array, share: float) -> NewTargets:
        """The model's translations of these sources, without those that are empty or never end."""

    def dropout_scores(self, pairs: Array, passes: int, dropout: float | None) -> Array:
        """A row for each pass with dropout: the log-probability per token of each pair's target."""

    def embedding_norm(self) -> float:
        """The sum of the norms of the source embedding's rows."""

    def validation_bleu(self) -> float:
        """The BLEU of the latest validation, or 0 before the first."""

    def tokens(self) -> Array:
        """The tokens that each pair takes up in a batch: the length of its longer side."""

    def tokens_per_step(self) -> int: ...
