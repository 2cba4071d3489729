"""An experiment as it was typed: a file, the files that it extends, and overrides on top."""

import copy
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.events import ScalarEvent

from sgcl import bundle
from sgcl.config.data import DOWNLOAD
from sgcl.config.files.limits import MAX_EXTENDS, MAX_YAML_CHARACTERS, YamlSize
from sgcl.config.start import HUB_NAME
from sgcl.config.systems.guides import FILE_KEYS
from sgcl.errors import UserError, suggestion

# Sections whose keys the user names. There, `null` removes an inherited entry, and `{}` all of them.
_BY_NAME = ("own_systems", "guides", "own_features", "own_metrics", "sweep")
_HUB_PAGE = "https://huggingface.co/"
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")


@dataclass
class Layer:
    file: Path
    settings: dict[str, Any]

    def find(self, keys: Sequence[str]) -> tuple[int, int]:
        """How many of the nested `keys` this file has, and the line of the last of them."""
        node: Any = self.settings
        depth = line = 0
        for key in keys:
            if isinstance(node, list) and key.isdigit() and int(key) < len(node):
                line, node = node.lc.item(int(key))[0] + 1, node[int(key)]  # type: ignore[attr-defined]
            elif isinstance(node, dict) and key in (node.lc.data or {}):  # type: ignore[attr-defined]
                line, node = node.lc.key(key)[0] + 1, node[key]  # type: ignore[attr-defined]
            elif key != "0":  # A list of one may be written without brackets.
                break
            depth += 1
        return depth, line


def find_experiment(name: str, folder: Path) -> Path:
    """The file that `name` means: a path from `folder`, or else a preset."""
    presets = bundle.presets()
    path = folder / _expanded(name)
    if path.is_file():
        return path.absolute()
    if name in presets:
        return presets[name]
    neighbours = [str(Path(name).with_name(file.name)) for file in path.parent.glob("*.y*ml")]
    raise UserError(f"'{name}' is neither a file nor a preset.{suggestion(name, [*presets, *neighbours])}")


def _expanded(path: str) -> str:
    return os.path.expanduser(os.path.expandvars(path))  # noqa: PTH111 (pathlib's raises for an unknown user)


def parse_yaml(text: str, origin: str) -> Any:
    # ruamel reads YAML 1.2, in which `5e-4` is a number and the language `no` is a word.
    try:
        size = YamlSize()
        for event in YAML().parse(text):
            place = f"{origin}, line {event.start_mark.line + 1}"
            size.add(event, place)
            if isinstance(event, ScalarEvent) and not event.style and _DOTTED_THOUSANDS.fullmatch(event.value):
                whole = event.value.partition(".")[0]
                raise UserError(f"{place}: {event.value} may mean {whole} or {whole}000. Write one of these.")
        return YAML().load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise UserError(f"{origin}{line}: not valid YAML: {getattr(error, 'problem', error)}") from error
    except (KeyError, TypeError, ValueError) as error:
        # Such as a date that does not exist, or a number of thousands of digits.
        raise UserError(f"{origin}: a value cannot be read ({error}). If it is text, put it in quotes.") from error


def read_layers(file: Path, extended_by: tuple[Path, ...] = ()) -> list[Layer]:
    """`file` and all that it extends, the base first."""
    if file.resolve() in extended_by:
        raise UserError(f"{file}: `extends` leads back to this file")
    if len(extended_by) > MAX_EXTENDS:
        raise UserError(f"{file}: the chain of `extends` is longer than the limit of {MAX_EXTENDS} files")
    if file.stat().st_size > MAX_YAML_CHARACTERS:
        raise UserError(f"{file}: over 1 MB, so not an experiment. `sgcl init` writes one.")
    try:
        settings = parse_yaml(file.read_text(encoding="utf-8-sig"), str(file))
    except UnicodeDecodeError as error:
        raise UserError(f"{file}: save the experiment as UTF-8 ({error})") from error
    if not isinstance(settings, dict):
        raise UserError(f"{file}: an experiment is made of `key: value` lines. `sgcl init` writes one.")
    layer = Layer(file, settings)
    if settings.get("extends") is None:
        return [layer]
    try:
        base = find_experiment(str(settings["extends"]), file.parent)
    except UserError as error:
        raise UserError(f"{file}, line {layer.find(['extends'])[1]}: extends: {error}") from error
    return [*read_layers(base, (*extended_by, file.resolve())), layer]


def combine(layers: list[Layer], overrides: list[tuple[str, Any]]) -> dict[str, Any]:
    """Merge the layers and apply the overrides, with each path made absolute from where it was typed."""
    combined: dict[str, Any] = {}
    for layer in layers:
        settings = _plain(layer.settings)
        settings.pop("extends", None)
        _anchor_paths(settings, layer.file.parent)
        if "data" in settings:
            combined.pop("data", None)
        # A name is not inherited, or the results would land in the base's folder.
        combined["name"] = "-".join(layer.file.stem.split())
        _merge(combined, settings)
    for key, value in overrides:
        _override(combined, key, _plain(value))
    combined.setdefault("results", "results")
    _anchor_paths(combined, Path.cwd())
    return combined


