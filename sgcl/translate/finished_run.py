"""A results folder, read by what it says of itself. The experiment's file may have been edited since."""

import logging
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.evaluation import METRIC_NAMES, Evaluation, Metric
from sgcl.config.experiment import GUIDE_PREFIX
from sgcl.config.mert import FEATURE_MODELS
from sgcl.config.start import PRETRAINED
from sgcl.config.systems.recipes import Recipe
from sgcl.corpus.subwords.binarized import count_symbols
from sgcl.corpus.text_form import Side
from sgcl.curriculum.schedules.filtering import Filter
from sgcl.errors import UserError, suggestion
from sgcl.metrics.summary import ScoredSet
from sgcl.migrations.folders import records_of
from sgcl.plan.graph import jobs_of
from sgcl.plan.plan import Plan, latest_plan
from sgcl.results import layout
from sgcl.results.freshness import Freshness
from sgcl.results.layout import Run
from sgcl.results.leaks import leaked_lines
from sgcl.results.models import Models, validation_curve
from sgcl.results.provenance import stored_provenance
from sgcl.results.records import Record
from sgcl.results.tunings import read_outcome
from sgcl.runtime import trust
from sgcl.runtime.tables import read_table
from sgcl.translate.finished_model import FinishedModel, open_model
from sgcl.translate.searches import Model, tuned_search
from sgcl.translate.text_files import TextFiles, dictionaries_in

log = logging.getLogger(__name__)


