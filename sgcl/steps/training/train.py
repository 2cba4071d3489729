"""Train one system, go on with it, or find it trained already. Then put its model in place."""

import logging
import shutil
from dataclasses import asdict, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from sgcl.auto.choice import Choice, Pace, Request, checked, choose, with_values
from sgcl.auto.recipe import Values
from sgcl.config.experiment import Experiment
from sgcl.config.systems.recipes import Recipe
from sgcl.config.text import Text
from sgcl.config.training import Model, Training
from sgcl.corpus.origins import Origins
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.curriculum.linear_decay import LinearDecay
from sgcl.curriculum.schedules import ScheduleSettings
from sgcl.curriculum.schedules.base import Check, Curve, Phase
from sgcl.curriculum.splitting import ranks_of
from sgcl.errors import UserError
from sgcl.nmt.devices import Device
from sgcl.nmt.training import checkpoints
from sgcl.nmt.training.loop import Job, train
from sgcl.nmt.training.validators import validator_for
from sgcl.results import layout
from sgcl.results.auto_choices import AUTO_CHOICE, chosen_text, corpus_sizes, stored_choice, write_auto_choice
from sgcl.results.layout import VANILLA, Run
from sgcl.results.models import (
    FINISHED,
    MANIFEST,
    OUTCOME,
    TRANSFORMERS,
    WEIGHTS,
    Manifest,
    Models,
    add_text_files,
    has_best_weights,
    validation_curve,
    without_line_numbers,
)
from sgcl.results.ranking_tables import read_ranking
from sgcl.results.sweeps import read_choice
from sgcl.results.verdicts import read_verdicts
from sgcl.runtime import locks
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.checksums import digest, file_blocks, json_digest, sha256_of
from sgcl.runtime.tables import read_table, write_table
from sgcl.steps import with_grouped_arguments

log = logging.getLogger(__name__)
_TABLES = {
    "phases": [field.name for field in fields(Phase)],
    "checks": [field.name for field in fields(Check)],
    "log": ["step", "phase", "learning_rate", "loss", "tokens"],
}
_REMADE = "its inputs were made again and came out different, although your settings and files are unchanged."
_HOW_TO_RETRAIN = "To train on the new ones, give the experiment another `name`."


class Corpus(NamedTuple):
    data: Path
    valid: Path
    origins: Path | None = None
    """Tells which pair has which of `corpus_weights`."""
    corpus_weights: list[float] = []  # noqa: RUF012

    def repeats(self, lines: np.ndarray) -> np.ndarray | None:
        weights = np.array(self.corpus_weights, np.float32)
        return weights[Origins(self.origins).corpora_of(lines)] if self.corpus_weights else None


class Notation(NamedTuple):
    """What the model keeps to translate raw text with. A feature of MERT has no `codes`."""

    language: str
    text: Text
    codes: list[Path] = []  # noqa: RUF012
    source_language: str | None = None
    max_subwords: int | None = None
    subword_model: str = "subword-nmt"

    def text_form(self) -> dict[str, Any] | None:
        form = {"source": self.source_language, "target": self.language, "text": self.text.all_values()}
        subwords = {"max_subwords": self.max_subwords, "subword_model": self.subword_model}
        return {**form, **subwords} if self.codes else None


class Settings(NamedTuple):
    model: Model = Model()
    training: Training = Training()
    schedule: ScheduleSettings = ScheduleSettings()
    own_budget: bool = False
    choice: Path | None = None
    """A sweep's choice, which takes the place of the others."""

    def recipe(self) -> Recipe:
        if self.choice:
            return read_choice(self.choice).recipe
        return Recipe(model=self.model, training=self.training, schedule=self.schedule, own_budget=self.own_budget)


