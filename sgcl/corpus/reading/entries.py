"""What XLIFF and PO files share: one direction of translation, and entries that are not finished."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sgcl.corpus.cleaning.markup import has_placeholder_fault
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.names import same_writing

SKIP_REASONS = UNTRANSLATED, FUZZY, PLACEHOLDER = "untranslated", "fuzzy", "placeholder"


class Entry(NamedTuple):
    pair: Pair
    status: str | None = None
    """One of `SKIP_REASONS`, if the file marks the entry so."""


def finished_pairs(entries: Iterable[Entry], skipped: Counter[str]) -> Iterator[Pair]:
    """The pairs of the finished entries. All others are counted in `skipped`."""
    for pair, status in entries:
        if not (pair.source and pair.target):
            # If both sides are empty, the entry held nothing but inline codes.
            skipped[UNTRANSLATED if pair.source or pair.target else PLACEHOLDER] += 1
        elif reason := status or (PLACEHOLDER if has_placeholder_fault(pair, strict=True) else None):
            skipped[reason] += 1
        else:
            yield pair


def is_reversed(
    file: InputFile, line: int, wanted: tuple[str, ...], declared: tuple[str, str], fields: tuple[str, str]
) -> bool:
    """Whether the wanted source is the file's translation.

    `declared` has the file's two language codes, either of which may be empty. `fields` has the format's own
    names for the sides, which `columns` may give in place of the codes.
    """
    if len(wanted) != 2:
        raise file.error(line, "this format has one translation for each entry, so `columns` takes one target.")
    if {name.lower() for name in wanted} == set(fields):
        return wanted[0].lower() == fields[1]
    # The whole codes come first, since both sides may be of one language, as en-US and en-GB are.
    for fits in (lambda one, other: one.lower().replace("_", "-") == other.lower().replace("_", "-"), same_writing):
        for reverse in (False, True):
            sides = zip(wanted[::-1] if reverse else wanted, declared, strict=True)
            if all(not code or fits(code, name) for name, code in sides):
                return reverse
    origin = f" from '{declared[0]}'" if declared[0] else ""
    goal = f" into '{declared[1]}'" if declared[1] else ""
    raise file.error(
        line,
        f"the file translates{origin}{goal}, but the corpus needs '{wanted[0]}' and '{wanted[1]}'. "
        f"To read it anyway, set `columns: {{source: {fields[0]}, target: {fields[1]}}}`.",
    )
