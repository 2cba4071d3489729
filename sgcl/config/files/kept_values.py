"""Who set each value of an experiment, and which values a results folder keeps when a release changes them.

The user's own values count as they are typed. One that came from a preset or a default stays as the folder was made.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from sgcl import bundle
from sgcl.config.experiment import Experiment
from sgcl.config.files.layers import combine, read_layers
from sgcl.config.start import PRETRAINED

Keys = tuple[str | int, ...]
USER, PRESET, DEFAULT = "user", "preset", "default"
# It follows from other settings, or a pretrained model brings it.
DERIVED, ADOPTED = "derived", "adopted"
# The folder keeps it from an earlier release.
KEPT = "kept"
# Of an entry such as a test set or a swept key, which one side lacks.
ABSENT: Any = object()
# These decide no result, or only the user may choose them. Nor is a path ever kept.
_NEVER_KEPT = {"name", "results", "mirror", "machine", "downloads", "trusted", "own_metrics", "own_features"}
_NEVER_KEPT |= {"start_from", "encoder", "transformers"}


class Setters(NamedTuple):
    set_by: dict[str, str]
    """By the dotted key of each value, and of each entry that the user has removed."""
    preset: str | None
    """The one that the user's files extend."""


def setters_of(
    experiment: Experiment, files: list[Path], overrides: list[tuple[str, Any]], adopted: list[str]
) -> Setters:
    """`adopted` are the dotted keys that pretrained models decide."""
    layers, values = [layer for file in files for layer in read_layers(file)], experiment.all_values()
    presets = [layer for layer in layers if layer.file.resolve() in bundle.presets().values()]
    own = [combine([layer], []) for layer in layers if layer not in presets]
    # A file's `data` takes the place of its preset's.
    of_preset = combine(presets, []) | ({"data": None} if any("data" in settings for settings in own) else {})
    typed = [key for settings in own for key in _typed_keys(settings, values)] + typed_by(overrides, values)
    # The first that has a key counts.
    sources = {
        USER: typed,
        ADOPTED: adopted,
        PRESET: _typed_keys(of_preset, values),
        # What nobody has set differs from its default only if it follows from something else.
        DERIVED: [_dotted(keys) for keys, _ in _leaves(experiment.non_default_values())],
    }
    set_by = dict.fromkeys((_dotted(keys) for keys, _ in _leaves(values)), DEFAULT)
    for origin, some in reversed(sources.items()):
        given = set(some)
        set_by |= {key: origin for key in set_by if given.intersection(_with_parents(key))}
    return Setters(set_by | dict.fromkeys(typed, USER), presets[-1].file.stem if presets else None)


def typed_by(overrides: list[tuple[str, Any]], values: dict[str, Any]) -> list[str]:
    return _typed_keys(dict(overrides), values)


def kept_values(
    stored: dict[str, Any], before: Setters | None, present: dict[str, Any], now: Setters
) -> Iterator[tuple[Keys, Any, Any]]:
    """The keys, the stored value and the present one, for each value that the folder keeps.

    A folder of format 1 or 2 has no `before`, so it keeps all that the user does not set now.
    """

    def origins(of: Setters | None, key: str) -> set[str]:
        """Of this key, and of those above and below it."""
        near, set_by = set(_with_parents(key)), of.set_by if of else {key: KEPT}
        return {origin for other, origin in set_by.items() if other in near or other.startswith(f"{key}.")}

    is_other_preset = bool(before and before.preset != now.preset)
    for keys, old, new in _differences(_with_typed_systems(stored), _with_typed_systems(present)):
        was, is_now = origins(before, _dotted(keys)), origins(now, _dotted(keys))
        if ABSENT in (old, new):
            # Whoever lists a section's entries decides which it has.
            was, is_now = was | origins(before, _dotted(keys[:-1])), is_now | origins(now, _dotted(keys[:-1]))
        follows_the_user = DERIVED in was | is_now and KEPT not in was and keys != ("systems",)
        is_asked_for = follows_the_user or (was | is_now) & {USER, ADOPTED, *[PRESET] * is_other_preset}
        # A whole entry, such as a guide, may hold such a key too.
        set_keys = {*keys, *(key for inner, value in _leaves(old) if value for key in inner)}
        if not (is_asked_for or set_keys & _NEVER_KEPT or _names_a_file(old)):
            yield keys, old, new


def put_back(settings: dict[str, Any], keys: Keys, value: Any) -> None:
    """Into settings as they are typed, so that what follows from the value does so again."""
    node: Any = settings
    for key, inner in pairwise(keys):
        if isinstance(key, str) and node.get(key) is None:
            node[key] = {}
        # A list of one may be written without brackets.
        if isinstance(inner, int) and not isinstance(node[key], list):
            node[key] = [node[key]]
        node = node[key]
    if value is ABSENT:
        node.pop(keys[-1], None)
    else:
        node[keys[-1]] = value


def _with_typed_systems(values: dict[str, Any]) -> dict[str, Any]:
    implied = [*values["own_systems"], *[PRETRAINED] * bool(values["model"]["start_from"])]
    return values | {"systems": [name for name in values["systems"] if name not in implied]}


def _differences(old: Any, new: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, ABSENT), new.get(key, ABSENT), (*keys, key))
    elif _are_sections(old) and _are_sections(new) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(pair[0], pair[1], (*keys, number))
    elif old != new:
        yield keys, old, new


def _typed_keys(settings: dict[str, Any], values: dict[str, Any]) -> list[str]:
    """The dotted keys of typed settings, spelt as in the checked `values`."""
    known = [_dotted(keys) for keys, _ in _leaves(values)]
    lists = {key.partition(".0.")[0] for key in known if ".0." in key}
    sections = {parent for key in known for parent in _with_parents(key) if parent != key}
    found = []
    for keys, value in _leaves(settings):
        key = _dotted(keys)
        for name in lists:
            if key.startswith(f"{name}.") and not key.removeprefix(f"{name}.")[0].isdigit():
                key = f"{name}.0{key.removeprefix(name)}"
        # A section whose keys are all commented out sets none of them.
        if value not in (None, {}) or key not in sections:
            found.append(key)
    return found


def _leaves(node: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if (isinstance(node, dict) and node) or _are_sections(node):
        for key, inner in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(inner, (*keys, key))
    elif keys:
        yield keys, node


def _are_sections(node: Any) -> bool:
    return isinstance(node, list) and any(isinstance(item, dict) for item in node)


def _names_a_file(value: Any) -> bool:
    leaves = (leaf for _, leaf in _leaves({"": value}))
    return any(str(one).startswith("/") for leaf in leaves for one in (leaf if isinstance(leaf, list) else [leaf]))


def _with_parents(key: str) -> Iterator[str]:
    return accumulate(key.split("."), "{}.{}".format)


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))
