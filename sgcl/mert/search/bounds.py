"""The range of each weight. A fixed weight has equal bounds."""

from typing import NamedTuple

import numpy as np

from sgcl.mert.kbest.lists import Lists
from sgcl.mert.options import Options


class Bounds(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, lists: Lists, start: np.ndarray, options: Options) -> "Bounds":
        lower, upper = np.full(len(start), -np.inf), np.full(len(start), np.inf)
        for name, (lowest, highest) in options.bounds.items():
            columns = lists.columns(name)
            lower[columns], upper[columns] = lowest, highest
        for name, value in options.fixed.items():
            columns = lists.columns(name)
            lower[columns] = upper[columns] = start[columns] if value is None else value
        return cls(lower, upper)

    def fixing(self, chosen: np.ndarray, weights: np.ndarray) -> "Bounds":
        return Bounds(*(np.where(chosen, self.clip(weights), side) for side in self))

    def clip(self, weights: np.ndarray) -> np.ndarray:
        return weights.clip(self.lower, self.upper)

    @property
    def allow_scaling(self) -> bool:
        return bool(np.isin(self, [-np.inf, 0, np.inf]).all())

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        """To unit L1 norm, unless that would move a fixed weight or cross a bound."""
        return weights / np.abs(weights).sum() if self.allow_scaling and weights.any() else weights

    def steps(self, weights: np.ndarray, direction: np.ndarray) -> tuple[float, float]:
        """The lowest and highest step along `direction` that stays inside."""
        moving = direction != 0
        ends = [(side - weights)[moving] / direction[moving] for side in self]
        return np.minimum(*ends).max(), np.maximum(*ends).min()

    def draw(self, rng: np.random.Generator, reach: np.ndarray) -> np.ndarray:
        """Random weights: between the bounds if both are finite, or else within `reach` of 0 or of the one bound."""
        boxed = np.isfinite(self.lower) & np.isfinite(self.upper)
        centre = self.clip(np.zeros(len(reach)))
        lower = np.where(boxed, self.lower, self.clip(centre - reach))
        return rng.uniform(lower, np.where(boxed, self.upper, self.clip(centre + reach)))
