"""A corpus's tag is one more subword before each of its sources, so that a model can tell the domains apart."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sgcl.config.text import PART_BREAK
from sgcl.corpus.origins import Origins

_SYMBOL = re.compile(r"<tag:([a-z][a-z0-9-]*)>")


def tagged(source: str, tag: str | None) -> str:
    """Put the tag before each part of the source. An empty source stays empty, so that it is not translated."""
    if not (tag and source):
        return source
    return PART_BREAK.join(f"<tag:{tag}> {part}" for part in source.split(PART_BREAK))


def split_tag(source: str) -> tuple[str | None, str]:
    """The inverse of `tagged`."""
    match = _SYMBOL.match(source)
    return (match[1], source.replace(f"{match[0]} ", "")) if match else (None, source)


def tags_in(dictionary: Iterable[str]) -> list[str]:
    return sorted(match[1] for symbol in dictionary if (match := _SYMBOL.fullmatch(symbol)))


def tag_of_line(tags: Sequence[str | None], origins: Path | None) -> Callable[[int], str | None]:
    """`tags` has one for each corpus, or is empty."""
    places = Origins(origins)
    return lambda line: tags[places.place(line)[0]] if tags else None
