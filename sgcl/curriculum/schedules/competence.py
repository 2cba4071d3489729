"""Schedules under which a competence c, from 0 to 1, opens the easiest share c of the pairs."""

import math
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat

from sgcl.curriculum.probe import Array, Probe
from sgcl.curriculum.schedules.base import Curve, Schedule, ScheduleOptions, Setup
from sgcl.schema import Share, StepCount, in_steps, refusal

# Competence moves in whole percents, because each stage rebuilds the batches.
STAGES = 100


def first_step_at(curve: Curve, bleu: float) -> int | None:
    return next((step for step, reached in curve if reached >= bleu), None)


class CompetenceOptions(ScheduleOptions):
    why_no_restarts = "competence has up to 100 stages, so the warm-up would never end"

    def check_budget(self, key: str, subsets: int, budget: int) -> None:
        for length in self.lengths:
            if (steps := in_steps(getattr(self, length) or 0, budget)) > budget:
                reason = f"step {steps} lies past `training.steps` ({budget}), so some pairs might never open"
                raise refusal(f"{key}.{length}", reason)


class Competence(Schedule):
    """The number of open pairs never falls, even if the competence does."""

    _cap: float = math.inf

    def competence(self, step: int, probe: Probe) -> float:
        raise NotImplementedError

    def after_step(self, step: int, probe: Probe) -> bool:
        pairs = len(self.order.ranks)
        if self.current.pairs_open == pairs:
            return False
        earned = self._pairs_earned(step, probe)
        if earned <= self.current.pairs_open and step < self._cap:
            return False
        capped = step >= self._cap and earned < pairs
        self.end_phase(step, "cap" if capped else "competence")
        if earned < pairs and not capped:
            self.order.refresh(step, probe)
        self._open_next(step + 1)
        self.current.pairs_open = pairs if capped else earned
        return True

    def begin(self, probe: Probe) -> None:
        super().begin(probe)
        pairs = len(self.order.ranks)
        # A smaller pool would put the same pairs into one step several times.
        filling_a_step = probe.tokens()[self.order.ranks.argsort()].cumsum().searchsorted(probe.tokens_per_step())
        self.current.pairs_open = min(pairs, max(round(self.competence(0, probe) * pairs), int(filling_a_step) + 1))

    def _pairs_earned(self, step: int, probe: Probe) -> int:
        stage = math.floor(self.competence(step, probe) * STAGES + 1e-9)
        return len(self.order.ranks) * stage // STAGES


class CompetenceTime(CompetenceOptions):
    lengths = ("steps",)
    initial: Share = 0.01
    power: Annotated[float, Field(ge=1)] = 2.0
    """The first competence, and the root along which it grows."""
    steps: StepCount | None = None
    """When all pairs open. By default, where the vanilla had 90% of its BLEU."""

    @property
    def follows_vanillas_bleu(self) -> bool:
        return not self.steps

    def build(self, setup: Setup) -> Schedule:
        return CompetenceByTime(self, setup)


class CompetenceByTime(Competence):
    """Platanios et al. 2019."""

    def __init__(self, options: CompetenceTime, setup: Setup) -> None:
        super().__init__(setup)
        self._options = options
        self._steps = options.steps or first_step_at(setup.vanilla, 0.9 * setup.vanilla[-1][1]) or 1

    def competence(self, step: int, probe: Probe) -> float:
        power = self._options.power
        start = self._options.initial**power
        return min(1.0, (step * (1 - start) / self._steps + start) ** (1 / power))


class CompetenceNorm(CompetenceOptions):
    lengths = ("cap",)
    initial: Share = 0.01
    growth: PositiveFloat = 2.5
    """The first competence, and the norm's growth that opens all pairs."""
    weight_power: NonNegativeFloat = 0.5
    """The power of a pair's relative rank that weights its loss."""
    cap: StepCount = 0.6
    """When all pairs open at the latest."""

    def build(self, setup: Setup) -> Schedule:
        return CompetenceByNorm(self, setup)


class CompetenceByNorm(Competence):
    """Liu et al. 2020."""

    def __init__(self, options: CompetenceNorm, setup: Setup) -> None:
        super().__init__(setup)
        self._options, self._cap = options, options.cap

    def begin(self, probe: Probe) -> None:
        self._first_norm = probe.embedding_norm()
        super().begin(probe)

    def competence(self, step: int, probe: Probe) -> float:
        start, grown = self._options.initial**2, max(0.0, probe.embedding_norm() / self._first_norm - 1)
        return min(1.0, math.sqrt(grown * (1 - start) / self._options.growth + start))

    def weights(self, pairs: Array) -> Array | None:
        if self.current.pairs_open == len(self.order.ranks):
            return None
        return ((self.order.ranks[pairs] + 1) / self.current.pairs_open) ** self._options.weight_power

    def state(self) -> dict[str, Any]:
        return super().state() | {"first_norm": self._first_norm}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._first_norm = state["first_norm"]


class CompetenceBleu(CompetenceOptions):
    lengths = ("cap",)
    initial: Share = 0.2
    goal: PositiveFloat = 0.9
    cap: StepCount = 0.6
    """The first competence, the share of the vanilla's BLEU that opens all pairs, and the latest step."""

    @property
    def follows_vanillas_bleu(self) -> bool:
        return True

    def build(self, setup: Setup) -> Schedule:
        return CompetenceByBleu(self, setup)


class CompetenceByBleu(Competence):
    """Xu et al. 2020."""

    def __init__(self, options: CompetenceBleu, setup: Setup) -> None:
        super().__init__(setup)
        self._initial, self._cap = options.initial, options.cap
        self._goal = max(options.goal * setup.vanilla[-1][1], 1e-9)

    def competence(self, step: int, probe: Probe) -> float:
        return min(1.0, self._initial + (1 - self._initial) * probe.validation_bleu() / self._goal)
