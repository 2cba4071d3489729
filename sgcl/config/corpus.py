"""Where one corpus lies, and in what form."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, StringConstraints, field_validator, model_validator

from sgcl.config.file_names import corpus_files, is_excluded, is_notice, matching, names_on_disk
from sgcl.config.section import Encoding, Label, Name, OneOrMore, Section
from sgcl.languages import primary_code

Column = PositiveInt | str
SIDE_FORMATS = ("text", "sgml", "wmt-xml")
FILE_FORMATS = ("tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "xliff", "po", "mo", "wmt-xml")
Format = Literal["text", "sgml", "tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "xliff", "po", "mo", "wmt-xml"]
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
    """One of: a file for each side, one file with both sides, or a sacreBLEU data set.

    A folder or a wildcard may stand in place of each file.
    """

    source: str | None = None
    """The source side, as plain text, SGML or WMT's XML."""
    target: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """The target side; a list gives several references."""
    file: str | None = None
    """A file with both sides, in one of `FILE_FORMATS`."""
    archive: str | None = None
    """A tar or zip file. `source`, `target` and `file` then name its members."""
    exclude: Annotated[list[Annotated[str, StringConstraints(pattern=r"[^./]")]], OneOrMore] = []
    """Files, folders or wildcards that a folder or a wildcard leaves out."""
    sacrebleu: str | None = None
    """The name of a sacreBLEU data set, such as `wmt14/full`."""
    format: Format | None = None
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
            form, unused = "`sacrebleu`", ("archive", "exclude", "format", "encoding", "undo", "columns", *_TABLE_KEYS)
        elif self.source:
            form, unused = "`source` and `target`", ("columns", *_TABLE_KEYS)
        elif self.format == "parquet":
            form, unused = "`format: parquet`", ("encoding", *_TABLE_KEYS)
        elif self.format == "xlsx":
            form, unused = "`format: xlsx`", ("encoding", "separator", "quoted")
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
        """The files, folders and wildcards on disk that this corpus is read from."""
        return [self.archive] if self.archive else self.file_names

    @property
    def files_on_disk(self) -> list[str]:
        return [file for location in self.locations for file in self.files_at(location)]

    def files_at(self, location: str) -> list[str]:
        """The files that one of its locations stands for. Where there are none, that is the location itself."""
        if self.archive or Path(location).is_file():
            return [location]
        base, pattern, names = names_on_disk(location)
        return [str(base / name) for name in self.chosen_among(base, matching(pattern, names))] or [location]

    def chosen_among(self, base: Path, found: dict[str, tuple[str, ...]]) -> list[str]:
        """Those files that are read, of the ones that `matching` found in a folder or an archive."""
        texts = [name for name, key in found.items() if not (key[-1] and is_notice(name))]
        chosen = corpus_files(found, self.format) if self.file else texts
        return [name for name in chosen if not is_excluded(base, name, self.exclude)]

    def wanted_columns(self, languages: tuple[str, str]) -> tuple[Column, ...]:
        """The source's, and then each target's."""
        return (self.columns.source, *self.columns.target) if self.columns else languages

    def is_swapped(self, source: str, target: str) -> bool:
        """Whether the source file's name has the target language's code, and the other way round."""
        files = [self.source, self.target[0]] if self.source else []
        endings = [Path(file).name.lower().split(".")[1:] for file in files]
        # The whole codes are tried too, since both sides may be of one language, as en-us and en-gb are.
        for form in (str, primary_code):
            own, other = form(source), form(target)
            if own != other and [set(map(form, parts)) & {own, other} for parts in endings] == [{other}, {own}]:
                return True
        return False

    def relocated(self, move: Callable[[str], str]) -> "Corpus":
        """The same corpus, with `move` applied to each of its locations."""
        if self.archive:
            return self.model_copy(update={"archive": move(self.archive)})
        moved = {key: move(location) for key in ("source", "file") if (location := getattr(self, key))}
        return self.model_copy(update={**moved, "target": [move(location) for location in self.target]})
