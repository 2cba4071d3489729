"""A file for each side, as plain text, SGML or WMT's XML, read in step."""

import re
from collections.abc import Iterator, Sequence

from sgcl.config.corpus import Corpus
from sgcl.config.file_names import FORMAT_OF_SUFFIX
from sgcl.corpus.pairs import Pair, own_text, single_spaced
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines, in_step
from sgcl.corpus.reading.sgml import SGML_SUFFIXES, Segment, read_segments
from sgcl.corpus.reading.wmt_xml import is_wmt_xml, read_wmt_side
from sgcl.errors import UserError

# People also use `.po` for Polish or Portuguese text, `.mo` for Moldavian, and `.xml` for SGML.
_BOTH_SIDES_MARKS = {"po": rb'msgid\s*"', "mo": rb"^\xde\x12\x04\x95|^\x95\x04\x12\xde", "xml": rb"<(?:tmx|xliff)\b"}


def read_sides(files: Sequence[InputFile], corpus: Corpus, languages: tuple[str, str]) -> Iterator[Pair]:
    """The first file is the source, and the others are its references."""
    formats = [corpus.format or side_format(file, corpus.encoding) for file in files]
    latest_segments: dict[InputFile, Segment] = {}

    def texts(file: InputFile, form: str, language: str) -> Iterator[str]:
        if form == "text":
            return map(own_text, decoded_lines(file, corpus.encoding))
        is_xml = form == "wmt-xml"
        segments = read_wmt_side(file, corpus.encoding, language) if is_xml else read_segments(file, corpus.encoding)
        return remembered(file, segments)

    def remembered(file: InputFile, segments: Iterator[Segment]) -> Iterator[str]:
        for segment in segments:
            latest_segments[file] = segment
            yield single_spaced(segment.text)

    sides = [
        texts(file, form, languages[bool(position)])
        for position, (file, form) in enumerate(zip(files, formats, strict=True))
    ]
    for number, row in enumerate(in_step(files, sides, "line" if "text" in formats else "segment"), 1):
        if latest_segments:
            _check_same_segment(latest_segments)
        yield Pair(number, row[0], row[1], row[2:])


def holds_both_sides(file: InputFile) -> bool:
    if (form := FORMAT_OF_SUFFIX.get(file.suffix)) in _BOTH_SIDES_MARKS:
        return bool(re.search(_BOTH_SIDES_MARKS[form], file.start()))
    return form in ("parquet", "tmx", "xliff", "xlsx")


def side_format(file: InputFile, encoding: str) -> str:
    if holds_both_sides(file):
        raise UserError(f"{file} holds both languages. Give it as `file`, in place of `source` and `target`.")
    if file.suffix not in SGML_SUFFIXES:
        return "text"
    return "wmt-xml" if file.suffix == ".xml" and is_wmt_xml(file, encoding) else "sgml"


def _check_same_segment(segments: dict[InputFile, Segment]) -> None:
    (first_file, first), *others = segments.items()
    for file, segment in others:
        if not first.corresponds_to(segment):
            raise UserError(
                f"The sides do not line up: {first_file}, line {first.line}, has {first} "
                f"where {file}, line {segment.line}, has {segment}. "
                "Each side needs the same segments in the same order."
            )
