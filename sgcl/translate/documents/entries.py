"""What PO and XLIFF files share: entries, of which some wait for a translation."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from sgcl.corpus.reading.files import InputFile
from sgcl.languages import primary_code

NOTE_AUTHOR = "sgcl"


class Entry(NamedTuple):
    key: Hashable
    """Its source and context. Entries with one key can share a translation."""
    texts: tuple[str, ...]
    """One for each plural form: the sources of an open entry, or the translations of a confirmed one."""
    is_format: bool = False
    """A program fills in its placeholders, so a stray `%` would be a fault."""


class Filling(NamedTuple):
    texts: tuple[str, ...]
    note: str


class Catalogue(Protocol):
    open: list[Entry]
    confirmed: list[Entry]

    def filled(self, fillings: list[Filling]) -> bytes:
        """The file with these in its open entries, which are marked for review."""


def require_language(file: InputFile, line: int, side: str, declared: str, wanted: str) -> None:
    codes = {primary_code(code.partition("@")[0]) for code in (declared, wanted)}
    if declared and len(codes) > 1 and codes != {"no", "nb"}:
        raise file.error(line, f"its {side} language is '{declared}', but the model's is '{wanted}'.")
