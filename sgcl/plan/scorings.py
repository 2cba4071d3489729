"""The tables of scores that an experiment's rankings rest on, by their folders."""

from typing import Any

from sgcl.config.curriculum import Scoring
from sgcl.config.systems.rankings import Ranking
from sgcl.plan.plan import Plan


class Scorings(dict[str, Ranking]):
    """Rankings that differ only in their direction or their number of subsets share one."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._experiment, self._ordering = plan, plan.experiment, plan.ordering
        self.rankings = {one.name: one for one in [*plan.experiment.audit_signals, *plan.ordering.rankings]}
        for ranking in self.rankings.values():
            scoring = self._ordering.scores_folder(ranking, seed=0).rpartition("/")[0]
            self[scoring] = ranking.model_copy(update={"reverse": False, "subsets": None})

    def by(self, *criteria: str) -> set[str]:
        return {scoring for scoring, ranking in self.items() if ranking.criterion in criteria}

    @property
    def by_own_metric(self) -> set[str]:
        return {one for one in self.by("recovery") if self.metric(one) in self._experiment.evaluation.own_metrics}

    def metric(self, scoring: str) -> str:
        return self[scoring].metric or self._experiment.recovery.metric

    def decoded(self, scoring: str, seed: int) -> list[str]:
        return self._ordering.decoded(self._guide(scoring), seed)

    def weights(self, scoring: str, seed: int) -> str:
        return self._ordering.weights(self._guide(scoring), seed)

    def recovery_settings(self, scoring: str) -> dict[str, Any]:
        guide, metric = self._guide(scoring), "bleu" if scoring in self.by_own_metric else self.metric(scoring)
        smoothing, written = self._experiment.recovery.smoothing, self._ordering.own_guide(guide).written
        recovery = Scoring.model_validate({"metric": metric, "smoothing": smoothing, "written": written})
        return {"text": self._ordering.text(guide), "recovery": recovery}

    def file_content(self, scoring: str) -> str:
        return f"{self._plan.checksums[str(self[scoring].file)][:16]} in {self[scoring].encoding}"

    def _guide(self, scoring: str) -> str:
        return self._experiment.guide_of(self[scoring])
