"""Where one corpus lies, and in what form."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, StringConstraints, field_validator, model_validator

from sgcl.config.section import Encoding, Label, Name, OneOrMore, Section

Column = PositiveInt | str
SIDE_FORMATS = ("text", "sgml", "wmt-xml")
FILE_FORMATS = ("tsv", "csv", "jsonl", "parquet", "tmx", "xliff", "po", "wmt-xml")
_TABLE_KEYS = ("header", "separator", "quoted")
# These say how a corpus is used, and do not change what is read.
TRAINING_KEYS = ("name", "weight", "trusted")
USE_KEYS = (*TRAINING_KEYS, "tag")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


class Address(Section):
    """One place that serves a download."""

    url: Annotated[str, StringConstraints(pattern=r"^https?://")]
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]


class Columns(Section):
    """The columns of a table, by number from 1 or by name; or a file's keys or language codes."""

    source: Column
    target: Annotated[list[Column], OneOrMore, Field(min_length=1)]

    @field_validator("source", "target", mode="before")
    @classmethod
    def _counts_from_one(cls, given: Any) -> Any:
        # Otherwise 0 would pass as the name "0".
        for column in given if isinstance(given, list) else [given]:
            if isinstance(column, bool):
                raise ValueError("put a name such as 'no' in quotes")
            if isinstance(column, int) and column < 1:
                raise ValueError("columns are counted from 1")
        return given

    @model_validator(mode="after")
    def _are_distinct(self) -> "Columns":
        if len({self.source, *self.target}) <= len(self.target):
            raise ValueError("a column is given twice")
        return self


class Corpus(Section):
    """One of: a file for each side, one file with both sides, or a sacreBLEU data set."""

    source: str | None = None
    """The source side, as plain text, SGML or WMT's XML."""
    target: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """The target side; a list gives several references."""
    file: str | None = None
    """A file with both sides, in one of `FILE_FORMATS`."""
    archive: str | None = None
    """A tar or zip file. `source`, `target` and `file` then name its members, and may hold `*` or `[...]`."""
    sacrebleu: str | None = None
    """The name of a sacreBLEU data set, such as `wmt14/full`."""
    format: Literal["text", "sgml", "tsv", "csv", "jsonl", "parquet", "tmx", "xliff", "po", "wmt-xml"] | None = None
    """By default, taken from the file's name."""
    columns: Columns | None = None
    """By default, the columns or keys that are named after the two languages."""
    header: bool | None = None
    """Whether a table whose columns are given by number has a header row."""
    separator: str | None = None
    """A table's separator, where the file leaves it open."""
    quoted: bool | None = None
    """Whether quotes around a table's cells are removed. By default, in CSV and a spreadsheet's TSV."""
    encoding: Encoding = "utf-8"
    """The text encoding, such as `latin-1` or `gb18030`."""
    undo: Annotated[list[Literal["escaping", "subwords"]], OneOrMore] = []
    """What an earlier tool did to the text, and reading reverses."""
    name: Name | None = None
    """What tables call this training corpus. By default, its file's name."""
    weight: Annotated[float, Field(ge=0.001, le=1000)] = 1
    """How often each of its pairs is trained on, beside a pair of weight 1."""
    trusted: bool = False
    """No score drops its pairs. The rules still do."""
    tag: Label | None = None
    """A mark before each of its sources, from which the model can tell the domain."""

    @field_validator("separator")
    @classmethod
    def _can_separate(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        if not separator or set(separator) & set('"\r\n'):
            raise ValueError("a separator cannot be empty, or hold a quote or a line break")
        return _SEPARATOR_NAMES.get(separator.lower(), separator)

    @model_validator(mode="after")
    def _has_one_form(self) -> "Corpus":
        forms = [bool(self.source or self.target), bool(self.file), bool(self.sacrebleu)]
        if sum(forms) != 1 or bool(self.source) != bool(self.target):
            raise ValueError("give both `source` and `target`, or `file`, or `sacrebleu`")
        return self

    @model_validator(mode="after")
    def _keys_fit_form(self) -> "Corpus":
        unused: tuple[str, ...] = ()
        if self.sacrebleu:
            form, unused = "`sacrebleu`", ("archive", "format", "encoding", "undo", "columns", *_TABLE_KEYS)
        elif self.source:
            form, unused = "`source` and `target`", ("columns", *_TABLE_KEYS)
        elif self.format == "parquet":
            form, unused = "`format: parquet`", ("encoding", *_TABLE_KEYS)
        elif self.format not in (None, "tsv", "csv"):
            form, unused = f"`format: {self.format}`", _TABLE_KEYS
        for key in unused:
            if getattr(self, key) != Corpus.model_fields[key].default:
                raise ValueError(f"`{key}` has no meaning with {form}")
        if self.format and self.format not in (SIDE_FORMATS if self.source else FILE_FORMATS):
            needed = "`file`" if self.source else "`source` and `target`"
            raise ValueError(f"`format: {self.format}` goes with {needed}")
        return self

    @model_validator(mode="after")
    def _table_keys_agree(self) -> "Corpus":
        columns = [self.columns.source, *self.columns.target] if self.columns else []
        if self.header is False and not (columns and all(isinstance(column, int) for column in columns)):
            raise ValueError("with `header: false`, give `columns` by number")
        if self.quoted and len(self.separator or "") > 1:
            raise ValueError("`quoted: true` needs a `separator` of one character")
        return self

    @property
    def origin(self) -> str:
        """The file or data set by which messages name it. Of two files, it is the source."""
        return str(self.sacrebleu or self.file or self.source)

    @property
    def file_names(self) -> list[str]:
        """Its files, or its members of `archive`. A source comes before its targets."""
        return [name for name in (self.file, self.source, *self.target) if name]

    @property
    def locations(self) -> list[str]:
        """The files on disk that this corpus is read from."""
        return [self.archive] if self.archive else self.file_names

    def relocated(self, move: Callable[[str], str]) -> "Corpus":
        """The same corpus, with `move` applied to each of its locations."""
        if self.archive:
            return self.model_copy(update={"archive": move(self.archive)})
        moved = {key: move(location) for key in ("source", "file") if (location := getattr(self, key))}
        return self.model_copy(update={**moved, "target": [move(location) for location in self.target]})
