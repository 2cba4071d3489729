"""The base class and value types of settings. They lie outside `sgcl.config` because schedules declare settings too."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetPydanticSchema, PlainValidator, model_validator
from pydantic_core import PydanticCustomError, core_schema

from sgcl.errors import suggestion


def refusal(key: str, reason: str) -> PydanticCustomError:
    """An error that points at `key`, a dotted path below the section that raises it."""
    return PydanticCustomError("refused_setting", "{reason}", {"key": key, "reason": reason})


class Section(BaseModel):
    """A new key needs a line in `sgcl/migrations/old_defaults.json`, which says what was done without it."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise refusal(str(key), f"unknown key.{suggestion(str(key), cls.model_fields)}")
        return given

    def all_values(self, *left_out: str) -> dict[str, Any]:
        """The form in which settings are stored and compared, so that a default may change."""
        return self.model_dump(mode="json", exclude=set(left_out))

    def non_default_values(self) -> dict[str, Any]:
        """The settings that differ from today's defaults. Never store these."""
        return self.model_dump(mode="json", exclude_defaults=True)


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    """Like `Literal`, for names that come from a registry."""
    return GetPydanticSchema(lambda *_: core_schema.literal_schema(list(names)))


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _share(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)? ?%", value) else value


def _count_or_share(given: Any) -> int | float:
    text = str(given).strip()
    try:
        value = Fraction(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        value = Fraction(0)
    if 0 < value <= 1 and not text.isdigit():
        return float(value)
    if value >= 1 and value.denominator == 1 and not text.endswith("%"):
        return int(value)
    raise ValueError(f"{given!r} is neither a number of steps from 1 up nor a share such as 10%")


# A number of steps, as a count (`200`) or as a share of the budget (`10%`, `0.1`, `16/300`).
StepCount = Annotated[int | float, PlainValidator(_count_or_share, json_schema_input_type=int | float | str)]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_share)]
# A list of one may be written without brackets.
OneOrMore = BeforeValidator(_as_list)


def in_steps(count: int | float, budget: int) -> int:
    return count if isinstance(count, int) else max(1, round(count * budget))
