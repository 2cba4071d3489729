"""From an experiment file to checked settings, or to a message that names the file, line and key at fault."""

import os
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sgcl.config.experiment import Experiment
from sgcl.config.layers import Layer, combine, read_layers
from sgcl.config.limits import exceeded_limits
from sgcl.errors import UserError, suggestion

Problem = tuple[str, str]


def load_experiment(files: list[Path], overrides: list[tuple[str, Any]]) -> Experiment:
    """Later files extend earlier ones. An override is a dotted key and its value."""
    layers = [layer for file in files for layer in read_layers(file)]
    settings = combine(layers, overrides)
    if not (problems := exceeded_limits(settings)):
        try:
            experiment = Experiment.model_validate(settings)
            problems = _missing_files(experiment)
        except ValidationError as error:
            problems = [describe(details) for details in error.errors()]
    if problems:
        overridden = [key for key, _ in overrides]
        raise UserError("\n".join(f"{_origin(key, layers, overridden)}: {key}: {why}" for key, why in problems))
    return experiment


def with_overrides(experiment: Experiment, overrides: list[tuple[str, Any]]) -> Experiment:
    """For the settings that a results folder has stored. The folder stays the same."""
    place = {"results": experiment.results, "name": experiment.name}
    stored = Layer(Path("stored"), experiment.changed() | {"name": "stored"})
    try:
        return Experiment.model_validate(combine([stored], overrides)).model_copy(update=place)
    except ValidationError as error:
        raise UserError("command line: {}: {}".format(*describe(error.errors()[0]))) from error


def describe(details: ErrorDetails) -> Problem:
    keys = [str(part) for part in details["loc"] if part != "[key]"]
    context: dict[str, Any] = details.get("ctx", {})
    given = details["input"]
    match details["type"]:
        case "refused_setting":
            return ".".join([*keys, context["key"]]), context["reason"]
        case "value_error":
            reason = str(context["error"])
        case "missing":
            hint = " `sgcl init` writes an experiment that has it." if keys == ["data"] else ""
            reason = f"is required.{hint}"
        case "model_type" | "dict_type":
            reason = f"takes `key: value` settings, not {given!r}"
        case "literal_error":
            choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            reason = f"unknown value {given!r}.{suggestion(str(given), choices)}"
        case "string_pattern_mismatch" if context["pattern"].startswith(r"^\w"):
            reason = f"{given!r} cannot name a file: use letters, digits, '_', '-' and '.'"
        case "string_pattern_mismatch" if keys[-1] in ("source", "target"):
            reason = f"{given!r} is not a language code such as `en` or `zh-TW`"
        case _:
            reason = f"{details['msg']}, not {given!r}"
    return ".".join(keys), reason


def _missing_files(experiment: Experiment) -> list[Problem]:
    problems = [
        (key, f"there is no file {path}.{_similar_file(path)}")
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
    for name, program in experiment.mert.own_features.items():
        if Path(program).is_file() and not os.access(program, os.X_OK):
            problems.append((f"mert.own_features.{name}", f"{program} needs a `#!` line and `chmod +x` to be run"))
    return problems


def _similar_file(path: Path) -> str:
    hint = suggestion(path.name, [file.name for file in path.parent.glob("*") if file.is_file()])
    return hint if "Did you mean" in hint else ""


def _origin(key: str, layers: list[Layer], overridden: list[str]) -> str:
    keys = key.split(".")
    for override in overridden:
        if all(mine == theirs for mine, theirs in zip(keys, override.split("."), strict=False)):
            return "command line"
    layer = max(reversed(layers), key=lambda layer: layer.find(keys)[0])
    if keys[0] == "data":
        layer = next((layer for layer in reversed(layers) if "data" in layer.settings), layer)
    line = layer.find(keys)[1]
    return f"{layer.file}, line {line}" if line else str(layer.file)
