"""A number of training steps, written as a count (`200`) or as a share of the budget (`10%`, `0.1`, `16/300`)."""

from fractions import Fraction
from typing import Annotated, Any

from pydantic import PlainValidator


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


StepCount = Annotated[int | float, PlainValidator(_count_or_share, json_schema_input_type=int | float | str)]


def in_steps(count: int | float, budget: int) -> int:
    return count if isinstance(count, int) else max(1, round(count * budget))
