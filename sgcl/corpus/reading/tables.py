"""TSV and CSV: find the separator, the header and the columns, and hold every row to that shape."""

import logging
from collections.abc import Iterator
from itertools import chain, islice

from sgcl.config.corpus import Column, Corpus
from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_lines
from sgcl.corpus.reading.names import AmbiguousName, find_names, listing, same_code, same_language
from sgcl.corpus.reading.rows import SAMPLE_ROWS, Row, is_quoted, parse_quoted, read_rows, usual_width
from sgcl.errors import UserError

log = logging.getLogger(__name__)
SEPARATORS = ("\t", ",", ";")
_SIDE_NAMES = {"source", "src", "target", "tgt", "trg", "reference", "ref", "translation"}


def read_table(
    file: InputFile, corpus: Corpus, columns: tuple[Column, ...], languages: tuple[str, str]
) -> Iterator[Pair]:
    separator = corpus.separator or _find_separator(file, corpus.encoding, columns)
    quoted = corpus.quoted
    if quoted is None:
        is_csv = corpus.format == "csv" or separator in (",", ";")
        quoted = len(separator) == 1 and (is_csv or is_quoted(file, corpus.encoding, separator))
    rows = (row for row in read_rows(file, corpus.encoding, separator, quoted) if any(map(str.strip, row[1])))
    top = list(islice(rows, SAMPLE_ROWS))
    if not top:
        return
    if all(isinstance(column, int) for column in columns):
        positions = [int(column) - 1 for column in columns]
        header = None if corpus.header is False else _unnamed_header(top, positions, languages, corpus.header)
    else:
        header, positions = _named_header(file, top, columns)
    header_line, header_cells = header or (0, [])
    width = len(header_cells) or usual_width(cells for _, cells in top)
    if max(positions) >= width:
        raise UserError(
            f"{file} has no column {max(positions) + 1}: split at {separator!r}, its rows have {width}. "
            "Check `columns` and `separator`."
        )
    source, target, *more = positions
    if corpus.columns and isinstance(corpus.columns.source, int):
        _check_numbered_columns(file, header, top[0], source, languages)
    for line, cells in chain(top, rows):
        # Tables that were joined with `cat` repeat their header.
        if line <= header_line or cells == header_cells:
            continue
        if len(cells) != width:
            raise file.error(line, _wrong_width(len(cells), width, separator, line == top[0][0]))
        references = tuple(single_spaced(cells[position]) for position in more) if more else ()
        yield Pair(line, single_spaced(cells[source]), single_spaced(cells[target]), references)


def _check_numbered_columns(
    file: InputFile, header: Row | None, first_row: Row, source: int, languages: tuple[str, str]
) -> None:
    line, cells = header or first_row
    if header and [same_language(cells[source], code) for code in languages] == [False, True]:
        raise file.error(
            line,
            f"`columns` takes the source from the column '{cells[source].strip()}', "
            f"but the source language is '{languages[0]}'.",
        )
    if not header and len(cells) > 1 and not any(map(str.strip, cells[1:])):
        log.warning("%s, line %d may be a title. It is read as a pair with an empty side.", file, line)
    elif not header and all(any(same_language(cell, code) for cell in cells) for code in languages):
        log.warning("%s, line %d looks like a header, but is read as a pair. `header: true` skips it.", file, line)


def _wrong_width(count: int, width: int, separator: str, is_first: bool) -> str:
    if count > width:
        cause = f"A sentence may hold a {separator!r}: remove it, or put the cell in quotes."
    elif is_first:
        cause = "If this is a title, remove it, or set `header: true` if a header follows."
    else:
        cause = f"A {separator!r} is missing, a sentence holds a line break, or this is a note to remove."
    return f"the row has {count} cell{'s' if count > 1 else ''}, but the table has {width} columns. {cause}"


def _find_separator(file: InputFile, encoding: str, columns: tuple[Column, ...]) -> str:
    lines = list(islice(filter(str.strip, decoded_lines(file, encoding)), SAMPLE_ROWS))
    # The tab comes first: sentences are full of commas, but hardly hold tabs.
    if 2 * sum("\t" in line for line in lines) > len(lines) or not lines:
        return "\t"
    samples = {separator: _sample(lines, separator) for separator in SEPARATORS}
    if names := [column for column in columns if isinstance(column, str)]:
        for separator, rows in samples.items():
            for cells in rows:
                if len(cells) > 1 and all(any(same_language(name, cell) for cell in cells) for name in names):
                    return separator
    regular_rows = {}
    for separator, rows in samples.items():
        width = usual_width(cells for cells in rows if len(cells) > 1)
        regular_rows[separator] = sum(len(cells) == width for cells in rows)
    best, second = sorted(SEPARATORS, key=regular_rows.__getitem__, reverse=True)[:2]
    if 2 * regular_rows[best] < len(lines):
        raise UserError(
            f"{file}: no tab, comma or semicolon splits the rows evenly. Set `separator`; "
            "or, if the file holds one language, give it as `source` or `target`."
        )
    if regular_rows[best] == regular_rows[second]:
        raise UserError(f"{file}: both {best!r} and {second!r} split the rows evenly. Set `separator`.")
    return best


def _sample(lines: list[str], separator: str) -> list[list[str]]:
    # Shortened, so that an open quote cannot gather a cell past the parser's limit.
    shortened = (line[: MAX_LINE_CHARACTERS // (2 * SAMPLE_ROWS)] for line in lines)
    return list(parse_quoted(shortened, separator, strict=False))


def _named_header(file: InputFile, top: list[Row], columns: tuple[Column, ...]) -> tuple[Row, list[int]]:
    names = tuple(column for column in columns if isinstance(column, str))
    for line, cells in top:
        try:
            found = dict(zip(names, find_names(names, tuple(cells)), strict=True))
        except AmbiguousName as problem:
            raise file.error(line, str(problem)) from None
        positions = [found[column] if isinstance(column, str) else column - 1 for column in columns]
        if None not in positions:
            if positions[0] in positions[1:]:
                raise file.error(line, "`columns` gives the same column for both sides.")
            return (line, cells), [position for position in positions if position is not None]
    width = usual_width(cells for _, cells in top)
    line, cells = next(row for row in top if len(row[1]) == width)
    raise file.error(
        line,
        f"found no header with the columns {listing(names)}; the table starts with "
        f"{listing(map(single_spaced, cells))}. Give `columns` by name or number, "
        "such as `columns: {source: 1, target: 2}`.",
    )


def _unnamed_header(
    top: list[Row], positions: list[int], languages: tuple[str, str], is_promised: bool | None
) -> Row | None:
    """The header of a table whose columns are given by number."""
    width = usual_width(cells for _, cells in top)
    full = [
        row
        for row in top
        if len(row[1]) == width > max(positions) and all(row[1][position].strip() for position in positions)
    ]
    # Unless a header is promised, `eng` and `deu` stay a pair: dropping it would change corpora that were trained on.
    matches = same_language if is_promised else same_code
    # Further down, a row of such names would more likely be a dictionary's entry.
    for line, cells in full[: 3 if is_promised else 1]:
        names = [cells[position].strip().lower() for position in positions[:2]]
        if all(name in _SIDE_NAMES or any(matches(name, code) for code in languages) for name in names):
            return line, cells
    if not is_promised:
        return None
    return next((row for row in top if len(row[1]) == width and sum(map(bool, row[1])) > 1), top[0])
