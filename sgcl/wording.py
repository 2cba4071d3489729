"""Counts and lists in English sentences."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[object]) -> str:
    *others, last = map(str, dict.fromkeys(names))
    return f"{', '.join(others)} and {last}" if others else last
