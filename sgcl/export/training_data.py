"""Which pairs a system of a results folder trains on, and in which phases."""

from collections.abc import Iterator

import numpy as np

from sgcl.corpus.origins import Origins
from sgcl.corpus.pairs import Pair, parse_pair, rows_of_lines
from sgcl.corpus.subwords.binarized import kept_lines, read_side
from sgcl.curriculum.schedules.filtering import Filter, kept_by_filter
from sgcl.curriculum.schedules.fixed import Fixed
from sgcl.curriculum.splitting import ranks_of
from sgcl.errors import UserError, suggestion
from sgcl.export.opustrainer import Stage, TrainingSet
from sgcl.results import layout
from sgcl.results.layout import BINARIZED, Run
from sgcl.results.ranking_tables import read_ranking
from sgcl.results.verdicts import read_verdicts
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import read_table
from sgcl.translate.finished_run import FinishedRun


class TrainingData:
    """Each array has a value for each pair that cleaning kept."""

    def __init__(self, run: FinishedRun) -> None:
        origins = layout.origins("train") if len(run.experiment.data.train) > 1 else None
        run.require_fresh(f"{BINARIZED}/lines.npy", layout.corpus("train"), *filter(None, [origins]))
        self._run, self._lines = run, kept_lines(run.folder / BINARIZED)
        self._corpora = Origins(run.folder / origins if origins else None).corpora_of(self._lines)

    @property
    def trusted(self) -> np.ndarray | None:
        if not self._run.plan.trusted_lines:
            return None
        self._run.require_fresh(layout.TRUSTED)
        return np.isin(self._lines, np.load(self._run.folder / layout.TRUSTED))

    def kept_by_audit(self) -> np.ndarray:
        self._run.require_fresh(layout.VERDICTS)
        return read_verdicts(self._run.folder / layout.VERDICTS, self._lines, self.trusted)["keep"]

    def pairs(self) -> Iterator[Pair]:
        """The kept pairs, as raw text."""
        rows = rows_of_lines(self._run.folder / layout.corpus("train"), self._lines)
        return map(parse_pair, tracked(rows, "pairs", len(self._lines)))

    def in_stages(self, run: Run) -> tuple[TrainingSet, list[Stage]]:
        systems = self._run.experiment.trained_systems
        if run.system not in systems:
            raise UserError(
                f"--system: '{run.system}' is none of the experiment's trainings.{suggestion(run.system, systems)}"
            )
        if self._run.experiment.is_distilled(run.system):
            raise UserError("--system: `distilled` has no curriculum, and its translated pairs are not exported")
        recipe, subsets = self._run.recipe(run.system), self._subsets(run)
        options, steps = recipe.schedule.options, recipe.training.steps
        if self._run.freshness.is_fresh(run.outcome):
            phases = read_table(self._run.folder / run.file("phases.tsv"))
            lengths = [int(row["last_step"]) - int(row["first_step"]) + 1 for row in phases]
        elif isinstance(options, Fixed):
            lengths = [*(opening := [int(phase) for phase in options.phases or []]), steps - sum(opening)]
        elif options and options.by_subsets:
            raise UserError(f"the training decides the phases of '{run.system}'. Run the target {run.folder} first.")
        else:
            lengths = [steps]
        stages = [
            Stage(
                [phase] if recipe.schedule.one_pass else [*range(1, phase + 1)],
                length * recipe.training.tokens_per_step,
            )
            for phase, length in enumerate(lengths, 1)
        ]
        tokens = np.maximum(*(read_side(self._run.folder / BINARIZED, side)[1] for side in ("source", "target")))
        return TrainingSet(self.pairs(), subsets, self._corpora, tokens), stages

    def _subsets(self, run: Run) -> np.ndarray:
        """Each pair's subset, or 0 if the system leaves it out."""
        recipe, system = self._run.recipe(run.system), self._run.experiment.curricula.get(run.system)
        if not system or system.criterion == "none":
            return np.ones(len(self._lines), np.int16)
        if system.schedule == "clean":
            return self.kept_by_audit().astype(np.int16)
        options = recipe.schedule.options
        if not (recipe.ranking and options and (options.by_subsets or isinstance(options, Filter))):
            raise UserError(f"'{run.system}' changes its pairs or their order as it trains, which stages cannot do")
        ease, subsets = read_ranking(self._run.ranking(run.system, run.seed), self._lines)
        if isinstance(options, Filter):
            return kept_by_filter(ranks_of(ease, run.seed), options.drop, self.trusted).astype(np.int16)
        return subsets
