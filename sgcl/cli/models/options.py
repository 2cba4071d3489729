"""The options that name finished work, shared by `sgcl translate`, `export` and `prune`.

Of an experiment's file only `name`, `results` and `machine` are read. So its corpus need not be at hand any more.
"""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from sgcl.cli.experiments.options import overrides_from
from sgcl.config.evaluation import Evaluation
from sgcl.config.experiment import Experiment
from sgcl.config.files.layers import Layer, combine, find_experiment, read_layers
from sgcl.config.files.problems import describe
from sgcl.config.machine import Machine
from sgcl.config.section import Section
from sgcl.errors import UserError, suggestion
from sgcl.export.model import CARD
from sgcl.results.layout import PROVENANCE
from sgcl.results.models import MANIFEST
from sgcl.results.provenance import stored_provenance
from sgcl.runtime import trust

log = logging.getLogger(__name__)
SomeSection = TypeVar("SomeSection", bound=Section)


class Place(NamedTuple):
    folder: Path
    machine: Machine
    asked_evaluation: Any

    @property
    def is_exported(self) -> bool:
        return (self.folder / CARD).exists()

    @property
    def is_model(self) -> bool:
        """Whether the folder holds a single model: an exported one, or one from `models/` or `replaced/`."""
        return self.is_exported or (self.folder / MANIFEST).exists()

    def evaluation(self, stored: Evaluation) -> Evaluation:
        asked = self.asked_evaluation
        return _checked(Evaluation, "evaluation", dict(stored) | asked if isinstance(asked, dict) else asked)


def place_from(arguments: Namespace) -> Place:
    overrides, given = overrides_from(arguments), Path(arguments.experiment).absolute()
    asked = combine([], overrides)
    if unknown := sorted(asked.keys() - Experiment.model_fields):
        raise UserError(f"--set {unknown[0]}: unknown key.{suggestion(unknown[0], Experiment.model_fields)}")
    for key, _ in overrides:
        if key.partition(".")[0] not in ("name", "results", "machine", "evaluation"):
            log.warning(f"--set {key} has no effect here: the results keep the settings that they were made with")
    if not arguments.results and any((given / name).is_file() for name in (CARD, PROVENANCE, MANIFEST)):
        stored = Machine(**stored_provenance(given).get("settings", {}).get("machine", {}))
        # Keep only what locates the run's model environment. The other settings may describe another machine.
        places = {
            key: value for key, value in stored.non_default_values().items() if key in ("cache", "interpreter", "gpus")
        }
        undone = trust.distrusted(given, {"machine": places}, asked)
        folder, settings = given, combine([Layer(given, {"machine": places})], [*undone, *overrides])
    else:
        try:
            file = find_experiment(arguments.experiment, Path())
        except UserError:
            if not given.is_dir():
                raise
            reason = "takes no --results" if arguments.results else f"has neither {CARD} nor {PROVENANCE}"
            raise UserError(f"the folder {arguments.experiment} {reason}") from None
        settings = combine(read_layers(file), overrides)
        folder = Path(str(settings["results"]), str(settings["name"]))
    trust.note_as_named(folder, settings)
    return Place(folder, _checked(Machine, "machine", settings.get("machine")), asked.get("evaluation", {}))


def _checked(section: type[SomeSection], name: str, given: Any) -> SomeSection:
    try:
        return section.model_validate(given)
    except ValidationError as error:
        key, reason = describe(error.errors()[0])
        raise UserError(f"{'.'.join(filter(None, [name, key]))}: {reason}") from error
