"""No curriculum: train on the pairs that the audit keeps, and perhaps repair the others on the way."""

from typing import Annotated, Any

from pydantic import Field

from sgcl.curriculum.probe import Array, NewTargets, Probe
from sgcl.curriculum.schedules.base import Schedule, ScheduleOptions, Setup
from sgcl.curriculum.schedules.filtering import FilterSchedule
from sgcl.schema import Share, StepCount, in_steps, refusal

# So many kept pairs of each corpus show how the model scores a sound one.
_TYPICAL_PAIRS = 1000


class Clean(ScheduleOptions):
    why_no_restarts = "`clean` has one phase, so there is nothing to restart"
    verdicts_used = ("keep",)
    spares_trusted = True

    def build(self, setup: Setup) -> Schedule:
        assert setup.verdicts is not None
        return FilterSchedule(setup, setup.verdicts["keep"])


class Repair(ScheduleOptions):
    lengths = ("at",)
    verdicts_used = ("corpus", "noise", "cut", "keep", "trusted", "sound_source")
    spares_trusted = True
    at: StepCount = 0.88
    """When doubtful pairs are judged again."""
    doubt: Annotated[Share, Field(lt=0.5)] = 0.02
    """A doubtful pair's probability is this far from 0 and 1."""
    share: Annotated[float, Field(gt=0, le=1)] = 0.4
    """The likeliest share of its translations that the model learns."""

    def check_budget(self, key: str, subsets: int, budget: int) -> None:
        if (step := in_steps(self.at, budget)) >= budget:
            raise refusal(f"{key}.at", f"step {step} leaves nothing of `training.steps` ({budget}). Give a share.")

    def build(self, setup: Setup) -> Schedule:
        return RepairSchedule(self, setup)


class RepairSchedule(FilterSchedule):
    def __init__(self, options: Repair, setup: Setup) -> None:
        assert setup.verdicts is not None
        super().__init__(setup, setup.verdicts["keep"])
        self._options, self._verdicts = options, setup.verdicts
        self._counts: dict[str, int] = {}

    def after_step(self, step: int, probe: Probe) -> bool:
        if step != self._options.at:
            return False
        before, (doubtful, keep) = self._verdicts["keep"], self._judged_again(probe)
        bad = (~keep & self._verdicts["sound_source"]).nonzero()[0]
        self.new_targets = probe.new_targets(bad, self._options.share)
        self._counts = {
            "judged_again": len(doubtful),
            "taken_back": int((keep & ~before).sum()),
            "newly_dropped": int((before & ~keep).sum()),
            "translated": len(self.new_targets.pairs),
        }
        keep[self.new_targets.pairs] = True
        self.end_phase(step, "repair")
        self._open_next(step + 1)
        self._open(keep)
        return True

    def tables(self) -> dict[str, Any]:
        return super().tables() | {"repair": self._counts}

    def state(self) -> dict[str, Any]:
        return super().state() | {"is_open": self._is_open, "new_targets": tuple(self.new_targets or ())}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._is_open, self._counts = state["is_open"], state["repair"]
        self.new_targets = NewTargets(*state["new_targets"]) if state["new_targets"] else None

    def _judged_again(self, probe: Probe) -> tuple[Array, Array]:
        """The doubtful pairs, and whether each training pair is now kept. Each corpus is judged against itself."""
        import numpy as np

        from sgcl.curriculum.evidence import sharpened

        verdicts, rng = self._verdicts, np.random.RandomState(self.setup.seed)
        is_doubtful = (abs(verdicts["noise"] - 0.5) <= 0.5 - self._options.doubt) & ~verdicts["trusted"]
        keep = verdicts["keep"].copy()
        for corpus in np.unique(verdicts["corpus"][is_doubtful]):
            is_member = verdicts["corpus"] == corpus
            typical = rng.permutation(np.flatnonzero(is_member & verdicts["keep"]))[:_TYPICAL_PAIRS]
            pairs = np.union1d(np.flatnonzero(is_member & is_doubtful), typical)
            loss, source_gain = probe.fit(pairs)
            noise = sharpened(verdicts["noise"][pairs], [loss, -source_gain], np.isin(pairs, typical))
            keep[pairs] = np.where(is_doubtful[pairs], noise < verdicts["cut"][pairs], keep[pairs])
        return is_doubtful.nonzero()[0], keep if keep.any() else verdicts["keep"].copy()