class Auto(NamedTuple):
    """With `training.minutes`, a choice takes the place of the `Settings` that nobody has given."""

    given: Values = {}  # noqa: RUF012
    own_keys: list[str] = []  # noqa: RUF012
    experiment: Experiment | None = None
    chooses_merges: bool = False

    def recipe(self, chosen: Choice, run: Run, sweeps_choice: Path | None) -> Recipe:
        assert self.experiment
        recipes = checked(with_values(self.experiment, chosen.values, self.own_keys)).recipes
        point = read_choice(sweeps_choice).point if sweeps_choice else recipes.trials(run.tried_system).get(run.system)
        return recipes.of(run.tried_system, point)


class Guidance(NamedTuple):
    """What a curriculum learns from earlier jobs."""

    subsets: Path | None = None
    recovered: Path | None = None
    vanilla_outcome: Path | None = None
    verdicts: Path | None = None
    trusted: Path | None = None


class Hardware(NamedTuple):
    gpus: int
    threads: int
    checkpoint_minutes: float
    workers: int = 0
    """By default one for each GPU."""

    @property
    def workers_of_node(self) -> int:
        return self.workers or max(1, self.gpus)


@with_grouped_arguments
def main(
    corpus: Corpus,
    notation: Notation,
    settings: Settings,
    auto: Auto,
    guidance: Guidance,
    hardware: Hardware,
    system: str,
    seed: int,
    cache: Path,
    start: Path | None = None,
    kept_model: Path | None = None,
) -> None:
    """`kept_model` was trained from the same settings and files of the user's, whatever the inputs are now."""
    run, models = Run(system, seed), Models(Path(), cache)
    chosen = _choice(auto, models, notation, hardware, start) if auto.given else None
    recipe = auto.recipe(chosen, run, settings.choice) if chosen else settings.recipe()
    training = _Training(run, corpus, notation, recipe, guidance, start)
    identity = training.identity()
    # Two systems may amount to the same training.
    with locks.exclusively(Path(), json_digest(identity)):
        name = models.name_of(identity)
        trained_with: dict[str, Any] | None = identity
        kept = models.manifest(kept_model) if kept_model else None
        if kept and kept.identity != name and not (settings.choice and _has_other_recipe(kept, identity)):
            _require_vocabulary(kept, [*corpus.data.glob("dict.*.txt"), *notation.codes])
            log.warning(f"{_REMADE} The finished model is kept. {_HOW_TO_RETRAIN}")
            name, trained_with = kept.identity, kept.trained_with
        models.require_restorable(run, name)
        folder, earlier = models.checkpoints(name, run), models.with_whole_weights(name)
        if earlier or has_best_weights(folder):
            log.info("already trained in %s", earlier or folder)
        else:
            folder = models.start(name, identity, run)
            write_json(folder / FINISHED, train(training.job(folder, hardware), hardware.workers_of_node))
        with models.installing(run, name, notation.text_form(), trained_with) as place:
            if earlier:
                shutil.copytree(earlier, place)
            else:
                place.mkdir()
                _export_weights(folder, corpus.data, place / WEIGHTS)
            if not earlier or (models.damaged(earlier) and (folder / FINISHED).exists()):
                _write_tables(read_json(folder / FINISHED) | {"checkpoints": str(folder)}, place)
            if notation.codes:
                add_text_files(place, notation.codes, corpus.valid)
            if notation.codes and start and (start / TRANSFORMERS).is_dir():
                shutil.copytree(start / TRANSFORMERS, place / TRANSFORMERS, dirs_exist_ok=True)
            if chosen and trained_with is identity:
                write_auto_choice(place / AUTO_CHOICE, chosen)
            _log_outcome(place)


