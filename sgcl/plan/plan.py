"""An experiment with the checksums of its files: all that its jobs follow from."""

import re
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, field_validator

from sgcl.auto.choice import MINUTES, with_values
from sgcl.auto.recipe import Values
from sgcl.config.corpus import USE_KEYS, Corpus
from sgcl.config.data import HELD_OUT, SYNTHETIC
from sgcl.config.experiment import Experiment
from sgcl.config.files.kept_values import ADOPTED, USER, Setters
from sgcl.config.start import belongs_to, is_on_hub
from sgcl.config.systems.recipes import Recipe
from sgcl.config.systems.sweeps import dotted
from sgcl.corpus.text_form import TextForm
from sgcl.plan.ordering import Ordering
from sgcl.results import layout
from sgcl.results.auto_choices import AUTO_CHOICE, read_auto_choice
from sgcl.results.layout import VANILLA, Run
from sgcl.results.provenance import store_provenance, stored_provenance
from sgcl.results.sweeps import read_choice
from sgcl.runtime import trust
from sgcl.runtime.checksums import json_digest


class Plan(BaseModel):
    experiment: Experiment
    checksums: dict[str, str]
    """Of each local file, by its path."""
    origins: list[str] = []
    """The experiment's file, by its absolute path and as seen from the results folder; or else a preset's name."""
    setters: Setters | None = None
    """Who set each value. A folder of format 1 or 2 does not tell."""
    protected: dict[str, str] = {}
    """A digest of each given set as it was when the first training began. A later change to a set retrains nothing."""

    @field_validator("experiment", mode="wrap")
    @classmethod
    def _any_name(cls, given: Any, validate: Callable[[Any], Experiment]) -> Experiment:
        """A results folder may have been given a name that an experiment's file could not give it."""
        if not isinstance(given, dict):
            return validate(given)
        return validate(given | {"name": "stored"}).model_copy(update={"name": given["name"]})

    @property
    def folder(self) -> Path:
        return Path(self.experiment.results) / self.experiment.name

    @property
    def ordering(self) -> Ordering:
        return Ordering(self.experiment)

    @property
    def sets(self) -> list[str]:
        """The validation set and the test sets."""
        return ["valid", *self.experiment.data.test_sets]

    @property
    def corpora(self) -> dict[str, list[Corpus]]:
        """The sets that are read from files."""
        data = self.experiment.data
        given = {"train": data.train, "valid": [data.valid] if data.valid else []}
        given |= {name: [corpus] for name, corpus in data.test.items()}
        return {name: corpora for name, corpora in given.items() if corpora}

    @property
    def held_out(self) -> dict[str, int]:
        """The sizes of the sets that are drawn from the training corpus, in the order of drawing."""
        data = self.experiment.data
        sizes = {
            "valid": 0 if data.valid or data.synthetic else data.hold_out.valid,
            HELD_OUT: data.held_out_test_pairs,
        }
        return {name: size for name, size in sizes.items() if size}

    @property
    def sets_to_protect(self) -> list[str]:
        """The given sets whose sentences leave the corpus. A later set must not, or a model's leak would be hidden."""
        now, others = self.digests_of_sets, [*self.held_out, *self.experiment.cleaning.keep_overlap]
        return [name for name in self.sets if name not in others and now.get(name) == self.protected.get(name)]

    @property
    def sets_that_must_not_leak(self) -> list[str]:
        """The run stops if one was trained on. Of any other set, such sentences are only left out of the scores."""
        cleaning = self.experiment.cleaning
        accepted = [] if cleaning.leaks else ["valid", HELD_OUT, SYNTHETIC, *self.protected, *cleaning.drop_overlap]
        return [name for name in self.sets if name not in [*accepted, *cleaning.keep_overlap]]

    @property
    def digests_of_sets(self) -> dict[str, str]:
        return {name: json_digest(self.content(name)) for name in self.corpora if name != "train"}

    @property
    def protected_files(self) -> list[str]:
        """The pairs whose sentences stay out of training, beside those of the held-out sets."""
        cleaning = self.experiment.cleaning
        return [layout.PROTECTED] if cleaning.leaks else list(map(layout.corpus, sorted(cleaning.drop_overlap)))

    @property
    def left_out_of_monolingual(self) -> list[str]:
        """Beside the validation set."""
        return sorted({*map(layout.corpus, self.held_out), *self.protected_files})

    def store(self) -> None:
        """From here on, the folder's latest run is this one."""
        trust.note_as_named(self.folder, self.experiment.model_dump())
        store_provenance(self.folder, self.experiment, self.checksums, self.origins, self.setters, self.protected)

    def draw(self, name: str) -> dict[str, int]:
        return {"size": self.held_out[name], "seed": self.experiment.data.hold_out.seed}

    def taken_before(self, name: str) -> list[str]:
        """The files of the pairs that this set must not be drawn from."""
        earlier = map(layout.corpus, takewhile(name.__ne__, self.held_out))
        return [*earlier, *[layout.PROTECTED] * self.experiment.cleaning.leaks]

    @property
    def rules_off(self) -> list[str]:
        """The rows of `cleaning.tsv` that can drop nothing."""
        return ["held_out", "shares_held_out"] * (not self.held_out) + self.experiment.cleaning.rules_off

    @property
    def trusted_lines(self) -> list[str]:
        """The file that lists them, if any corpus is trusted."""
        return [layout.TRUSTED] if any(corpus.trusted for corpus in self.experiment.data.train) else []

    @property
    def text_form(self) -> TextForm:
        experiment = self.experiment
        return TextForm(
            source=experiment.data.source,
            target=experiment.data.target,
            text=experiment.text,
            max_subwords=experiment.cleaning.max_subwords,
            subword_model=experiment.bpe.model,
        )

    def origins_of(self, name: str) -> str | None:
        """The table that names the file of each pair of a set."""
        name = "train" if name in self.held_out else name
        return layout.origins(name) if name in self.corpora else None

    def tags(self, name: str) -> list[str | None]:
        """Those of a set's corpora, if any has one."""
        tags = [corpus.tag for corpus in self.corpora.get("train" if name in self.held_out else name, [])]
        return tags if any(tags) else []

    @property
    def result_tables(self) -> list[str]:
        names = ["summary", "validation", "comparison", "cost", "agreement", *["noise"] * bool(self.misaligned_lines)]
        return [f"{name}.tsv" for name in names] + [layout.SWEEP] * bool(self.experiment.sweep)

    @property
    def reported_tables(self) -> list[str]:
        return [*self.result_tables, "cleaning.tsv", "overlap.tsv"]

    @property
    def misaligned_lines(self) -> str | None:
        """The file that lists them, where they are known."""
        if self.experiment.data.synthetic:
            return "corpus/synthetic-misaligned-lines.txt"
        return "corpus/misaligned-lines.txt" if self.experiment.noise else None

    @property
    def decoder_models(self) -> list[str]:
        """Those that MERT decodes with."""
        experiment = self.experiment
        return [*experiment.mert.forward_systems(experiment.combined_systems), *experiment.feature_models]

    @property
    def swept_systems(self) -> list[str]:
        return list(filter(self.experiment.recipes.swept_keys, self.experiment.trained_systems))

    @property
    def given(self) -> Values:
        """With `training.minutes`, the settings that are not left to sgcl. Without it, none."""
        if not self.experiment.training.minutes:
            return {}
        values = dict(dotted(self.experiment.model_dump(mode="json", include={"model", "training"})))
        keys = [MINUTES, *filter(self.is_given, values)]
        # The start counts by its content.
        return {key: values[key] for key in sorted(keys) if not key.startswith("model.start_from")}

    @property
    def chooses_merges(self) -> bool:
        return bool(self.given) and not (self.is_given("bpe.merges") or self.experiment.model.start_from)

    def is_given(self, key: str) -> bool:
        return bool(self.setters and self.setters.set_by.get(key) in (USER, ADOPTED))

    @property
    def keys_of_guides(self) -> list[str]:
        """Those of `model` and `training` that the user has given to a guide, such as `guides.small.model.layers`."""
        keys = self.setters.set_by if self.setters else ()
        return sorted(key for key in keys if re.match(r"guides\.[^.]+\.(model|training)\.", key) and self.is_given(key))

    def auto_model(self, is_fresh: Callable[[str], bool]) -> Path | None:
        """The folder of a finished vanilla, which tells what was chosen for `training.minutes`."""
        runs = [Run(VANILLA, seed) for seed in self.experiment.seeds if self.given]
        return next((self.folder / run.folder for run in runs if is_fresh(run.file(AUTO_CHOICE))), None)

    def as_chosen(self, is_fresh: Callable[[str], bool]) -> Experiment:
        """The experiment with the chosen values in place of `training.minutes`, once there are any."""
        if not (model := self.auto_model(is_fresh)):
            return self.experiment
        return with_values(self.experiment, read_auto_choice(model / AUTO_CHOICE).values, self.keys_of_guides)

    def recipes(self, is_fresh: Callable[[str], bool]) -> dict[str, Recipe]:
        """Each system's recipe. A swept system has none until its point is chosen."""
        experiment, swept = self.as_chosen(is_fresh), self.swept_systems
        choices = {system: path for system in swept if is_fresh(path := layout.choice(system))}
        points = {system: read_choice(self.folder / path).point for system, path in choices.items()}
        known = [system for system in experiment.trained_systems if system in points or system not in swept]
        return {system: experiment.recipes.of(system, points.get(system)) for system in known}

    @property
    def unswept_recipes(self) -> dict[str, Recipe]:
        """Those that are known before any training."""
        experiment, swept = self.experiment, self.swept_systems
        return {system: experiment.recipes.of(system) for system in experiment.trained_systems if system not in swept}

    def content(self, name: str) -> list[Any]:
        """What decides a set's pairs."""

        def by_content(location: str) -> str:
            # The ending of a file's name tells its format.
            return self.checksums[location] + Path(location).suffix if location in self.checksums else location

        data = self.experiment.data
        corpora = [corpus.relocated(by_content).all_values(*USE_KEYS) for corpus in self.corpora[name]]
        return [data.source, data.target, corpora]

    @property
    def monolingual_content(self) -> list[str]:
        mert = self.experiment.mert
        return [f"{self.checksums[file][:16]} in {mert.encoding}" for file in mert.monolingual]

    @property
    def settings_by_content(self) -> Any:
        """All settings that can change a result, with a checksum in place of each path."""
        return self.by_content(self.experiment.all_values("name", "results", "mirror", "machine"))

    def by_content(self, settings: Any) -> Any:
        if isinstance(settings, dict):
            return {key: self.by_content(value) for key, value in settings.items()}
        if isinstance(settings, list):
            return list(map(self.by_content, settings))
        # A CTranslate2 model is named by its folder.
        return self.checksums.get(settings) or self.checksums.get(f"{settings}/model.bin", settings)

    def own_files(self, *paths: str | Path | None) -> dict[str, str]:
        return {str(path): self.checksums[str(path)] for path in paths if str(path) in self.checksums}

    def files_of_model(self, place: str, *more: str | None) -> dict[str, str]:
        """As `own_files`, for a pretrained model. One on the hub has none."""
        return self.own_files(*(file for file in self.checksums if belongs_to(file, Path(place))), *more)

    def content_of_model(self, place: str, *more: str | None) -> str:
        """A commit on the hub stands for its files."""
        return place if is_on_hub(place) else json_digest(sorted(self.files_of_model(place, *more).values()))

    def own_metric(self, metric: str) -> dict[str, Any]:
        """The options of a step that runs it."""
        program = self.experiment.evaluation.own_metrics[metric]
        return {"metric": metric, "program": program, "own_files": self.own_files(program)}

    def own_metric_content(self, metric: str) -> dict[str, str]:
        return {f"evaluation.own_metrics.{metric}": self.checksums[self.experiment.evaluation.own_metrics[metric]][:16]}


def latest_plan(folder: Path, cache: Path | None = None) -> Plan:
    """That of the folder's latest run, for the place where the folder lies now."""
    provenance, folder = stored_provenance(folder), folder.resolve()
    settings = provenance["settings"] | {"results": str(folder.parent), "name": folder.name}
    settings["machine"] |= {"cache": str(cache)} if cache else {}
    plan = Plan(
        experiment=settings,
        checksums=provenance["input_sha256"],
        origins=provenance["experiment_file"],
        setters=provenance["setters"],
    )
    return plan.model_copy(update={"protected": provenance.get("protected_sets", plan.digests_of_sets)})
