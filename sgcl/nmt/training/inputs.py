"""From the files and settings of a training's job to its identity, and to what the loop needs."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sgcl.config.systems.recipes import Recipe
from sgcl.config.text import Text
from sgcl.corpus.origins import Origins
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.curriculum.linear_decay import LinearDecay
from sgcl.curriculum.schedules.base import Curve
from sgcl.curriculum.splitting import ranks_of
from sgcl.errors import UserError
from sgcl.nmt.devices import Device
from sgcl.nmt.training.loop import Job
from sgcl.nmt.training.validators import validator_for
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.results.models import MANIFEST, WEIGHTS, validation_curve, without_line_numbers
from sgcl.results.ranking_tables import read_ranking
from sgcl.results.verdicts import read_verdicts
from sgcl.runtime.atomic import read_json
from sgcl.runtime.checksums import digest, file_blocks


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


class TrainingInputs:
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
            "corpus": corpus_digest(self._corpus.data),
            "validation_set": digest(without_line_numbers(self._corpus.valid)),
            "subsets": digest([order.tobytes()]) if self._is_ranked else None,
            "vanilla_translations": digest(without_line_numbers(translations)) if translations else None,
            "language": self._notation.language,
            # The revision acts through the corpus.
            "text": self._notation.text.all_values("revision"),
            "model": self._model.all_values(),
            "training": self._settings.all_values(),
            "curriculum": self._schedule.all_values(),
            **({"start": identity_of(self._start)} if self._start else {}),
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


def identity_of(start: Path) -> str:
    return read_json(start / MANIFEST)["identity"]


def corpus_digest(data: Path) -> str:
    return digest(file_blocks(sorted(path for path in data.iterdir() if path.suffix in (".txt", ".bin"))))
