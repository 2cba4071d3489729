"""The fresh results of a folder, as the report's sections read them."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sgcl.config.systems.recipes import Recipe
from sgcl.corpus.pairs import Pair
from sgcl.metrics.scorer import Scorer
from sgcl.metrics.summary import SCORE_COLUMNS, SET_COLUMNS, ScoredSet
from sgcl.plan.ordering import RECOVERY
from sgcl.plan.plan import Plan
from sgcl.plan.targets import freshness_of
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.results.leaks import leaked_lines
from sgcl.results.provenance import stored_provenance
from sgcl.results.records import Record
from sgcl.results.sweeps import own_settings
from sgcl.runtime.atomic import read_json
from sgcl.runtime.checksums import json_digest

_NAMES = dict.fromkeys(["system", "test_set", "set", "ranking", "first", "second", "corpus", "feature"], str)
_NEVER_CHOSEN = ("minutes", "start_from", "model", "vocabulary")


class Results:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._freshness = plan, freshness_of(plan)
        self.folder, self.checksums, self.has = plan.folder, plan.checksums, self._freshness.is_fresh
        self.experiment = experiment = plan.experiment
        self.scorer = Scorer(experiment.data.target, experiment.text.lowercase)
        self.own_metrics = list(experiment.evaluation.own_metrics)
        self.planned = [Run(system, seed) for system, seeds in experiment.scored_systems.items() for seed in seeds]
        finished = [run for run in self.planned if self.has(run.outcome)]
        self.trained = [run for run in finished if run.system != "mert"]
        self.tuned = [run for run in finished if run.system == "mert"]
        self.translated = {
            name: [run for run in self.planned if self.has(run.translation(name))] for name in experiment.data.test_sets
        }

    def table(self, name: str, text_columns: Iterable[str] = ()) -> pd.DataFrame:
        # A test set may be called `2016` or `NA`.
        types = _NAMES | dict.fromkeys(text_columns, str)
        return pd.read_csv(self.folder / name, sep="\t", dtype=types, keep_default_na=False, na_values=[""])

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        return self._plan.recipes(self.has)

    @property
    def auto_model(self) -> Path | None:
        return self._plan.auto_model(self.has)

    @property
    def settings(self) -> dict[str, Any]:
        """Those that repeat the run. What `training.minutes` has yet to decide is left out."""
        plan, experiment = self._plan, self._plan.as_chosen(self.has)
        settings = experiment.all_values("results", "mirror")
        for name in ("bpe", "model", "training") if experiment.training.minutes else ():
            kept = [key for key in settings[name] if plan.is_given(f"{name}.{key}") or key in _NEVER_CHOSEN]
            settings[name] = {key: settings[name][key] for key in kept}
        return settings

    @property
    def own_settings(self) -> dict[str, str]:
        """For each system that was not trained like the vanilla, the keys in which it differs."""
        return {system: keys for system, keys in own_settings(self.recipes).items() if keys}

    def outcome(self, run: Run) -> dict[str, Any]:
        return read_json(self.folder / run.outcome)

    @cached_property
    def records(self) -> list[Record]:
        """The records of the jobs that are done, in the order of the pipeline."""
        jobs = self._freshness.leading_to(self._plan.reported_tables)
        return [record for job in jobs if (record := self._freshness.record(job)) and self._freshness.is_done(job)]

    @property
    def provenance(self) -> dict[str, Any]:
        return stored_provenance(self.folder)

    @property
    def guide(self) -> str:
        """What translated the training set."""
        name = self.experiment.recovery.guide
        return "the vanilla" if name == "vanilla" else f"the guide {name}"

    @property
    def controls(self) -> list[str]:
        """The systems that lack an order from easy to hard."""
        return [
            name
            for name, system in self.experiment.curricula.items()
            if system.criterion in ("random", "none")
            or system.reverse
            or system.schedule in ("filter", "clean", "repair")
        ]

    @property
    def unfinished(self) -> list[Run]:
        return [run for run in self.planned if not all(run in runs for runs in self.translated.values())]

    @property
    def stale(self) -> list[Run]:
        """The unfinished runs that have translations from other settings or inputs."""
        jobs = {run: self._freshness.makers(map(run.translation, self.translated)) for run in self.unfinished}
        return [run for run, some in jobs.items() if any(self._freshness.changes(job) for job in some)]

    @cached_property
    def recovery_ranking(self) -> str:
        return self.experiment.recipes.recovery_ranking(self.recipes)

    @cached_property
    def guided_seed(self) -> int | None:
        """The first seed whose pairs are ranked by recovery."""
        seeds = self.experiment.seeds
        return next((seed for seed in seeds if self.has(layout.subsets(self.recovery_ranking, seed))), None)

    def recovered(self, seed: int) -> str:
        return self._plan.ordering.recovered(RECOVERY, seed)

    @cached_property
    def recovery(self) -> pd.DataFrame:
        """`line`, `score` and `subset` of each training pair. Their text is far larger, and is never held."""
        assert self.guided_seed is not None
        path = self.folder / layout.subsets(self.recovery_ranking, self.guided_seed)
        return pd.read_csv(path, sep="\t", dtype={"line": "uint32", "score": "float32", "subset": "uint8"})

    @cached_property
    def _sets(self) -> dict[str, ScoredSet]:
        """No set is scored until it is known which of its sentences were trained on."""
        return {
            name: ScoredSet(self.folder / layout.corpus(name), leaked)
            for name, runs in self.translated.items()
            if runs and (leaked := leaked_lines(self.folder, name, self.has)) is not None
        }

    @property
    def test_pairs(self) -> dict[str, list[Pair]]:
        """The scored pairs of each test set that has a translation."""
        return {name: scored.pairs for name, scored in self._sets.items() if scored.pairs}

    def references(self, test_set: str) -> list[tuple[str, ...]]:
        return [pair.references for pair in self.test_pairs[test_set]]

    def translation(self, run: Run, test_set: str) -> list[str]:
        return self._sets[test_set].lines_of(self.folder / run.translation(test_set))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """As `summary.tsv`, whose rows are taken if it is fresh."""
        stored = self.table("summary.tsv").to_dict("records") if self.has("summary.tsv") else []
        by_key = {(row["system"], row["seed"], row["test_set"]): row for row in stored}
        rows = []
        for name, runs in self.translated.items():
            for run in runs:
                vanilla = Run("vanilla", run.seed)
                if vanilla in runs and (row := by_key.get((*run, name))):
                    rows.append(row)
                elif name in self.test_pairs:
                    baseline = self.folder / vanilla.translation(name) if vanilla in runs and run != vanilla else None
                    scores = self._sets[name].scores(self.scorer, self.folder / run.translation(name), baseline)
                    rows.append({**run._asdict(), "test_set": name, **scores, **self._own_scores(run, name)})
        own = [column for metric in self.own_metrics for column in (metric, f"p_{metric}")]
        columns = ["system", "seed", "test_set", *SCORE_COLUMNS, *own, *SET_COLUMNS]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(["p_sign", "p_bootstrap", *own], float))

    def _own_scores(self, run: Run, test_set: str) -> dict[str, float | None]:
        found: dict[str, float | None] = {}
        for metric in self.own_metrics:
            own, vanilla = (one.sentence_scores(test_set, metric) for one in (run, Run("vanilla", run.seed)))
            baseline = self.folder / vanilla if own != vanilla and self.has(vanilla) else None
            found |= self._sets[test_set].own_scores(metric, self.folder / own, baseline) if self.has(own) else {}
        return found

    def fingerprint(self) -> str:
        """Changes whenever the report would."""
        fresh = [one.digest(path) for one in self.records for path in one.job.output_paths if self.has(path)]
        # The audit is shown even if no system rests on it.
        fresh += [(self.folder / layout.AUDIT_SHARES).read_text()] if self.has(layout.AUDIT_SHARES) else []
        return json_digest([self.experiment.name, self._plan.settings_by_content, fresh])