def _choice(auto: Auto, models: Models, notation: Notation, hardware: Hardware, start: Path | None) -> Choice:
    """It is made for the experiment's corpus, whichever this job trains on. Timing here spares a start of torch."""
    corpus = Corpus(Path(layout.BINARIZED), Path(layout.subwords("valid")))
    request = Request(auto.given, _corpus_digest(corpus.data), _identity_of(start) if start else None)

    def make() -> Choice:
        from sgcl.nmt.training.pace import measure_pace

        def time_steps(experiment: Experiment, seconds: float) -> Pace:
            training = _Training(Run(VANILLA, 1), corpus, notation, experiment.recipes.of(VANILLA), Guidance(), start)
            # All nodes must see the folder.
            with TemporaryDirectory(".partial", ".timing.", ".") as folder:
                return measure_pace(training.job(Path(folder), hardware), hardware.workers_of_node, sources, seconds)

        assert auto.experiment
        sources = [pair.source for pair in read_pairs(corpus.valid)]
        sizes = corpus_sizes(corpus.data, sources)
        values, pace = choose(auto.experiment, auto.given, sizes, time_steps)
        merges = {"bpe.merges": int(Path(layout.CHOSEN_MERGES).read_text())} if auto.chooses_merges else {}
        choice = Choice(request=request, values=merges | values, corpus=sizes, pace=pace)
        log.info("note: %s", chosen_text(choice))
        return choice

    return stored_choice(models, request, make)


def _identity_of(start: Path) -> str:
    return read_json(start / MANIFEST)["identity"]


def _corpus_digest(data: Path) -> str:
    return digest(file_blocks(sorted(path for path in data.iterdir() if path.suffix in (".txt", ".bin"))))


def _has_other_recipe(model: Manifest, identity: dict[str, Any]) -> bool:
    """A sweep may have come to choose another point."""
    known = model.trained_with
    return bool(known and any(known[key] != identity[key] for key in ("model", "training", "curriculum")))


def _require_vocabulary(model: Manifest, files: list[Path]) -> None:
    """Later jobs would give the model other subwords than it knows."""
    if not set(map(sha256_of, files)) <= set(model.sha256.values()):
        raise UserError(
            f"{_REMADE} The finished model has other subwords. It is kept, and `sgcl translate` still uses it. "
            f"{_HOW_TO_RETRAIN}"
        )


