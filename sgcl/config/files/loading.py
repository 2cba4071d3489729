"""From an experiment file to checked settings, or to a message that names the file, line and key at fault."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sgcl.config.corpus import USE_KEYS
from sgcl.config.experiment import Experiment
from sgcl.config.files.kept_values import Keys, put_back
from sgcl.config.files.layers import Layer, combine, read_layers
from sgcl.config.files.limits import exceeded_limits
from sgcl.config.files.problems import Problem, describe
from sgcl.config.systems.sweeps import dotted
from sgcl.errors import UserError, suggestion

log = logging.getLogger(__name__)


def load_experiment(
    files: list[Path], overrides: list[tuple[str, Any]], kept: Iterable[tuple[Keys, Any]] = ()
) -> Experiment:
    """Later files extend earlier ones. An override is a dotted key and its value. `kept` are a folder's own values."""
    layers = [layer for file in files for layer in read_layers(file)]
    settings = combine(layers, overrides)
    for keys, value in kept:
        put_back(settings, keys, value)
    if not (problems := exceeded_limits(settings)):
        try:
            experiment = Experiment.model_validate(settings)
            problems = _missing_files(experiment)
        except ValidationError as error:
            problems = [describe(details) for details in error.errors()]
    if problems:
        overridden = [key for key, _ in overrides]
        raise UserError("\n".join(f"{_origin(key, layers, overridden)}: {key}: {why}" for key, why in problems))
    _warn_of_swept_keys(experiment, [*(layer.settings for layer in layers), *({key: to} for key, to in overrides)])
    _warn_of_repeated_corpora(experiment)
    return experiment


def _warn_of_repeated_corpora(experiment: Experiment) -> None:
    data = experiment.data
    places = [corpus.model_dump_json(exclude=set(USE_KEYS)) for corpus in data.train]
    for place, count in Counter(places).items():
        if count > 1 and experiment.cleaning.duplicates:
            corpus = data.train[places.index(place)]
            log.warning(
                f"`data.train` lists {corpus.origin} {count} times, but the rule `duplicates` drops the repeats. "
                f"To train on it {count} times as often, list it once with `weight: {count}`."
            )


def _warn_of_swept_keys(experiment: Experiment, changes: list[dict[str, Any]]) -> None:
    """A user who sets a key after its sweep was set expects the value to count, but the sweep overrules it."""
    given = [dict(dotted(change)) for change in changes]
    for key in experiment.sweep:
        last: dict[str, Any] = next((keys for keys in reversed(given) if key in keys or f"sweep.{key}" in keys), {})
        if key in last and f"sweep.{key}" not in last:
            log.warning(f"`{key}` is swept, so your value is not tried. `sweep.{key}: null` ends its sweep.")


def with_overrides(experiment: Experiment, overrides: list[tuple[str, Any]]) -> Experiment:
    """Apply overrides to the settings that a results folder has stored. They cannot move it to another folder."""
    place = {"results": experiment.results, "name": experiment.name}
    # Guides are stored in full. A key left out for being the default would be inherited from the experiment.
    guides = experiment.model_dump(mode="json", include={"guides"})
    stored = Layer(Path("stored"), experiment.non_default_values() | guides | {"name": "stored"})
    try:
        return Experiment.model_validate(combine([stored], overrides)).model_copy(update=place)
    except ValidationError as error:
        raise UserError("command line: {}: {}".format(*describe(error.errors()[0]))) from error


def _missing_files(experiment: Experiment) -> list[Problem]:
    problems = [
        (key, f"{path} holds no file of a corpus." if path.is_dir() and key.startswith("data.") else _no_file(path))
        for key, path in experiment.local_files
        if not path.is_file()
    ]
    for key, folder in {"results": experiment.results, "machine.cache": experiment.machine.cache}.items():
        if unset := re.search(r"(?<=/)(\$\{?\w+\}?|~\w+)", str(folder)):
            problems.append((key, f"{unset[0]} is not defined here"))
    if experiment.mirror and not Path(experiment.mirror).is_dir():
        problems.append(("mirror", f"there is no folder {experiment.mirror}"))
    interpreter = experiment.machine.interpreter
    if interpreter and not (Path(interpreter).is_file() and os.access(interpreter, os.X_OK)):
        problems.append(("machine.interpreter", f"there is no program {interpreter}; give the path of a Python"))
    for key, program in experiment.local_files:
        is_program = key.startswith(("mert.own_features.", "evaluation.own_metrics."))
        if is_program and program.is_file() and not os.access(program, os.X_OK):
            problems.append((key, f"{program} needs a `#!` line and `chmod +x` to be run"))
    return problems


def _no_file(path: Path) -> str:
    hint = suggestion(path.name, [file.name for file in path.parent.glob("*") if file.is_file()])
    return f"there is no file {path}." + (hint if "Did you mean" in hint else "")


def _origin(key: str, layers: list[Layer], overridden: list[str]) -> str:
    keys = key.split(".")
    for override in overridden:
        if all(mine == theirs for mine, theirs in zip(keys, override.split("."), strict=False)):
            return "command line"
    # The keys of a sweep are written with their dots.
    if keys[0] == "sweep" and any(layer.find(key.split(".", 1))[0] == 2 for layer in layers):
        keys = key.split(".", 1)
    layer = max(reversed(layers), key=lambda layer: layer.find(keys)[0])
    if keys[0] == "data":
        layer = next((layer for layer in reversed(layers) if "data" in layer.settings), layer)
    line = layer.find(keys)[1]
    return f"{layer.file}, line {line}" if line else str(layer.file)
