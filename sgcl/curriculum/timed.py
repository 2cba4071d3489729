"""Settings that hold lengths of training, which a user may give as shares of the budget."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from sgcl.schema import Section, StepCount, in_steps

T = TypeVar("T", bound="Timed")


class Timed(Section):
    lengths: ClassVar[tuple[str, ...]] = ()
    """The keys whose type is `StepCount`."""

    def with_shares_in_steps(self: T, subsets: int, budget: int) -> T:
        return self._with_lengths(lambda count: in_steps(count, budget))

    def scaled(self: T, factor: float) -> T:
        return self._with_lengths(lambda steps: max(1, int(steps * factor)))

    def _with_lengths(self: T, change: Callable[[Any], int]) -> T:
        given = {key: value for key in self.lengths if (value := getattr(self, key))}
        new = {key: list(map(change, old)) if isinstance(old, list) else change(old) for key, old in given.items()}
        return self.model_copy(update=new)


class LossDecline(Timed):
    lengths = ("least_interval",)
    least_interval: StepCount = 0.05
    """The fewest steps between scorings, which are slow."""


class DecliningOrder(LossDecline):
    subsets: int
    reverse: bool = False
