"""Parquet, read by pyarrow a few rows at a time. Only the columns with the sentences are decoded."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from sgcl.config.corpus import Column
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading.files import BLOCK_BYTES, InputFile, reported_as
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS
from sgcl.corpus.reading.names import AmbiguousName, find_names, missing_names
from sgcl.corpus.reading.records import NESTED_KEY, pairs_of_records
from sgcl.errors import UserError

_SIGNATURE = b"PAR1"
_BATCH_ROWS = 100
_BYTES_PER_CHARACTER_AT_MOST = 4
# Hugging Face's layout for rows that differ in their languages has these two lists under `translation`.
_VARIABLE_LANGUAGES = {"language", NESTED_KEY}


def read_parquet(file: InputFile, columns: tuple[Column, ...]) -> Iterator[Pair]:
    if file.start().startswith(b"version https://git-lfs"):
        raise UserError(f"{file} is not Parquet, but a Git LFS pointer. Run `git lfs pull`.")
    with _seekable(file) as stream:
        try:
            table = ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            wanted = tuple(_name(file, table.schema_arrow.names, column) for column in columns)
            needed = _needed_columns(file, table.schema_arrow, wanted)
            _check_sizes(file, table, needed)
            rows = enumerate(_rows(table, needed), 1)
            yield from pairs_of_records(file, rows, wanted, "row", "column", may_lack_both=True)
        except UnicodeDecodeError:
            raise UserError(f"{file} holds text that is not valid UTF-8, which Parquet requires.") from None
        except (pa.ArrowException, OSError) as error:
            raise UserError(f"{file} is cut short, damaged or not Parquet ({str(error).strip()}).") from None


@contextmanager
def _seekable(file: InputFile) -> Iterator[IO[bytes]]:
    """Parquet's index lies at its end, so a compressed file or an archive's member is first unpacked."""
    if not file.archive:
        with reported_as(str(file)), file.open() as stored:
            if stored.read(len(_SIGNATURE)) == _SIGNATURE:
                yield stored
                return
    with file.stream() as stream, TemporaryFile(prefix="sgcl-") as unpacked:
        shutil.copyfileobj(stream, unpacked)
        yield unpacked


def _name(file: InputFile, names: list[str], column: Column) -> str:
    if isinstance(column, str):
        return column
    if column > len(names):
        raise UserError(f"{file} has no column {column}, only {len(names)}. Check `columns`.")
    return names[column - 1]


def _needed_columns(file: InputFile, schema: pa.Schema, wanted: tuple[str, ...]) -> list[str]:
    nested = next((one for one in schema if one.name.lower() == NESTED_KEY and pa.types.is_nested(one.type)), None)
    inner = [one.name for one in nested.type] if nested is not None and pa.types.is_struct(nested.type) else []
    try:
        outer = find_names(wanted, tuple(schema.names))
        inside = find_names(wanted, tuple(inner))
    except AmbiguousName as problem:
        raise UserError(f"{file}: {problem}") from None
    if nested is not None and (pa.types.is_map(nested.type) or set(inner) == _VARIABLE_LANGUAGES):
        return [nested.name]
    needed = []
    for name, outer_position, inner_position in zip(wanted, outer, inside, strict=True):
        # `translation` comes first, since a row's `id` is no Indonesian text.
        if nested is not None and inner_position is not None:
            needed.append(f"{nested.name}.{inner[inner_position]}")
        elif outer_position is not None and not (inner and schema.names[outer_position].lower() == "id"):
            needed.append(schema.names[outer_position])
        else:
            raise UserError(f"{file}: {missing_names([name], [*schema.names, *inner], 'column')}")
    return needed


def _check_sizes(file: InputFile, table: ParquetFile, needed: list[str]) -> None:
    """Check the sizes in the file's index, so that a cell of gigabytes is never unpacked."""
    for group in map(table.metadata.row_group, range(table.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            is_needed = any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in needed)
            allowed = max(chunk.num_values, 1) * MAX_LINE_CHARACTERS * _BYTES_PER_CHARACTER_AT_MOST
            if is_needed and chunk.total_uncompressed_size > allowed:
                limit = f"the limit of {MAX_LINE_CHARACTERS:,} characters"
                raise UserError(f"{file}: a value of '{chunk.path_in_schema}' is longer than {limit}.")


def _rows(table: ParquetFile, needed: list[str]) -> Iterator[dict[str, Any]]:
    # Group by group: over a whole file, pyarrow keeps what it has read in memory.
    for group in range(table.num_row_groups):
        for batch in table.iter_batches(_BATCH_ROWS, [group], needed, use_threads=False):
            yield from map(_plain_row, batch.to_pylist())


def _plain_row(row: dict[str, Any]) -> dict[str, Any]:
    """The row as JSON Lines would have it."""
    plain: dict[str, Any] = {}
    for key, value in row.items():
        if key.lower() == NESTED_KEY and (texts := _by_language(value)) is not None:
            plain |= {language: _text(text) for language, text in texts.items()}
        else:
            plain[key] = _text(value)
    return plain


def _by_language(value: Any) -> dict[str, Any] | None:
    if isinstance(value, dict) and value.keys() == _VARIABLE_LANGUAGES:
        value = list(zip(value["language"] or (), value[NESTED_KEY] or (), strict=False))
    if isinstance(value, list) and all(isinstance(item, tuple) for item in value):
        # Of several translations into one language, the first is taken.
        return {str(language): text for language, text in reversed(value)}
    return value if isinstance(value, dict) else None


def _text(value: Any) -> Any:
    # Older writers store text as bytes.
    return value.decode() if isinstance(value, bytes) else value
