"""Find wanted columns, keys or languages among the names that a file uses."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sgcl.languages import primary_code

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
    """True for `zh`, `ZH_cn` and `zho_Hans`, but not for `zh-CN` and `zh-TW`."""
    return same_code(first, second) or _are_aliases(_folded(first), _folded(second))


def same_writing(first: str, second: str) -> bool:
    """As `same_language`, but also true for two regions with one script, such as `fr-FR` and `fr-CA`."""
    return same_code(first, second) or _are_aliases(_folded(first), _folded(second), most_regions=2)


def _are_aliases(first: str, second: str, most_regions: int = 1) -> bool:
    if not (_LANGUAGE_CODE.fullmatch(first) and _LANGUAGE_CODE.fullmatch(second)):
        return False
    # langcodes keeps Norwegian and its Bokmål apart, but files use either code for the same text.
    if len(codes := {primary_code(first), primary_code(second)}) > 1 and codes != {"no", "nb"}:
        return False
    if "-" not in first or "-" not in second:
        return True
    import langcodes  # It takes a while to load, and only two codes with a script or region need it.

    if not (langcodes.tag_is_valid(first) and langcodes.tag_is_valid(second)):
        return False
    one, other = langcodes.Language.get(first), langcodes.Language.get(second)
    regions = {one.territory, other.territory} - {None}
    return len(regions) <= most_regions and one.maximize().script == other.maximize().script


def same_code(first: str, second: str) -> bool:
    """Whether the names are equal, or one only adds a script or region to the other."""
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
        or [index for index, other in enumerate(names) if same_code(name, other) and _folded(other) not in taken]
        or [index for index, other in enumerate(names) if same_language(name, other) and _folded(other) not in taken]
    )
    if len(fitting) > 1:
        raise AmbiguousName(
            f"'{name}' could be any of {listing(names[index] for index in fitting)}. Choose one in `columns`."
        )
    return fitting[0] if fitting else None


def missing_names(missing: Iterable[str], present: Iterable[str], kind: str) -> str:
    return f"found no {kind} {listing(missing)}, only {listing(present)}. Name the two sides in `columns`."
