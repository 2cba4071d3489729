"""Read a corpus in whatever form it comes, as a stream of numbered pairs. See docs/reference/formats.md."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from sgcl.config.corpus import FILE_FORMATS, Corpus
from sgcl.config.file_names import FORMAT_OF_SUFFIX
from sgcl.corpus.origins import Part
from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.prepared_text import undone
from sgcl.corpus.reading.entries import finished_pairs
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.jsonl import read_jsonl
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.corpus.reading.locating import locate_file, locate_parts
from sgcl.corpus.reading.sides import read_sides, side_format
from sgcl.corpus.reading.tables import read_table
from sgcl.corpus.reading.tmx import read_tmx
from sgcl.corpus.reading.wmt_xml import ROOT_TAG, read_wmt_xml
from sgcl.corpus.reading.xliff import read_xliff
from sgcl.corpus.reading.xml_units import root_tag
from sgcl.errors import UserError

_FORMAT_OF_ROOT = {"xliff": "xliff", ROOT_TAG: "wmt-xml"}
_SHEET_AS_TSV = {"separator": "\t", "quoted": False, "encoding": "utf-8"}
_COUNTED_IN = {
    **dict.fromkeys(["xliff", "wmt-xml", "sgml"], "segment"),
    **dict.fromkeys(["parquet", "xlsx"], "row"),
    "tmx": "unit",
    "mo": "entry",
}


def read_corpus(
    corpus: Corpus, source_language: str, target_language: str, parts: list[Part] | None = None
) -> Iterator[Pair]:
    """Every pair of a corpus on disk, those with an empty side included.

    Line numbers run on from file to file. `parts` is filled anew with each file as it is reached, so that `place_of`
    can tell where a pair stands. Formats that mark entries as unfinished leave those out, and count them there.
    """
    languages = source_language, target_language
    parts = [] if parts is None else parts
    parts.clear()
    with ExitStack() as open_archives:
        last_line = 0
        for files, form in _with_formats(locate_parts(corpus, open_archives), corpus, languages):
            parts.append(part := Part(str(files[0]), last_line, _COUNTED_IN.get(form, "line")))
            if corpus.file:
                pairs = _read_both_sides(files[0], form, corpus, languages, part.skipped)
            else:
                pairs = read_sides(files, corpus, languages)
            if corpus.undo:
                pairs = (undone(pair, corpus.undo) for pair in pairs)
            offset = last_line
            for pair in pairs:
                last_line = offset + pair.line
                yield Pair(last_line, *pair[1:]) if offset else pair


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The single-spaced lines of one text file, which may be compressed."""
    with ExitStack() as open_archives:
        yield from lines_of(locate_file(path, open_archives), encoding)


def lines_of(file: InputFile, encoding: str) -> Iterator[str]:
    return map(single_spaced, decoded_lines(file, encoding))


def _with_formats(
    parts: list[list[InputFile]], corpus: Corpus, languages: tuple[str, str]
) -> Iterator[tuple[list[InputFile], str]]:
    for files in parts:
        form = corpus.format or (_format_of if corpus.file else side_format)(files[0], corpus.encoding)
        if form == "xlsx":
            from sgcl.corpus.reading.spreadsheets import sheets_of

            yield from (([sheet], form) for sheet in sheets_of(files[0], corpus.wanted_columns(languages)))
        else:
            yield files, form


def _format_of(file: InputFile, encoding: str) -> str:
    if not (form := FORMAT_OF_SUFFIX.get(file.suffix)):
        raise UserError(f"{file}: the name does not tell the format. Set `format` to one of {', '.join(FILE_FORMATS)}.")
    return _FORMAT_OF_ROOT.get(root_tag(file, encoding), "tmx") if form == "xml" else form


def _read_both_sides(
    file: InputFile, form: str, corpus: Corpus, languages: tuple[str, str], skipped: Counter[str]
) -> Iterator[Pair]:
    wanted = corpus.wanted_columns(languages)
    names = tuple(map(str, wanted))
    # Libraries take a while to load, so each waits for a file that needs it.
    match form:
        case "tsv" | "csv":
            return read_table(file, corpus, languages)
        case "xlsx":
            return read_table(file, corpus.model_copy(update=_SHEET_AS_TSV), languages)
        case "jsonl":
            return read_jsonl(file, corpus.encoding, names)
        case "tmx":
            return read_tmx(file, corpus.encoding, names, skipped)
        case "wmt-xml":
            return read_wmt_xml(file, corpus.encoding, names, skipped)
        case "xliff":
            return finished_pairs(read_xliff(file, corpus.encoding, names), skipped)
        case "po" | "mo":
            from sgcl.corpus.reading.gettext_files import read_mo, read_po

            return finished_pairs((read_po if form == "po" else read_mo)(file, corpus.encoding, names), skipped)
        case _:
            from sgcl.corpus.reading.parquet import read_parquet

            return read_parquet(file, wanted)