def _plain(node: Any) -> Any:
    if isinstance(node, dict):
        return {str(key): _plain(value) for key, value in node.items()}
    return [_plain(item) for item in node] if isinstance(node, list) else copy.copy(node)


def _merge(base: dict[str, Any], changes: dict[str, Any], section: str = "") -> None:
    for key, value in changes.items():
        if section in _BY_NAME and value is None and key in base:
            del base[key]
        elif isinstance(value, dict) and isinstance(base.get(key), dict) and (value or key not in _BY_NAME):
            _merge(base[key], value, key)
        # A section whose keys are all commented out changes nothing.
        elif value is not None or not isinstance(base.get(key), dict):
            base[key] = value


def _override(settings: dict[str, Any], dotted_key: str, value: Any) -> None:
    node: Any = settings
    *parents, last = dotted_key.split(".")
    try:
        for key in parents:
            if isinstance(node, dict) and node.get(key) is None:
                node[key] = {}
            if key == "start_from" and isinstance(node[key], str):
                node[key] = {"path": node[key]}
            node = node[int(key) if isinstance(node, list) else key]
        section = parents[-1] if parents else ""
        merges = isinstance(value, dict) or (value is None and section in _BY_NAME)
        if isinstance(node, dict) and merges and dotted_key.partition(".")[0] != "data":
            _merge(node, {last: value}, section)
        else:
            node[int(last) if isinstance(node, list) else last] = value
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise UserError(f"cannot set {dotted_key}: no such place. Items of a list count from 0.") from error


def _mapping(node: Any) -> dict[str, Any]:
    return node if isinstance(node, dict) else {}


def _path_slots(settings: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Each container and key that may hold a path. Nothing has been validated yet."""
    yield from ((settings, key) for key in ("results", "mirror"))
    yield from ((_mapping(settings.get("machine")), key) for key in ("cache", "interpreter"))
    mert = _mapping(settings.get("mert"))
    yield mert, "monolingual"
    yield from ((mert["own_features"], name) for name in _mapping(mert.get("own_features")))
    metrics = _mapping(_mapping(settings.get("evaluation")).get("own_metrics"))
    yield from ((metrics, name) for name in metrics)
    start = _mapping(_mapping(settings.get("model")).get("start_from"))
    yield from ((start, key) for key in ("codes", "sentencepiece"))
    for guide in _mapping(settings.get("guides")).values():
        yield from ((_mapping(guide), key) for key in FILE_KEYS)
    own = [*_mapping(settings.get("own_systems")).values()]
    for rankings in (own, settings.get("also_rank"), _mapping(settings.get("audit")).get("signals")):
        yield from ((_mapping(one), "file") for one in (rankings if isinstance(rankings, list) else [rankings]))
    data = _mapping(settings.get("data"))
    train = data["train"] if isinstance(data.get("train"), list) else [data.get("train")]
    for corpus in map(_mapping, [*train, data.get("valid"), *_mapping(data.get("test")).values()]):
        yield from ((corpus, key) for key in (["archive"] if corpus.get("archive") else ["source", "target", "file"]))


def _is_path(name: str, folder: Path) -> bool:
    """A missing model in a folder that exists is a mistake, and no reason to fetch a stranger's model of that name."""
    match = HUB_NAME.fullmatch(name)
    return not match or (not match["revision"] and (folder / name).parent.is_dir())


def _anchor_paths(settings: dict[str, Any], folder: Path) -> None:
    def anchored(value: Any) -> Any:
        if isinstance(value, list):
            return [anchored(item) for item in value]
        if isinstance(value, str | int) and not str(value).startswith(DOWNLOAD):
            return str(folder / _expanded(str(value)))
        return value

    for container, key in _path_slots(settings):
        if key in container:
            container[key] = anchored(container[key])
    # A model's name on Hugging Face looks like a path too.
    model, guides = _mapping(settings.get("model")), _mapping(settings.get("guides")).values()
    if isinstance(model.get("start_from"), str):
        model["start_from"] = {"path": model["start_from"]}
    for container, key in [(model.get("start_from"), "path"), *((guide, "transformers") for guide in guides)]:
        if isinstance(typed := _mapping(container).get(key), str):
            place = typed.removeprefix(_HUB_PAGE)
            _mapping(container)[key] = anchored(place) if _is_path(place, folder) else place
    audit = settings.get("audit")
    if isinstance(audit, dict) and isinstance(name := audit.get("encoder"), str) and Path(anchored(name)).is_dir():
        audit["encoder"] = anchored(name)
