"""A table's lines to rows of cells, with or without quoting."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_lines

if TYPE_CHECKING:
    from _csv import Reader

Row = tuple[int, list[str]]
SAMPLE_ROWS = 100
MAX_LINES_IN_CELL = 100
_QUOTED_CELL = r'"[^"]*(?:""[^"]*)*"'


def usual_width(rows: Iterable[list[str]]) -> int:
    """The most frequent number of cells among rows that are not empty."""
    widths = Counter(len(cells) for cells in rows if any(map(str.strip, cells)))
    return max(widths, key=widths.__getitem__, default=0)


def parse_quoted(lines: Iterable[str], separator: str, strict: bool) -> "Reader":
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    # The csv module would end a row at a carriage return.
    ended = (line.rstrip(" \r").replace("\r", " ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def read_rows(file: InputFile, encoding: str, separator: str, quoted: bool) -> Iterator[Row]:
    """Each row with the line where it starts."""
    lines = decoded_lines(file, encoding)
    if not quoted:
        yield from enumerate((line.split(separator) for line in lines), 1)
        return
    reader = parse_quoted(lines, separator, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise file.error(
            start,
            'a quote opens a cell and does not close it. In a quoted cell, write " as "". '
            "If quotes are plain text in this file, set `quoted: false`.",
        ) from None


def is_quoted(file: InputFile, encoding: str, separator: str) -> bool:
    """Whether a spreadsheet quoted this table. In the TSV of MT corpora, quotes are text.

    No single cell can tell, since a whole sentence may stand in quotes. A spreadsheet, though, leaves no
    quote anywhere outside a quoted cell, and most corpora do so within a few lines.
    """
    lines = (line.rstrip("\r") for line in decoded_lines(file, encoding))
    top = list(islice(lines, SAMPLE_ROWS))
    width = usual_width(line.split(separator) for line in top)
    cell = rf'{_QUOTED_CELL}|[^"{re.escape(separator)}]*'
    well_quoted = re.compile(rf"(?:{cell})(?:{re.escape(separator)}(?:{cell}))*")
    has_escapes = has_bare_text = has_bare_comma = False
    rows = quoted_rows = first_quoted_line = 0
    all_quoted_have_commas = True
    for rows, record in enumerate(_records(chain(top, lines)), 1):
        bare = record
        if '"' in record:
            if not well_quoted.fullmatch(record):
                return False
            contents = [text[1:-1] for text in re.findall(_QUOTED_CELL, record)]
            if _swallows_cells(record, contents, separator, width):
                return False
            has_escapes |= any(mark in text for text in contents for mark in ('"', "\n", separator))
            all_quoted_have_commas &= all("," in text for text in contents)
            quoted_rows += 1
            first_quoted_line = first_quoted_line or rows
            bare = re.sub(_QUOTED_CELL, "", record)
        has_bare_text = has_bare_text or any(map(str.isalpha, bare))
        has_bare_comma = has_bare_comma or "," in bare
    if not quoted_rows:
        return False
    if has_escapes or not has_bare_text:
        return True
    # Excel also quotes each cell that holds a comma, and some programs quote whole columns.
    if (all_quoted_have_commas and not has_bare_comma) or quoted_rows > max(rows / 2, 2):
        raise file.error(
            first_quoted_line,
            "cells stand in quotes that may be a spreadsheet's or part of the text. "
            "Set `quoted: true` to remove them, or `quoted: false` to keep them.",
        )
    return False


def _records(lines: Iterator[str]) -> Iterator[str]:
    """Lines, joined where a quote is left open."""
    for record in lines:
        if record.count('"') % 2:
            for line in islice(lines, MAX_LINES_IN_CELL):
                record += f"\n{line}"
                if line.count('"') % 2:
                    break
        yield record


def _swallows_cells(record: str, contents: list[str], separator: str, width: int) -> bool:
    """Whether a quotation merely opens in one sentence and closes in another."""
    if any(separator in text and "\n" in text for text in contents):
        return True
    spans_cells = any(separator in text or "\n" in text for text in contents)
    return spans_cells and all(line.count(separator) == width - 1 for line in record.split("\n"))