class FinishedRun:
    def __init__(self, folder: Path, cache: Path, plan: Plan | None = None) -> None:
        """With a `plan`, the results are judged by that in place of the latest run's."""
        if not stored_provenance(folder):
            raise UserError(f"there are no results in {folder}. Run the experiment first, or give --results.")
        self.folder, self.plan, self.models = folder, plan or latest_plan(folder, cache), Models(folder, cache)
        self.experiment = self.plan.experiment
        """The settings of the latest run."""

    @cached_property
    def freshness(self) -> Freshness:
        """Judges by the latest run's settings. A job that this run lacked is judged by those of its own record."""
        records, jobs = records_of(self.plan), jobs_of(self.plan)
        others = sorted(set(records.names()) - {job.name for job in jobs})
        return Freshness([*(record.job for name in others for record in records.of(name)[:1]), *jobs], records)

    def model(self, run: Run) -> FinishedModel:
        folder = self.folder / (layout.START if self.experiment.is_untouched(run.system) else run.folder)
        if not folder.is_dir():
            raise UserError(f"{run}, is not finished in {self.folder}. Run the target {run.folder}.")
        model = open_model(folder, self.models, records_of(self.plan).folder / folder.relative_to(self.folder))
        return model._replace(text=model.text._replace(needs_tag=all(one.tag for one in self.experiment.data.train)))

    def scored_set(self, name: str) -> ScoredSet | None:
        """None unless the folder shows that the set has sentences that were not trained on."""
        if (leaked := leaked_lines(self.folder, name, self.freshness.is_fresh)) is None:
            return None
        return found if (found := ScoredSet(self.folder / layout.corpus(name), leaked)).pairs else None

    def text_files(self) -> TextFiles:
        """The latest run's text settings and subword models. They exist before any training."""
        experiment, fresh = self.experiment, self.freshness.is_fresh
        has_dictionary = fresh(f"{layout.BINARIZED}/dict.source.txt") and fresh(f"{layout.BINARIZED}/dict.target.txt")
        if not all(
            map(fresh, [*layout.both_codes(experiment.bpe.model), *[layout.subwords("train")] * (not has_dictionary)])
        ):
            raise UserError(f"{self.folder} has no subword model for its latest settings. Run the target `bpe`.")

        def counted(side: Side) -> Mapping[str, int]:
            if experiment.model.start_from:
                return dictionaries_in(self.folder / layout.START_WEIGHTS)(side)
            codes = [self.folder / name for name in layout.both_codes(experiment.bpe.model)]
            sides = count_symbols(self.folder / layout.subwords("train"), experiment.text, experiment.bpe, 1, codes)
            return sides[side == "target"]

        return TextFiles(
            self.plan.text_form,
            self.folder,
            dictionaries_in(self.folder / layout.BINARIZED) if has_dictionary else counted,
        )

    def choose(self, system: str | None, seed: int | None) -> Run:
        """Without a system or seed, it takes the single model with the best validation score, a fresh one if any is."""
        if self.experiment.is_untouched((system or "").lower()) and (self.folder / layout.START).is_dir():
            return Run(PRETRAINED, self.experiment.seeds[0])
        finished = self._finished()
        if not finished:
            raise UserError(f"no system is finished in {self.folder}. `sgcl status` shows how far the run is.")
        names = dict.fromkeys(one.system for one in finished)
        if system and not (named := [name for name in names if name.lower() == system.lower()]):
            raise UserError(f"{self.folder} has no finished system '{system}'.{suggestion(system, names)}")
        of_system = [one for one in finished if (one.system in named if system else one.system != "mert")]
        if not (fitting := [one for one in of_system if seed in (None, one.seed)]):
            seeds = ", ".join(map(str, sorted({one.seed for one in of_system})))
            raise UserError(f"{system or 'a system'} is finished for seed {seeds or 'none'}, but not for seed {seed}")
        latest = [one for one in fitting if one.system in self.experiment.systems_of(one.seed)] or fitting
        fresh = [one for one in latest if self.freshness.is_fresh(one.outcome)]
        best, *others = fitting = fresh or latest
        if others:
            scores, origin = self._validation_scores(fitting, self.experiment.evaluation.metric)
            best = max(fitting, key=scores.__getitem__)
            log.info(f"{best}, is the best of {len(fitting)} on validation: {scores[best]:.2f} {origin}")
        return best

    def warn_if_stale(self, run: Run) -> None:
        if not self.freshness.is_fresh(run.outcome) and (job := self.freshness.maker(run.outcome)):
            log.warning(f"{run}, is stale ({self.freshness.reason(job)}). It translates as it was trained.")

    def ranking(self, system: str | None, seed: int) -> Path:
        """The `subsets.tsv` that a system trains by. A ranking that no system uses goes by its own name."""
        swept = {name: self.recipe(name) for name in self.plan.swept_systems}
        name = (system or self.experiment.recipes.recovery_ranking(swept)).lower()
        if system and (used := self.experiment.ranking_of(name)):
            name = self.recipe(name).ranking or used.name
        tables = {layout.ranking_of(path)[0]: path for path in sorted(self.folder.glob(layout.subsets("*", seed)))}
        if not (known := next((known for known in tables if known.lower() == name.lower()), None)):
            others = f" For --system, it has: {', '.join(tables)}." if tables else " The target `split` makes them."
            raise UserError(f"{self.folder} has no ranking for '{system or name}' and seed {seed}.{others}")
        self.require_fresh(layout.subsets(known, seed), layout.corpus("train"))
        return tables[known]

    def require_fresh(self, *paths: str) -> None:
        for path in paths:
            if not (self.folder / path).exists():
                raise UserError(f"{self.folder / path} is missing. Run the target {path} first.")
            if not self.freshness.is_fresh(path):
                reason = self.freshness.reason(job) if (job := self.freshness.maker(path)) else "it has no record"
                raise UserError(
                    f"{self.folder / path} is stale ({reason}), so it may hold other pairs than the experiment gives. "
                    f"Run the target {path} first or, if the run had --set options, give those here too."
                )

    def share_dropped(self, system: str | None) -> float:
        """The `drop` of this system if it is a filter, and otherwise that of the experiment."""
        options = self.recipe(system.lower()).schedule.options if system else None
        return (options if isinstance(options, Filter) else self.experiment.curriculum.filter).drop

    def recipe(self, system: str) -> Recipe:
        return self.plan.recipes(self.freshness.is_fresh).get(system) or self.experiment.recipes.of(system)

    def to_translate(self, run: Run, evaluation: Evaluation) -> Model:
        if (run := self.without_fallback(run)).system != "mert":
            return self.model(run).to_translate(evaluation)
        parts, model = self.tuned_parts(run)
        trust.require_named_programs(self.folder, {"mert": parts.settings.model_dump()})
        return Model(model.text, partial(tuned_search, parts, read_outcome(self.folder / run.outcome)))

    def with_tuning(self, run: Run) -> Run:
        """`mert` in place of this model, if it reranks this one alone and is better beyond noise."""
        tuned = run._replace(system="mert")
        if "mert" not in self.experiment.systems or not self._record_while_unchanged(tuned.outcome, "features"):
            return run
        parts, trial = self._tuned_parts(tuned), read_outcome(self.folder / tuned.outcome).trial
        # The user's own programs run only when they are asked for.
        if not (trial and trial.is_better and parts.forward_systems == [run.system]) or parts.settings.own_features:
            return run
        log.info(f"`mert` translates, since it beats {run}, beyond noise. `--system {run.system}` is faster.")
        return tuned

    def without_fallback(self, run: Run) -> Run:
        """The single system whose translations `mert` repeats, if it does."""
        if run.system == "mert" and (tuned := read_outcome(self.folder / run.outcome)).falls_back:
            run = run._replace(system=tuned.best_single_system)
            log.info(f"no weights beat '{run.system}' on validation, so `mert` repeats that system's translations")
        return run

    def tuned_parts(self, run: Run) -> tuple[DecoderParts, FinishedModel]:
        """The parts of MERT's decoder with absolute paths, and a model whose text files serve them all."""
        parts = self._tuned_parts(run)
        model = self.model(run._replace(system=next(iter(parts.checkpoints))))
        parts.checkpoints = {name: self.folder.absolute() / path for name, path in parts.checkpoints.items()}
        parts.lexicon, parts.memory = (one and self.folder.absolute() / one for one in (parts.lexicon, parts.memory))
        return read_outcome(self.folder / run.outcome).models_of(parts), model

    def _tuned_parts(self, run: Run) -> DecoderParts:
        """The parts that the weights were tuned for. They are refused if a model or the lexicon has changed."""
        if not (record := self._record_while_unchanged(run.outcome, "features")):
            raise UserError(f"{run}, was tuned for other models than are in {self.folder} now. Run the target `mert`.")
        # The latest run knows where the user's own features lie now.
        job = self.freshness.maker(run.outcome)
        return DecoderParts(**(job if job and record.has_settings_of(job) else record.job).options["parts"])

    def _record_while_unchanged(self, path: str, *inputs: str) -> Record | None:
        """That of the job which wrote this file, if those of these inputs that it has are still as it read them."""
        records, job = self.freshness.records, self.freshness.maker(path)
        for record in records.of(job.name) if job else ():
            named = {name: record.job.inputs[name] for name in inputs if name in record.job.inputs}
            present = records.inputs_of(record.job.model_copy(update={"inputs": named}))
            if record.files(path) == records.files(path) and present.items() <= record.inputs.items():
                return record
        return None

    def _finished(self) -> list[Run]:
        trained = layout.runs_in(self.folder / layout.MODELS)
        single = [
            run for run in trained if run.system not in FEATURE_MODELS and not run.system.startswith(GUIDE_PREFIX)
        ]
        tuned = [run for run in layout.runs_in(self.folder) if run.system == "mert"]
        return [run for run in [*single, *tuned] if (self.folder / run.outcome).exists()]

    def _validation_scores(self, runs: list[Run], metric: Metric) -> tuple[dict[Run, float], str]:
        """The scores and what they are. Sources are never mixed, since greedy decoding scores below an ensemble."""
        # The table holds for these models even after the corpus has changed.
        paths = ["validation.tsv", *(run.translation("valid") for run in runs)]
        if all(self._record_while_unchanged(path, "translations", "weights", "features") for path in paths):
            rows = read_table(self.folder / "validation.tsv")
            scores = {Run(row["system"], int(row["seed"])): float(row[metric]) for row in rows}
            if scores.keys() >= set(runs):
                return scores, f"{METRIC_NAMES[metric]} in validation.tsv"
        if any(run.system == "mert" or not validation_curve(self.folder / run.outcome, metric) for run in runs):
            metric = "bleu"

        def own_score(run: Run) -> float:
            if run.system == "mert":
                return read_outcome(self.folder / run.outcome).bleu_after
            return max((score for _, score in validation_curve(self.folder / run.outcome, metric)), default=0)

        return {run: own_score(run) for run in runs}, f"{METRIC_NAMES[metric]} in its own validations"
