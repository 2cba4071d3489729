"""Schedules: which pairs are open at a step. Phase k trains on subsets 1 to k (Zhou et al. 2021)."""

from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np

from sgcl.config.curriculum import Dynamic, Pace


class Probe(Protocol):
    """How a schedule measures the model in training."""

    def recovery(self, pairs: np.ndarray) -> tuple[float, float]:
        """Corpus BLEU on these training pairs: the model's, and the vanilla's."""


@dataclass
class Phase:
    phase: int
    first_step: int
    last_step: int | None
    pairs_open: int
    ended_by: str | None


@dataclass
class Check:
    phase: int
    step: int
    model_recovery: float
    vanilla_recovery: float


class Schedule:
    """With all pairs in one subset, this is the vanilla's schedule."""

    def __init__(self, subsets: np.ndarray) -> None:
        self.subsets = subsets
        self._last_phase = int(subsets.max())
        self.phases: list[Phase] = []
        self.checks: list[Check] = []
        self._open_next(first_step=1)

    @property
    def current(self) -> Phase:
        return self.phases[-1]

    def open_pairs(self) -> np.ndarray:
        return np.flatnonzero(self.subsets <= self.current.phase)

    def after_step(self, step: int, probe: Probe) -> bool:
        """Whether a new phase begins with the next step."""
        if self.current.phase == self._last_phase:
            return False
        reason = self._reason_to_move_on(step, step - self.current.first_step + 1, probe)
        if reason:
            self.end_phase(step, reason)
            self._open_next(step + 1)
        return bool(reason)

    def end_phase(self, step: int, reason: str) -> None:
        self.current.last_step, self.current.ended_by = step, reason

    def state(self) -> dict[str, Any]:
        return {
            "phases": [asdict(phase) for phase in self.phases],
            "checks": [asdict(c) for c in self.checks],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.phases = [Phase(**phase) for phase in state["phases"]]
        self.checks = [Check(**check) for check in state["checks"]]

    def _open_next(self, first_step: int) -> None:
        number = len(self.phases) + 1
        self.phases.append(Phase(number, first_step, None, int((self.subsets <= number).sum()), None))

    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        return None


class FixedSchedule(Schedule):
    def __init__(self, subsets: np.ndarray, lengths: list[int]) -> None:
        super().__init__(subsets)
        self._lengths = lengths

    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        return "length" if steps_in_phase >= self._lengths[self.current.phase - 1] else None


class DynamicSchedule(Schedule):
    """Moves on when the model recovers the newest subset better than the vanilla does."""

    def __init__(self, subsets: np.ndarray, settings: Dynamic, seed: int) -> None:
        """The shares in `settings` have been turned into steps."""
        super().__init__(subsets)
        self._settings = settings
        self._seed = seed

    def _reason_to_move_on(self, step: int, steps_in_phase: int, probe: Probe) -> str | None:
        settings, phase = self._settings, self.current.phase
        since_first_check = steps_in_phase - settings.first_check
        if since_first_check >= 0 and since_first_check % settings.check_every == 0:
            self.checks.append(Check(phase, step, *probe.recovery(self._sample())))
            latest = [check for check in self.checks if check.phase == phase][-settings.wins :]
            if sum(check.model_recovery > check.vanilla_recovery for check in latest) == settings.wins:
                return "won"
        return "cap" if settings.cap is not None and steps_in_phase >= settings.cap else None

    def _sample(self) -> np.ndarray:
        """The same pairs at each check of a phase."""
        newest = np.flatnonzero(self.subsets == self.current.phase)
        chance = np.random.RandomState([self._seed, self.current.phase])
        return np.sort(chance.permutation(newest)[: self._settings.sample])


def schedule_for(pace: Pace, subsets: np.ndarray, seed: int) -> Schedule:
    if pace.fixed:
        return FixedSchedule(subsets, pace.fixed)
    return DynamicSchedule(subsets, pace.dynamic, seed) if pace.dynamic else Schedule(subsets)
