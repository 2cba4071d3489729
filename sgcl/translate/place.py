"""Where finished work lies, for `sgcl translate`, `export` and `prune`.

A model is found by its experiment's `name` and `results` alone. So its corpus need not be at hand any more.
"""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from sgcl import bundle
from sgcl.config.evaluation import Evaluation
from sgcl.config.experiment import Experiment
from sgcl.config.files.layers import Layer, combine, find_experiment, read_layers
from sgcl.config.files.problems import describe
from sgcl.config.machine import Machine
from sgcl.config.section import Section
from sgcl.errors import UserError, suggestion
from sgcl.languages import primary_code
from sgcl.plan.plan import Plan, latest_plan
from sgcl.plan.planning import make_plan, plan_of_folder
from sgcl.results.layout import PROVENANCE, Run
from sgcl.results.models import MANIFEST, Models
from sgcl.results.provenance import stored_provenance
from sgcl.runtime import trust
from sgcl.translate.exported_model import CARD, exported_model, read_card
from sgcl.translate.finished_model import open_model
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.searches import Model

log = logging.getLogger(__name__)
_SETTABLE = ("name", "results", "machine", "evaluation")
SomeSection = TypeVar("SomeSection", bound=Section)


class Place(NamedTuple):
    folder: Path
    machine: Machine
    file: Path | None
    """The experiment's, unless a folder was named."""
    overrides: list[tuple[str, Any]]

    @property
    def is_exported(self) -> bool:
        return (self.folder / CARD).exists()

    @property
    def is_model(self) -> bool:
        """Whether the folder holds a single model: an exported one, or one from `models/` or `replaced/`."""
        return self.is_exported or (self.folder / MANIFEST).exists()

    def evaluation(self, stored: Evaluation) -> Evaluation:
        asked = combine([], self.overrides).get("evaluation", {})
        return _checked(Evaluation, "evaluation", dict(stored) | asked if isinstance(asked, dict) else asked)

    def plan(self) -> Plan:
        """The experiment as it is now."""
        return make_plan([self.file], self.overrides) if self.file else plan_of_folder(self.folder, self.overrides)

    def chosen(self, system: str | None, seed: int | None) -> tuple[FinishedRun, Run]:
        """A model of the results. It warns if the experiment, as it is now, would give another."""
        judge = run = FinishedRun(self.folder, self.machine.cache_folder)
        unused = [key for key, _ in self.overrides if key.partition(".")[0] not in _SETTABLE]
        with suppress(UserError):
            if (plan := self.plan()).settings_by_content != run.plan.settings_by_content:
                judge = FinishedRun(self.folder, self.machine.cache_folder, plan)
            else:
                # They only repeat the run's options.
                unused = []
        for key in unused:
            log.warning(f"--set {key} has no effect here: the results keep the settings that they were made with")
        which = run.choose(system, seed)
        judge.warn_if_stale(which)
        return run, which

    def model(self, system: str | None, seed: int | None) -> Model:
        if not self.is_model:
            run, which = self.chosen(system, seed)
            # The settings of `evaluation` concern single models.
            if not (system or any(key.startswith("evaluation") for key, _ in self.overrides)):
                which = run.with_tuning(which)
            return run.to_translate(which, self.evaluation(run.experiment.evaluation))
        if not self.is_exported:
            if system or seed is not None:
                raise UserError(f"{self.folder} holds one model, so it takes no --system or --seed")
            model = open_model(self.folder, Models(self.folder, self.machine.cache_folder))
            as_tuned = Evaluation(tune_length=True, metric=model.decoding.tuned_for or "bleu")
            return model.to_translate(self.evaluation(as_tuned))
        card = read_card(self.folder)
        if (system or card.system).lower() != card.system.lower() or seed not in (None, card.seed):
            raise UserError(f"{self.folder} holds one model: {card.system}, seed {card.seed}")
        return exported_model(self.folder, card, self.evaluation(Evaluation(beam=card.beam)))


def place_of(name: str, overrides: list[tuple[str, Any]]) -> Place:
    given, file = Path(name).absolute(), None
    asked = combine([], overrides)
    if unknown := sorted(asked.keys() - Experiment.model_fields):
        raise UserError(f"--set {unknown[0]}: unknown key.{suggestion(unknown[0], Experiment.model_fields)}")
    if "results" not in dict(overrides) and any((given / mark).is_file() for mark in (CARD, PROVENANCE, MANIFEST)):
        stored = Machine(**stored_provenance(given).get("settings", {}).get("machine", {}))
        # Keep only what locates the run's model environment. The other settings may describe another machine.
        places = {
            key: value for key, value in stored.non_default_values().items() if key in ("cache", "interpreter", "gpus")
        }
        undone = trust.distrusted(given, {"machine": places}, asked)
        folder, settings = given, combine([Layer(given, {"machine": places})], [*undone, *overrides])
    else:
        try:
            file = find_experiment(name, Path())
        except UserError:
            if not given.is_dir():
                raise
            reason = "takes no --results" if "results" in dict(overrides) else f"has neither {CARD} nor {PROVENANCE}"
            raise UserError(f"the folder {name} {reason}") from None
        settings = combine(read_layers(file), overrides)
        folder = Path(str(settings["results"]), str(settings["name"]))
    place = Place(folder, _checked(Machine, "machine", settings.get("machine")), file, overrides)
    if file and stored_provenance(folder):
        _refuse_another_experiment(place, file, settings.get("data"))
    trust.note_as_named(folder, settings)
    return place


def _refuse_another_experiment(place: Place, file: Path, data: Any) -> None:
    """Two files of one name share a results folder."""
    latest = latest_plan(place.folder)
    had = latest.experiment.data.source, latest.experiment.data.target
    wanted = [str(data.get(side) or "") for side in ("source", "target")] if isinstance(data, dict) else ["", ""]
    if any(one and primary_code(one) != primary_code(other) for one, other in zip(wanted, had, strict=True)):
        raise UserError(
            f"{place.folder} holds results from '{had[0]}' to '{had[1]}', but {file} has other languages. "
            "Run it first, with another `name` or --results. To use those results, give their folder."
        )
    files = [bundle.presets().get(origin) or place.folder / origin for origin in latest.origins]
    if (others := [one for one in files if one.is_file()]) and not any(map(file.samefile, others)):
        # It refuses as a run does.
        place.plan()


def _checked(section: type[SomeSection], name: str, given: Any) -> SomeSection:
    try:
        return section.model_validate(given)
    except ValidationError as error:
        key, reason = describe(error.errors()[0])
        raise UserError(f"{'.'.join(filter(None, [name, key]))}: {reason}") from error
