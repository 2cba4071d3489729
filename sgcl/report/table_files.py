"""A table as TSV and as LaTeX. Both escape corpus text, so that it cannot run as a formula or a command."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from sgcl.report.parts import P_VALUE, Column, Table
from sgcl.runtime.tables import as_text

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # After the `\\` that ends a row, LaTeX would read these as its options.
        **{character: f"{{{character}}}" for character in "[*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        **dict.fromkeys(map(chr, [*range(0x20), *range(0x7F, 0xA0)]), " "),
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
# A long unbroken string, such as a URL, would run into the next column.
_LONG_RUN = re.compile(r"[!-~]{18}(?=[!-~]{6})")
_ROWS_OF_A_PAGE = 45


def tsv_text(table: Table) -> str:
    rows = ([_tsv_cell(column, row) for column in table.columns] for row in table.rows)
    writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerows([[column.key for column in table.columns], *rows])
    return text.getvalue()


def _tsv_cell(column: Column, row: Mapping[str, Any]) -> str:
    if column.format is not None:
        if pd.isna(row.get(column.key)):
            return ""
        number = float(row[column.key])
        return f"{number:.5g}" if column.format == P_VALUE else f"{round(number, 6) + 0:.12g}"
    return as_text(column.text(row))


def escape_latex(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", text.translate(_LATEX))


def latex_lines(table: Table) -> Iterator[str]:
    sentences = sum(column.language is not None for column in table.columns)
    is_long = bool(sentences) or len(table.rows) > _ROWS_OF_A_PAGE
    environment = "longtable" if is_long else "tabular"
    width = (1 - 0.12 * (len(table.columns) - sentences)) / max(sentences, 1) - 0.03
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{width:.2f}\linewidth}}"
    layout = (wrapped if one.language is not None else "l" if one.format is None else "r" for one in table.columns)
    yield f"% {table.title}. {table.note}".rstrip()
    yield r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs" + ",array,longtable" * is_long + "}."
    yield rf"\begin{{{environment}}}{{@{{}}{''.join(layout)}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(escape_latex(column.heading) for column in table.columns) + r" \\"
    yield r"\midrule" + r"\endhead" * is_long
    for number, row in enumerate(table.rows):
        if number and (sentences > 1 or row.get("opens_group")):
            yield r"\addlinespace"
        yield " & ".join(_latex_cell(column, row) for column in table.columns) + r" \\"
    yield r"\bottomrule"
    yield rf"\end{{{environment}}}"


def _latex_cell(column: Column, row: Mapping[str, Any]) -> str:
    text = ""
    for span in column.spans(row):
        escaped = r"\allowbreak{}".join(map(escape_latex, _LONG_RUN.sub("\\g<0>\n", span.text).split("\n")))
        text += rf"\textbf{{{escaped}}}" if span.marked else escaped
    return text if column.format is None else text.replace("-", "$-$")
