"""Limits on the size of an experiment. Past them, merely planning it would take minutes or all memory."""

from typing import Any

from ruamel.yaml import events

from sgcl.config.sections import MAX_TRAININGS
from sgcl.errors import UserError

MAX_YAML_VALUES = 20_000
MAX_YAML_CHARACTERS = 1 << 20
MAX_YAML_DEPTH = 30
MAX_EXTENDS = 30
MAX_COUNTS = {
    **dict.fromkeys(["seeds", "systems", "own_systems", "guides", "also_rank", "data.test"], 100),
    "data.train": 1000,
}
MAX_SYNTHETIC_PAIRS = 10_000_000


class YamlSize:
    """Follows a parser's events. An alias counts as all that it stands for, since merging the settings copies that."""

    def __init__(self) -> None:
        self._values = self._characters = 0
        # For each open list or mapping: its anchor, the counts before it, and the depth of what it holds.
        self._open: list[tuple[str | None, int, int, list[int]]] = []
        self._anchors: dict[str | None, tuple[int, int, int]] = {}

    def add(self, event: events.Event, place: str) -> None:
        depth = 0
        if isinstance(event, events.CollectionStartEvent):
            self._open.append((event.anchor, self._values, self._characters, [0]))
            self._values += 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, values, characters, inner = self._open.pop()
            depth = inner[0] + 1
            self._anchors[anchor] = self._values - values, self._characters - characters, depth
        elif isinstance(event, events.ScalarEvent):
            self._anchors[event.anchor] = 1, len(event.value), 0
            self._values, self._characters = self._values + 1, self._characters + len(event.value)
        elif isinstance(event, events.AliasEvent):
            if any(event.anchor == anchor for anchor, *_ in self._open):
                raise UserError(f"{place}: *{event.anchor} refers to the value that it is part of.")
            values, characters, depth = self._anchors.get(event.anchor, (0, 0, 0))
            self._values, self._characters = self._values + values, self._characters + characters
        if self._open:
            self._open[-1][3][0] = max(self._open[-1][3][0], depth)
        if len(self._open) + depth > MAX_YAML_DEPTH:
            raise UserError(f"{place}: the settings are nested deeper than the limit of {MAX_YAML_DEPTH}.")
        if self._values > MAX_YAML_VALUES or self._characters > MAX_YAML_CHARACTERS:
            raise UserError(
                f"{place}: the settings are past the limit of {MAX_YAML_VALUES:,} values or 1 MB. "
                "An alias counts as all that it stands for."
            )


def exceeded_limits(settings: dict[str, Any]) -> list[tuple[str, str]]:
    """Each key that is past its limit, with the reason. Nothing has been validated yet."""

    def value_of(key: str) -> Any:
        value: Any = settings
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return value

    counts = {key: len(value) if isinstance(value := value_of(key), list | dict) else 0 for key in MAX_COUNTS}
    problems = [
        (key, f"has {counts[key]:,} entries, and the limit is {limit:,}")
        for key, limit in MAX_COUNTS.items()
        if counts[key] > limit
    ]
    if not problems and counts["seeds"] * (counts["systems"] + counts["own_systems"]) > MAX_TRAININGS:
        problems.append(("seeds", f"the seeds times the systems are past the limit of {MAX_TRAININGS:,}"))
    for key in ("data.synthetic.train", "data.synthetic.valid", "data.synthetic.test"):
        if isinstance(pairs := value_of(key), int | float) and pairs > MAX_SYNTHETIC_PAIRS:
            problems.append((key, f"is past the limit of {MAX_SYNTHETIC_PAIRS:,} pairs"))
    return problems
