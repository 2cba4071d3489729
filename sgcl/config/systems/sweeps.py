"""`sweep`: settings by their dotted keys, each with the values to try."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from sgcl.config.curriculum import Curriculum
from sgcl.config.files.problems import describe
from sgcl.config.section import Section, refusal
from sgcl.config.training import Model, Training
from sgcl.errors import suggestion

# A value for each of some dotted keys.
Point = dict[str, Any]
_SECTIONS = {"model": Model, "training": Training, "curriculum": Curriculum}


def point_name(point: Point) -> str:
    """A point's part of a folder name. It ignores the sweep's other values, so adding one renames nothing."""
    name = "+".join(f"{key.rpartition('.')[2]}-{value}" for key, value in sorted(point.items()))
    return name if re.fullmatch(r"[\w.+-]{1,80}", name) else hashlib.sha256(name.encode()).hexdigest()[:10]


def edges(point: Point, tried: list[Point]) -> list[str]:
    """The keys whose value is the highest of several numbers, or the lowest where a lower one is allowed."""
    found = []
    for key, value in point.items():
        numbers = {other[key] for other in tried if type(other[key]) in (int, float)}
        if len(numbers) > 1 and (value == max(numbers) or (value == min(numbers) and _allows_less(key, value))):
            found.append(key)
    return found


def _allows_less(key: str, value: float) -> bool:
    try:
        return bool(value and _values(key, value - 1 if isinstance(value, int) else value / 2))
    except ValueError:
        return False


def dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(f"{prefix}{key}", value)]


@cache
def _fields() -> dict[str, FieldInfo]:
    def below(section: type[Section], prefix: str) -> Iterator[tuple[str, FieldInfo]]:
        for key, field in section.model_fields.items():
            is_section = isinstance(field.default, Section)
            yield from below(type(field.default), f"{prefix}{key}.") if is_section else [(f"{prefix}{key}", field)]

    return {key: field for name, section in _SECTIONS.items() for key, field in below(section, f"{name}.")}


def _checked(given: Any) -> Any:
    """Keys may be dotted or nested, as `--set` makes them. The later one counts, and `null` removes a key."""
    if not isinstance(given, dict):
        return {} if given is None else given
    return {key: _values(key, values) for key, values in dict(dotted(given)).items() if values is not None}


def _values(key: str, given: Any) -> list[Any]:
    if key.startswith("model.start_from"):
        raise refusal(key, "cannot be swept, since it decides the subwords. Give each start its own experiment.")
    if not (field := _fields().get(key)):
        same_ending = [known for known in _fields() if known.endswith(f".{key}")]
        hint = suggestion(next(iter(same_ending), key), _fields())
        raise refusal(key, f"is no key of `model`, `training` or `curriculum`.{hint * ('Did you mean' in hint)}")
    constrained: Any = Annotated[field.annotation, field]
    adapter: TypeAdapter[Any] = TypeAdapter(constrained, config={"allow_inf_nan": False})
    values = []
    for value in given if isinstance(given, list) else [given]:
        try:
            checked = adapter.validate_python(value)
        except ValidationError as error:
            raise refusal(key, describe(error.errors()[0])[1]) from error
        if checked in values:
            raise refusal(key, f"{value} is listed twice")
        values.append(checked)
    if not values:
        raise refusal(key, "needs at least one value")
    if {int, float} <= set(map(type, values)):
        raise refusal(key, "give all values as numbers of steps, or all as shares")
    return values


Sweep = Annotated[dict[str, list[Any]], BeforeValidator(_checked)]
