"""What all schedules share: their options, phases and checks, and what a checkpoint keeps of them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from sgcl.curriculum.probe import Array, NewTargets, Probe
from sgcl.curriculum.timed import Timed

if TYPE_CHECKING:
    from sgcl.curriculum.order import Order

# The step and BLEU of each validation.
Curve = Sequence[tuple[int, float]]


class Setup(NamedTuple):
    """What a schedule gets from its training, beside its own options."""

    order: "Order"
    seed: int
    one_pass: bool
    restarts: bool
    vanilla: Curve
    verdicts: Array | None = None
    """The audit's verdicts, with a row for each pair."""
    trusted: Array | None = None
    """Whether each pair is of a trusted corpus, if any is."""


class ScheduleOptions(Timed):
    """One schedule's section under `curriculum`, and what the rest of sgcl must know about that schedule."""

    by_subsets: ClassVar[bool] = False
    """Whether it opens whole subsets. Otherwise it opens a share of the pairs, by their ranks."""
    restarts_by_default: ClassVar[bool] = False
    why_no_restarts: ClassVar[str | None] = None
    """If set, `restarts: true` is refused with this reason."""
    needs_guide_translations: ClassVar[bool] = False
    """Whether it calls `Probe.recovery`."""
    verdicts_used: ClassVar[tuple[str, ...]] = ()
    """The columns of `Setup.verdicts` that it reads."""
    spares_trusted: ClassVar[bool] = False
    """Whether it drops pairs, and so must know the trusted ones."""

    @property
    def follows_vanillas_bleu(self) -> bool:
        """Whether it reads `Setup.vanilla`."""
        return False

    def check_budget(self, key: str, subsets: int, budget: int) -> None:
        """Raise a refusal below `key` if the lengths do not fit the budget."""

    def build(self, setup: Setup) -> "Schedule":
        raise NotImplementedError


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
    model_recovery: float | None = None
    vanilla_recovery: float | None = None
    uncertainty: float | None = None


class Schedule:
    """Which pairs are open at a step. This one is the vanilla's, which opens all at once."""

    def __init__(self, setup: Setup) -> None:
        self.order, self.setup = setup.order, setup
        self.phases = [Phase(1, 1, None, len(self.order.subsets), None)]
        self.checks: list[Check] = []
        self.new_targets: NewTargets | None = None
        """Targets that replace the corpus's own when the next phase begins."""

    @property
    def current(self) -> Phase:
        return self.phases[-1]

    @property
    def first_step_of_warmup(self) -> int:
        return self.current.first_step if self.setup.restarts else 1

    def begin(self, probe: Probe) -> None:
        """Called before the first step. A resumed training calls `restore` instead."""
        self.order.refresh(0, probe)

    def open_pairs(self) -> Array:
        return (self.order.ranks < self.current.pairs_open).nonzero()[0]

    def weights(self, pairs: Array) -> Array | None:
        """The weight of each pair's loss, or None if all are 1."""
        return None

    def after_step(self, step: int, probe: Probe) -> bool:
        """Returns whether a new phase begins with the next step."""
        return False

    def end_phase(self, step: int, reason: str) -> None:
        self.current.last_step, self.current.ended_by = step, reason

    def tables(self) -> dict[str, Any]:
        return {"phases": list(map(asdict, self.phases)), "checks": list(map(asdict, self.checks))}

    def state(self) -> dict[str, Any]:
        return self.tables() | {"order": self.order.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.phases = [Phase(**phase) for phase in state["phases"]]
        self.checks = [Check(**check) for check in state["checks"]]
        self.order.restore(state["order"])

    def _open_next(self, first_step: int) -> None:
        self.phases.append(Phase(len(self.phases) + 1, first_step, None, len(self.order.ranks), None))
