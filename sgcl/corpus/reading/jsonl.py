"""JSON Lines: an object a line, with the sentences at its top or under Hugging Face's `translation`."""

import json
from collections.abc import Iterator
from typing import Any

from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.corpus.reading.names import AmbiguousName, find_names, missing_names
from sgcl.errors import UserError

# A sentence that is a number keeps its spelling, and NaN is how pandas says that one is missing.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_LAYOUT = "JSON Lines needs one whole object on each line; `jq -c '.[]'` makes that from a JSON array."


class _BadRecord(Exception):
    pass


def read_jsonl(file: InputFile, encoding: str, wanted: tuple[str, ...]) -> Iterator[Pair]:
    never_seen = set(wanted)
    keys: tuple[str, ...] = ()
    reference_count = None
    for number, line in enumerate(decoded_lines(file, encoding), 1):
        if not line.strip():
            continue
        try:
            record = _parse(line)
            keys = tuple(record)
            found = {
                name: record[keys[position]]
                for name, position in zip(wanted, find_names(wanted, keys), strict=True)
                if position is not None
            }
            if record and not found:
                raise _BadRecord(missing_names(wanted, keys, "key"))
            never_seen.difference_update(found)
            source = _sentence(wanted[0], found.get(wanted[0]))
            references = [text for name in wanted[1:] for text in _references(name, found.get(name))]
            reference_count = reference_count or len(references)
            if len(references) != reference_count:
                raise _BadRecord(f"{len(references)} references, where earlier lines have {reference_count}.")
        except (AmbiguousName, _BadRecord) as problem:
            raise file.error(number, str(problem)) from None
        yield Pair(number, source, references[0], tuple(references[1:]))
    if never_seen and reference_count:
        raise UserError(f"{file}: {missing_names(sorted(never_seen), keys, 'key')}")


def _parse(line: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        raise _BadRecord(f"invalid JSON at column {error.colno} ({error.msg}). {_LAYOUT}") from None
    except RecursionError:
        raise _BadRecord("the JSON is nested too deeply.") from None
    if not isinstance(record, dict):
        raise _BadRecord(f"this is not an object. {_LAYOUT}")
    for key, value in record.items():
        if isinstance(value, dict) and key.lower() == "translation":
            return record | value
    return record


def _references(key: str, value: object) -> list[str]:
    return [_sentence(key, item) for item in (value or [None] if isinstance(value, list) else [value])]


def _sentence(key: str, value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise _BadRecord(f"the value of '{key}' is not text.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise _BadRecord(f"the value of '{key}' holds half of a \\u surrogate pair.") from None
    return single_spaced(value)
