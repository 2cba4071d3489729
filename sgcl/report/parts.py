"""What a section is made of. All strings are plain text: each output format does its own escaping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from sgcl.runtime.tables import shown_p_value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Formats that Python lacks.
P_VALUE, SECONDS = "p", "h:mm:ss"
# A metric of the user's may have any scale.
OWN_SCORE = ".4g"


class Span(NamedTuple):
    text: str
    marked: bool = False


class Column(NamedTuple):
    key: str
    """The column's key in each row, and its header in the TSV file."""
    heading: str
    format: str | None = None
    """The number format, for a column of numbers."""
    language: str | None = None
    """The language code, for a column of sentences."""

    def text(self, row: Mapping[str, Any]) -> str:
        return "".join(span.text for span in self.spans(row))

    def spans(self, row: Mapping[str, Any]) -> list[Span]:
        """The cell as it is shown."""
        value: Any = row.get(self.key)
        if isinstance(value, list):
            return value
        if pd.isna(value):
            return []
        if self.format == P_VALUE:
            return [Span(shown_p_value(value))]
        if self.format == SECONDS:
            minutes, seconds = divmod(round(value), 60)
            return [Span(f"{minutes // 60}:{minutes % 60:02}:{seconds:02}")]
        return [Span(str(value) if self.format is None else format(value, self.format))]


@dataclass
class Table:
    name: str
    title: str
    columns: list[Column]
    rows: Sequence[Mapping[str, Any]]
    note: str = ""
    folded: bool = False
    searchable: bool = False


@dataclass
class Chart:
    name: str
    title: str
    figure: "Figure"
    note: str = ""


@dataclass
class Listing:
    title: str
    text: str


@dataclass
class Section:
    title: str
    parts: list[str | Table | Chart | Listing]
    """A string is a paragraph, in which backticks enclose names."""
