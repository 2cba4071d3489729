"""Find wanted columns, keys or languages among the names that a file uses."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from sgcl.languages import primary_code

_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,4})*")
# As in ca-valencia, sr@latin and de-x-formal.
_VARIANT = re.compile(r"(?<=\w\w)[-_@](?:[a-z0-9]{5,8}|x-.+)$", re.IGNORECASE)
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
    return same_code(first, second) or _are_aliases(first, second)


def same_writing(first: str, second: str) -> bool:
    """As `same_language`, but also true for two regions with one script, such as `fr-FR` and `fr-CA`."""
    return same_code(first, second) or _are_aliases(first, second, most_regions=2)


def _are_aliases(*codes: str, most_regions: int = 1) -> bool:
    # Two variants of one language differ, but either may stand for the language.
    plain = [_VARIANT.sub("", code) for code in codes]
    first, second = map(_folded, codes if all(map(str.__ne__, codes, plain)) else plain)
    if not (_LANGUAGE_CODE.fullmatch(first) and _LANGUAGE_CODE.fullmatch(second)):
        return False
    # langcodes keeps Norwegian and its Bokmål apart, but files use either code for the same text.
    if len(languages := {primary_code(first), primary_code(second)}) > 1 and languages != {"no", "nb"}:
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


def language_named(name: str, languages: Sequence[str]) -> str:
    """The code of the language that has this name in English or in one of `languages`, or else an empty string."""
    name = _folded(re.sub(r"\(.*\)", "", name))
    return next((code for one in ("en", *languages) if (code := _language_names(primary_code(one)).get(name))), "")


def is_a_language(name: str, languages: Sequence[str]) -> bool:
    is_code = _LANGUAGE_CODE.fullmatch(_folded(name)) and primary_code(name) in _language_names("en").values()
    return bool(is_code or language_named(name, languages))


@cache
def _language_names(language: str) -> dict[str, str]:
    import babel  # It takes a while to load.

    try:
        return {_folded(name): code for code, name in babel.Locale(language).languages.items()}
    except (babel.UnknownLocaleError, ValueError):
        return {}


# Records of one file nearly always repeat the same names.
@lru_cache(maxsize=256)
def find_names(wanted: tuple[str, ...], names: tuple[str, ...]) -> tuple[int | None, ...]:
    """For each wanted name, its position in `names`, or None."""
    found = [fitting_names(name, wanted, names) for name in wanted]
    for name, fitting in zip(wanted, found, strict=True):
        if len(fitting) > 1:
            choices = listing(names[index] for index in fitting)
            raise AmbiguousName(f"'{name}' could be any of {choices}. Choose one in `columns`.")
    if found[0] and found[0] in found[1:]:
        raise AmbiguousName(f"'{names[found[0][0]]}' fits both sides. Name each side in `columns`.")
    return tuple(fitting[0] if fitting else None for fitting in found)


def fitting_names(name: str, wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the names that fit best. A language's code also fits its name, such as `German`."""
    taken = set(map(_folded, wanted))
    free = [(index, other) for index, other in enumerate(names) if _folded(other) not in taken]
    return (
        [index for index, other in enumerate(names) if other == name]
        or [index for index, other in enumerate(names) if _folded(other) == _folded(name)]
        or [index for index, other in free if same_code(name, other)]
        or [index for index, other in free if same_language(name, other)]
        or [index for index, other in free if (code := language_named(other, wanted)) and same_language(name, code)]
    )


def missing_names(missing: Iterable[str], present: Iterable[str], kind: str) -> str:
    return f"found no {kind} {listing(missing)}, only {listing(present)}. Name the two sides in `columns`."
