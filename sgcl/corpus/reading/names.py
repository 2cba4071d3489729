"""Find wanted columns, keys or languages among the names that a file uses."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,4})*")
MAX_LISTED = 12


class AmbiguousName(Exception):
    """Several names fit. The reader adds the file and the line."""


def listing(names: Iterable[str]) -> str:
    shortened = [name if len(name) <= 80 else f"{name[:77]}..." for name in names]
    more = f" and {len(shortened) - MAX_LISTED} more" if len(shortened) > MAX_LISTED else ""
    return ", ".join(f"'{name}'" for name in shortened[:MAX_LISTED]) + more or "none"


def _folded(name: str) -> str:
    return "-".join(name.casefold().replace("_", " ").split())


def same_language(first: str, second: str) -> bool:
    """True for `zh` and `ZH_cn`, but not for `zh-CN` and `zh-TW`."""
    general, specific = sorted((_folded(first), _folded(second)), key=len)
    return general == specific or (specific.startswith(f"{general}-") and bool(_LANGUAGE_CODE.fullmatch(specific)))


# Records of one file nearly always repeat the same names.
@lru_cache(maxsize=256)
def find_names(wanted: tuple[str, ...], names: tuple[str, ...]) -> tuple[int | None, ...]:
    """For each wanted name, its position in `names`, or None."""
    positions = tuple(_find(name, wanted, names) for name in wanted)
    if positions[0] is not None and positions[0] in positions[1:]:
        raise AmbiguousName(f"'{names[positions[0]]}' fits both sides. Name each side in `columns`.")
    return positions


def _find(name: str, wanted: Sequence[str], names: Sequence[str]) -> int | None:
    taken = set(map(_folded, wanted))
    fitting = (
        [index for index, other in enumerate(names) if other == name]
        or [index for index, other in enumerate(names) if _folded(other) == _folded(name)]
        or [index for index, other in enumerate(names) if same_language(name, other) and _folded(other) not in taken]
    )
    if len(fitting) > 1:
        raise AmbiguousName(
            f"'{name}' could be any of {listing(names[index] for index in fitting)}. Choose one in `columns`."
        )
    return fitting[0] if fitting else None


def missing_names(missing: Iterable[str], present: Iterable[str], kind: str) -> str:
    return f"found no {kind} {listing(missing)}, only {listing(present)}. Name the two sides in `columns`."