class _Training:
    """All that decides the weights, read from the job's inputs."""

    def __init__(
        self, run: Run, corpus: Corpus, notation: Notation, recipe: Recipe, guidance: Guidance, start: Path | None
    ) -> None:
        self._run, self._corpus, self._notation, self._guidance, self._start = run, corpus, notation, guidance, start
        self._model, self._settings, self._schedule = recipe.model, recipe.training, recipe.schedule
        self._curve: Curve = []
        self._decay: LinearDecay | None = None
        self._read_pairs(Path(layout.subsets(recipe.ranking, run.seed)) if recipe.ranking else guidance.subsets)
        if guidance.vanilla_outcome:
            self._follow_vanilla(guidance.vanilla_outcome, recipe.own_budget)

    def _read_pairs(self, subsets: Path | None) -> None:
        lines, trusted, verdicts = kept_lines(self._corpus.data), self._guidance.trusted, self._guidance.verdicts
        self._repeats = self._corpus.repeats(lines)
        self._spared = np.isin(lines, np.load(trusted)) if trusted else None
        self._audited = read_verdicts(verdicts, lines, self._spared) if verdicts else None
        if self._audited is not None and not self._audited["keep"].any():
            raise UserError(f"the audit keeps none of the training pairs. See {layout.AUDIT_PAGE}, and `audit.cut`.")
        # Verdicts alone decide a training, whatever the order of the scores.
        self._is_ranked = bool(subsets and not verdicts)
        self._subsets, self._ranks = np.ones(len(lines), np.int16), None
        if subsets and not verdicts:
            ease, self._subsets = read_ranking(subsets, lines)
            self._ranks = ranks_of(ease, self._run.seed) if self._schedule.opens_shares else None

    def _follow_vanilla(self, outcome: Path, has_own_budget: bool) -> None:
        settings = self._settings
        self._curve = curve = validation_curve(outcome) if self._schedule.traits.follows_vanillas_bleu else []
        if has_own_budget:
            # The vanilla's pace is meant as a share of the budget.
            self._curve = [(round(step * settings.steps / curve[-1][0]), bleu) for step, bleu in curve]
            return
        vanilla = read_json(outcome)
        if (cut := vanilla.get("out_of_patience_at")) and settings.decay == "linear":
            self._decay = LinearDecay(int(settings.warmup), settings.steps, cut)
        self._schedule = self._schedule.scaled(vanilla["steps"] / settings.steps)
        self._settings = settings.model_copy(update={"steps": vanilla["steps"], "patience": None})

    def identity(self) -> dict[str, Any]:
        order = self._subsets if self._ranks is None else self._ranks
        translations = self._guidance.recovered if self._schedule.traits.needs_guide_translations else None
        by_pair = {"repeats": self._repeats, "trusted": self._spared if self._audited is None else None}
        if self._audited is not None:
            by_pair |= {f"audit_{column}": self._audited[column] for column in self._schedule.traits.verdicts_used}
        return {
            "seed": self._run.seed,
            "corpus": _corpus_digest(self._corpus.data),
            "validation_set": digest(without_line_numbers(self._corpus.valid)),
            "subsets": digest([order.tobytes()]) if self._is_ranked else None,
            "vanilla_translations": digest(without_line_numbers(translations)) if translations else None,
            "language": self._notation.language,
            # The revision acts through the corpus.
            "text": self._notation.text.all_values("revision"),
            "model": self._model.all_values(),
            "training": self._settings.all_values(),
            "curriculum": self._schedule.all_values(),
            **({"start": _identity_of(self._start)} if self._start else {}),
            **({"vanilla_validations": digest([repr(self._curve).encode()])} if self._curve else {}),
            **({"vanillas_decay": asdict(self._decay)} if self._decay else {}),
            **{key: digest([values.tobytes()]) for key, values in by_pair.items() if values is not None},
        }

    def job(self, folder: Path, hardware: Hardware) -> Job:
        corpus, notation, model, seed = self._corpus, self._notation, self._model, self._run.seed
        schedule = self._schedule.build(self._subsets, seed, self._ranks, self._curve, self._audited, self._spared)
        validator = validator_for(corpus.valid, self._guidance.recovered, notation.language, notation.text)
        device = Device(hardware.gpus, threads=max(1, hardware.threads // hardware.workers_of_node))
        if self._start:
            from sgcl.nmt.pretrained.start import started

            model = started(model, self._start / WEIGHTS / "best-1.pt", reverse=self._run.system == "reverse")
        more = hardware.checkpoint_minutes, self._decay, self._repeats
        return Job(corpus.data, folder, model, self._settings, seed, schedule, validator, device, *more)


def _export_weights(folder: Path, data: Path, weights: Path) -> None:
    finished = read_json(folder / FINISHED)
    checkpoints.export(folder, finished["best_steps"], data, weights)
    if (by_chrf := finished.get("best_steps_by_chrf")) and by_chrf != finished["best_steps"]:
        checkpoints.export(folder, by_chrf, data, weights / "chrf")


def _write_tables(finished: dict[str, Any], model: Path) -> None:
    for name, columns in (_TABLES | {"validations": list(finished["validations"][-1])}).items():
        write_table(model / f"{name}.tsv", columns, finished.pop(name))
    write_json(model / OUTCOME, finished)


def _log_outcome(model: Path) -> None:
    outcome, validations = read_json(model / OUTCOME), read_table(model / "validations.tsv")
    _, _, metric, *_ = validations[0]
    best, score = max(float(row[metric]) for row in validations), "BLEU" if metric == "bleu" else metric
    log.info(f"{outcome['steps']} steps, ended by: {outcome['ended_by']}. Best validation {score} {best:.2f}")
    if repair := outcome.get("repair"):
        log.info(
            "the repair: " + ", ".join(f"{count:,} pairs {key.replace('_', ' ')}" for key, count in repair.items())
        )
    if outcome["still_improving"]:
        log.warning(f"validation {score} was still rising at the end; more `training.steps` would give a better model")
