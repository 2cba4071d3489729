"""Records of JSON Lines or Parquet to pairs. Sentences are at the top, or under Hugging Face's `translation`."""

from collections.abc import Iterable, Iterator
from typing import Any

from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, field_text
from sgcl.corpus.reading.names import AmbiguousName, find_names, missing_names
from sgcl.errors import UserError

NESTED_KEY = "translation"


class _BadRecord(Exception):
    """The caller adds the file and the line."""


def pairs_of_records(
    file: InputFile,
    records: Iterable[tuple[int, dict[str, Any]]],
    wanted: tuple[str, ...],
    place: str,
    field: str,
    may_lack_both: bool = False,
) -> Iterator[Pair]:
    """`place` and `field` are the format's words for messages, such as "line" and "key".

    With `may_lack_both`, a record that has other languages only is an empty pair, and not a mistake.
    """
    never_seen = set(wanted)
    keys: tuple[str, ...] = ()
    reference_count = None
    for number, record in records:
        try:
            record = _flattened(record)
            keys = tuple(record)
            found = {
                name: record[keys[position]]
                for name, position in zip(wanted, find_names(wanted, keys), strict=True)
                if position is not None
            }
            if record and not found and not may_lack_both:
                raise _BadRecord(missing_names(wanted, keys, field))
            never_seen.difference_update(found)
            source = _sentence(wanted[0], found.get(wanted[0]))
            references = [text for name in wanted[1:] for text in _references(name, found.get(name))]
            reference_count = reference_count or len(references)
            if len(references) != reference_count:
                raise _BadRecord(f"{len(references)} references, where earlier {place}s have {reference_count}.")
        except (AmbiguousName, _BadRecord) as problem:
            raise UserError(f"{file}, {place} {number}: {problem}") from None
        yield Pair(number, source, references[0], tuple(references[1:]))
    if never_seen and reference_count:
        raise UserError(f"{file}: {missing_names(sorted(never_seen), keys, field)}")


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    for key, value in record.items():
        if isinstance(value, dict) and key.lower() == NESTED_KEY:
            return record | value
    return record


def _references(key: str, value: object) -> list[str]:
    return [_sentence(key, item) for item in (value or [None] if isinstance(value, list) else [value])]


def _sentence(key: str, value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise _BadRecord(f"the value of '{key}' is not text.")
    if len(value) > MAX_LINE_CHARACTERS:
        raise _BadRecord(f"the value of '{key}' is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise _BadRecord(f"the value of '{key}' holds half of a \\u surrogate pair.") from None
    return field_text(value)
