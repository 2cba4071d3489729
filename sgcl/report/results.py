"""What has finished in a results folder, and belongs together."""

import json
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sgcl.config.experiment import Experiment
from sgcl.corpus.pairs import Pair, read_pairs
from sgcl.metrics.scorer import Scorer
from sgcl.metrics.summary import read_translations, scores_of
from sgcl.results.layout import Run

_NAMES = dict.fromkeys(["system", "test_set", "set", "ranking", "first", "second", "corpus", "feature"], str)


class Results:
    """A file counts once it exists, unless it is left over from before a change, and would be made again."""

    def __init__(
        self,
        folder: Path,
        experiment: Experiment,
        checksums: dict[str, str],
        recovery_folders: dict[int, str],
        outdated: Collection[str],
        whole: bool,
    ) -> None:
        """`outdated` names the records of trainings with other settings. `whole` says that all files are current."""
        self.folder, self.experiment, self.recovery_folders, self.whole = folder, experiment, recovery_folders, whole
        self.checksums = checksums
        self.scorer = Scorer(experiment.data.target, experiment.text.lowercase)
        self.planned = [Run(system, seed) for system in experiment.systems for seed in experiment.seeds_of(system)]
        self.outdated = [run for run in self.planned if run.record in outdated]
        self.trained = [
            run for run in self.planned if run.system != "mert" and run not in self.outdated and self.has(run.record)
        ]
        self.tuned = [run for run in self.planned if run.system == "mert" and self._is_tuned(run)]
        self.translated = {
            name: [
                run
                for run in [*self.trained, *self.tuned]
                if self.has(run.translation(name), made_from=[run.record, f"corpus/{name}.pairs"])
            ]
            for name in experiment.data.test_sets
        }

    def has(self, name: str, made_from: Collection[str] = ()) -> bool:
        path = self.folder / name
        if self.whole or not path.exists():
            return path.exists()
        earlier = [self.folder / other for other in made_from]
        return not any(other.exists() and other.stat().st_mtime > path.stat().st_mtime for other in earlier)

    def table(self, name: str) -> pd.DataFrame:
        # A test set may be called `2016` or `NA`.
        return pd.read_csv(self.folder / name, sep="\t", dtype=_NAMES, keep_default_na=False, na_values=[""])

    def record(self, run: Run) -> dict[str, Any]:
        return json.loads((self.folder / run.record).read_text(encoding="utf-8"))

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return json.loads((self.folder / "provenance.json").read_text(encoding="utf-8"))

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
            if system.criterion in ("random", "none") or system.reverse or system.schedule == "filter"
        ]

    @property
    def unfinished(self) -> list[Run]:
        return [run for run in self.planned if not all(run in runs for runs in self.translated.values())]

    @cached_property
    def guided_seed(self) -> int | None:
        """The first seed whose pairs are ranked by recovery."""
        for seed, folder in self.recovery_folders.items():
            vanilla = Run("vanilla", seed)
            sources = [f"{folder}/scores.tsv", f"{folder}/translations.pairs"]
            sources += [vanilla.record] * (self.experiment.recovery.guide == "vanilla")
            if vanilla not in self.outdated and self.has(f"rankings/recovery/seed-{seed}/subsets.tsv", sources):
                return seed
        return None

    @cached_property
    def recovery(self) -> pd.DataFrame:
        """`line`, `score` and `subset` of each training pair. Their text is far larger, and is never held."""
        path = self.folder / f"rankings/recovery/seed-{self.guided_seed}/subsets.tsv"
        return pd.read_csv(path, sep="\t", dtype={"line": "uint32", "score": "float32", "subset": "uint8"})

    @cached_property
    def test_pairs(self) -> dict[str, list[Pair]]:
        """Of each test set that has a translation."""
        paths = {name: self.folder / f"corpus/{name}.pairs" for name, runs in self.translated.items() if runs}
        return {name: list(read_pairs(path)) for name, path in paths.items() if path.exists()}

    def references(self, test_set: str) -> list[tuple[str, ...]]:
        return [pair.references for pair in self.test_pairs[test_set]]

    def translation(self, run: Run, test_set: str) -> list[str]:
        return read_translations(self.folder / run.translation(test_set), len(self.test_pairs[test_set]))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """As `summary.tsv`, whose rows are taken where they are current."""
        stored = self.table("summary.tsv").to_dict("records") if self.has("summary.tsv") else []
        by_key = {(row["system"], row["seed"], row["test_set"]): row for row in stored}
        rows = []
        for name, runs in self.translated.items():
            for run in runs:
                vanilla = Run("vanilla", run.seed)
                row = by_key.get((*run, name))
                if row and vanilla in runs and self.has("summary.tsv", [r.translation(name) for r in (run, vanilla)]):
                    rows.append(row)
                elif name in self.test_pairs:
                    baseline = self.translation(vanilla, name) if vanilla in runs and run != vanilla else None
                    scores = scores_of(self.scorer, self.translation(run, name), baseline, self.references(name))
                    rows.append({**run._asdict(), "test_set": name, **scores})
        columns = ["system", "seed", "test_set", "bleu", "chrf", "p_sign", "p_bootstrap", "signature"]
        return pd.DataFrame(rows, columns=columns).astype({"p_sign": float, "p_bootstrap": float})

    def fingerprint(self) -> dict[str, list[int]]:
        """The size and time of each file whose change calls for a new report."""
        names = [run.record for run in [*self.trained, *self.tuned]]
        names += [run.translation(name) for name, runs in self.translated.items() for run in runs]
        paths = [self.folder / name for name in names]
        paths += [*self.folder.glob("*.tsv"), *self.folder.glob("rankings/*/*/subsets.tsv")]
        # Some ways of copying keep only whole seconds.
        return {str(path.relative_to(self.folder)): [path.stat().st_size, int(path.stat().st_mtime)] for path in paths}

    def _is_tuned(self, run: Run) -> bool:
        combined = [Run(system, run.seed) for system in self.experiment.combined_systems]
        return set(combined) <= set(self.trained) and self.has(run.record, [other.record for other in combined])
