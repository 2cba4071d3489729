"""JSON Lines: one object on each line."""

import json
from collections.abc import Iterator
from typing import Any

from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.corpus.reading.records import pairs_of_records

# A sentence that is a number keeps its spelling, and NaN is how pandas says that one is missing.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_LAYOUT = "JSON Lines needs one whole object on each line; `jq -c '.[]'` makes that from a JSON array."


def read_jsonl(file: InputFile, encoding: str, wanted: tuple[str, ...]) -> Iterator[Pair]:
    return pairs_of_records(file, _objects(file, encoding), wanted, "line", "key")


def _objects(file: InputFile, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(decoded_lines(file, encoding), 1):
        if not line.strip():
            continue
        try:
            record = _DECODER.decode(line)
        except json.JSONDecodeError as error:
            raise file.error(number, f"invalid JSON at column {error.colno} ({error.msg}). {_LAYOUT}") from None
        except RecursionError:
            raise file.error(number, "the JSON is nested too deeply.") from None
        if not isinstance(record, dict):
            raise file.error(number, f"this is not an object. {_LAYOUT}")
        yield number, record
