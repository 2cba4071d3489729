"""Where one corpus lies, and in what form."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, StringConstraints, model_validator

from sgcl.config.section import OneOrMore, Section

Column = PositiveInt | str


class Address(Section):
    """One place that serves a download."""

    url: Annotated[str, StringConstraints(pattern=r"^https?://")]
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]


class Columns(Section):
    """The columns of a table, by number from 1 or by name; the keys of a JSON Lines record."""

    source: Column
    target: Annotated[list[Column], OneOrMore, Field(min_length=1)]


class Corpus(Section):
    """One of: a file for each side, one file with both sides, or a sacreBLEU data set."""

    source: str | None = None
    """The source side, as plain text or SGML."""
    target: Annotated[list[str], OneOrMore] = []
    """The target side; a list gives several references."""
    file: str | None = None
    """A table, JSON Lines or TMX file with both sides."""
    archive: str | None = None
    """A tar or zip file. `source`, `target` and `file` then name its members, and may hold `*` or `[...]`."""
    sacrebleu: str | None = None
    """The name of a sacreBLEU data set, such as `wmt14/full`."""
    format: Literal["text", "sgml", "tsv", "csv", "jsonl", "tmx"] | None = None
    """By default, taken from the file's name."""
    columns: Columns | None = None
    """By default, the columns or keys that are named after the two languages."""
    header: bool | None = None
    """Whether a table whose columns are given by number has a header row."""
    separator: str | None = None
    """A table's separator, where the file leaves it open."""
    encoding: str = "utf-8"
    """The text encoding, such as `latin-1` or `gb18030`."""

    @model_validator(mode="after")
    def _has_one_form(self) -> "Corpus":
        forms = [bool(self.source or self.target), bool(self.file), bool(self.sacrebleu)]
        if sum(forms) != 1 or bool(self.source) != bool(self.target):
            raise ValueError("give both `source` and `target`, or `file`, or `sacrebleu`")
        return self

    @property
    def locations(self) -> list[str]:
        """The files on disk that this corpus is read from."""
        if self.archive:
            return [self.archive]
        return [location for location in (self.source, *self.target, self.file) if location]
