"""Workbooks of Excel and LibreOffice, read by calamine. Each sheet is then a table like any other."""

import io
import logging
from functools import partial

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sgcl.config.corpus import Column
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import field_text
from sgcl.corpus.reading.rows import SAMPLE_ROWS
from sgcl.corpus.reading.tables import find_header
from sgcl.errors import UserError, one_line

log = logging.getLogger(__name__)


def sheets_of(file: InputFile, columns: tuple[Column, ...]) -> list[InputFile]:
    """The visible sheets, as TSV without quoting. If some have a header with these `columns`, the others are notes."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(file.blocks())))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [sheet for name in names if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height]
    except CalamineError as error:
        raise UserError(f"{file} is damaged, locked by a password, or no spreadsheet ({one_line(error)}).") from None
    named = {f"{file}, sheet '{sheet.name}'" if len(sheets) > 1 else str(file): sheet for sheet in sheets}
    tables = [InputFile(name, partial(_as_tsv, sheet)) for name, sheet in named.items()]
    tops = [list(enumerate(_rows(sheet, SAMPLE_ROWS), 1)) for sheet in sheets]
    headed = [table for table, top in zip(tables, tops, strict=True) if find_header(table, top, columns)]
    for table in tables:
        if headed and table not in headed:
            log.warning(f"{table} is not read, since it lacks the header that other sheets have.")
    return headed or tables


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[str]]:
    # Whole numbers are stored as floats.
    rows = sheet.to_python(skip_empty_area=False, nrows=count)
    return [[f"{cell:.15g}" if isinstance(cell, float) else field_text(str(cell)) for cell in row] for row in rows]


def _as_tsv(sheet: CalamineSheet) -> io.BytesIO:
    return io.BytesIO("".join("\t".join(row) + "\n" for row in _rows(sheet)).encode())
