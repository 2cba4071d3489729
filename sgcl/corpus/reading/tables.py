"""TSV and CSV: find the separator, the header and the columns, and hold every row to that shape."""

import logging
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from sgcl.config.corpus import Column, Corpus
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_lines, field_text
from sgcl.corpus.reading.names import AmbiguousName, find_names, fitting_names, is_a_language, listing
from sgcl.corpus.reading.rows import SAMPLE_ROWS, Row, is_quoted, parse_quoted, read_rows, usual_width
from sgcl.errors import UserError

log = logging.getLogger(__name__)
SEPARATORS = ("\t", ",", ";")
_SIDE_NAMES = {
    **dict.fromkeys(["source", "src", "source text", "original"], 0),
    **dict.fromkeys(["target", "tgt", "trg", "target text", "reference", "ref", "translation"], 1),
}


def read_table(file: InputFile, corpus: Corpus, languages: tuple[str, str]) -> Iterator[Pair]:
    columns = corpus.wanted_columns(languages)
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
        header = None if corpus.header is False else _header_above(file, top, positions, languages, corpus.header)
    else:
        header, positions = find_header(file, top, columns) or _unnamed_columns(file, top, corpus, languages)
    if not header and len(top[0][1]) > 1 and not any(map(str.strip, top[0][1][1:])):
        log.warning("%s, line %d may be a title. It is read as a pair with an empty side.", file, top[0][0])
    header_line, header_cells = header or (0, [])
    width = len(header_cells) or usual_width(cells for _, cells in top)
    if max(positions) >= width:
        raise UserError(
            f"{file} has no column {max(positions) + 1}: split at {separator!r}, its rows have {width}. "
            "Check `columns` and `separator`."
        )
    source, target, *more = positions
    for line, cells in chain(top, rows):
        # Tables that were joined with `cat` repeat their header.
        if line <= header_line or cells == header_cells:
            continue
        if len(cells) != width:
            raise file.error(line, _wrong_width(len(cells), width, separator, line == top[0][0]))
        references = tuple(field_text(cells[position]) for position in more) if more else ()
        yield Pair(line, field_text(cells[source]), field_text(cells[target]), references)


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
    for separator, rows in samples.items():
        if find_header(file, [(1, cells) for cells in rows if len(cells) > 1], columns):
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


def find_header(file: InputFile, top: list[Row], columns: tuple[Column, ...]) -> tuple[Row, list[int]] | None:
    """The first row that has each of the columns that are given by name, and the positions of all."""
    names = tuple(column for column in columns if isinstance(column, str))
    for line, cells in top if names else ():
        if all(fitting_names(name, names, cells) for name in names):
            try:
                found = dict(zip(names, find_names(names, tuple(cells)), strict=True))
            except AmbiguousName as problem:
                raise file.error(line, str(problem)) from None
            positions = [(found[column] or 0) if isinstance(column, str) else column - 1 for column in columns]
            if positions[0] in positions[1:]:
                raise file.error(line, "`columns` gives the same column for both sides.")
            return (line, cells), positions
    return None


def _unnamed_columns(
    file: InputFile, top: list[Row], corpus: Corpus, languages: tuple[str, str]
) -> tuple[Row | None, list[int]]:
    """Without `columns`: those that are called source and target, or else the only two that hold words."""
    width = usual_width(cells for _, cells in top)
    rows = [row for row in top if len(row[1]) == width]
    positions = [position for position in range(width) if any(cells[position].strip() for _, cells in rows)]
    line, cells = next((row for row in rows if sum(map(bool, row[1])) > 1), rows[0])
    if not corpus.columns:
        for row in top[:10]:
            sides = [_SIDE_NAMES.get(cell.strip().lower()) for cell in row[1]]
            # Elsewhere among other columns, `source` may tell where a sentence was found.
            if sides.count(0) == sides.count(1) == 1 and (len(positions) == 2 or (0, 1) in pairwise(sides)):
                return row, [sides.index(0), sides.index(1)]
        body = [cells for _, cells in rows[1:] or rows]
        has_words = all(any(map(str.isalpha, "".join(row[position] for row in body))) for position in positions)
        names_languages = all(is_a_language(cells[position], languages) for position in positions)
        if len(positions) == 2 and has_words and not names_languages:
            return _header_above(file, top, positions, languages, corpus.header), positions
    raise file.error(
        line,
        f"found no header with the columns {listing(map(str, corpus.wanted_columns(languages)))}; the table starts "
        f"with {listing(map(field_text, cells))}. Add such a header, or give `columns` by name or number, "
        "such as `columns: {source: 1, target: 2}`.",
    )


def _header_above(
    file: InputFile, top: list[Row], positions: list[int], languages: tuple[str, str], is_promised: bool | None
) -> Row | None:
    """The header of columns that were not found by it."""
    width = usual_width(cells for _, cells in top)
    rows = [row for row in top if len(row[1]) == width > max(positions)]
    full = [row for row in rows if all(row[1][position].strip() for position in positions)]
    # Further down, a row of such names would more likely be a dictionary's entry.
    for line, cells in full[: 3 if is_promised else 1]:
        names = [cells[position].strip() for position in positions[:2]]
        source, target = (fitting_names(code, languages, names) for code in languages)
        if source == [1] and target == [0]:
            problem = f"`columns` takes the source from the column '{names[0]}', but that is not '{languages[0]}'."
            raise file.error(line, f"{problem} If this row is a pair, set `header: false`.")
        is_named = [0 in source, 1 in target]
        if all(named or name.lower() in _SIDE_NAMES for named, name in zip(is_named, names, strict=True)):
            return line, cells
    return next((row for row in rows if sum(map(bool, row[1])) > 1), top[0]) if is_promised else None
