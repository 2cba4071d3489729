"""The order of the training pairs, as a schedule sees it."""

from typing import Any

import numpy as np

from sgcl.curriculum.probe import Probe
from sgcl.curriculum.splitting import ranks_of, subsets_of
from sgcl.curriculum.timed import DecliningOrder


class Order:
    """An order that is known before the training starts."""

    def __init__(self, subsets: np.ndarray, ranks: np.ndarray | None = None) -> None:
        self.subsets = subsets
        self.ranks = np.arange(len(subsets), dtype=np.int32) if ranks is None else ranks

    def sample(self, subset: int, size: int, seed: int) -> np.ndarray:
        """Random pairs of one subset, the same at each call."""
        rng = np.random.RandomState([seed, subset])
        return np.sort(rng.permutation(np.flatnonzero(self.subsets == subset))[:size])

    def refresh(self, step: int, probe: Probe) -> None:
        """Called before each phase that opens only some pairs."""

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass


class ByLossDecline(Order):
    """Xu et al. 2020: a pair is easy if its loss falls fast. At first, it is easy if its loss is low."""

    def __init__(self, pairs: int, settings: DecliningOrder, seed: int) -> None:
        super().__init__(subsets_of(np.arange(pairs), settings.subsets))
        self._settings, self._seed = settings, seed
        self._losses: np.ndarray | None = None
        self._scored_at = 0

    def refresh(self, step: int, probe: Probe) -> None:
        if self._losses is not None and step - self._scored_at < self._settings.least_interval:
            return
        losses = probe.losses()
        difficulty = losses if self._losses is None else (losses - self._losses) / self._losses.clip(min=1e-9)
        ranks = ranks_of(difficulty if self._settings.reverse else -difficulty, self._seed)
        self.restore({"losses": losses, "scored_at": step, "ranks": ranks})

    def state(self) -> dict[str, Any]:
        return {"losses": self._losses, "scored_at": self._scored_at, "ranks": self.ranks}

    def restore(self, state: dict[str, Any]) -> None:
        self._losses, self._scored_at, self.ranks = state["losses"], state["scored_at"], state["ranks"]
        self.subsets = subsets_of(self.ranks, self._settings.subsets)
