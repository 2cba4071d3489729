"""A file for each side, as plain text, SGML or WMT's XML, read in step."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from sgcl.config.corpus import Corpus
from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.corpus.reading.sgml import SGML_SUFFIXES, Segment, read_segments
from sgcl.corpus.reading.wmt_xml import is_wmt_xml, read_wmt_side
from sgcl.errors import UserError

_BOTH_SIDES_SUFFIXES = {".parquet", ".tmx", ".xlf", ".xliff"}
# People also use `.po` for Polish or Portuguese text, and `.xml` for SGML.
_BOTH_SIDES_MARKS = {".po": re.compile(rb'msgid\s*"'), ".xml": re.compile(rb"<(?:tmx|xliff)\b")}


def read_sides(files: Sequence[InputFile], corpus: Corpus, languages: tuple[str, str]) -> Iterator[Pair]:
    """The first file is the source, and the others are its references."""
    formats = [corpus.format or side_format(file, corpus.encoding) for file in files]
    has_segments = [form != "text" for form in formats]
    latest_segments: dict[InputFile, Segment] = {}

    def texts(file: InputFile, form: str, language: str) -> Iterator[str]:
        if form == "text":
            return decoded_lines(file, corpus.encoding)
        is_xml = form == "wmt-xml"
        segments = read_wmt_side(file, corpus.encoding, language) if is_xml else read_segments(file, corpus.encoding)
        return remembered(file, segments)

    def remembered(file: InputFile, segments: Iterator[Segment]) -> Iterator[str]:
        for segment in segments:
            latest_segments[file] = segment
            yield segment.text

    sides = [
        map(single_spaced, texts(file, form, languages[bool(position)]))
        for position, (file, form) in enumerate(zip(files, formats, strict=True))
    ]
    for number, row in enumerate(zip_longest(*sides), 1):
        if None in row:
            rests = [side if text is None else chain([text], side) for text, side in zip(row, sides, strict=True)]
            raise _unequal_sides(files, has_segments, number - 1, rests)
        if latest_segments:
            _check_same_segment(latest_segments)
        yield Pair(number, row[0], row[1], row[2:])


def holds_both_sides(file: InputFile) -> bool:
    if mark := _BOTH_SIDES_MARKS.get(file.suffix):
        return bool(mark.search(file.start()))
    return file.suffix in _BOTH_SIDES_SUFFIXES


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


def _unequal_sides(
    files: Sequence[InputFile], has_segments: Sequence[bool], in_common: int, rests: Sequence[Iterator[str]]
) -> UserError:
    counts = []
    surplus_has_text = False
    for file, segmented, rest in zip(files, has_segments, rests, strict=True):
        count = in_common
        for text in rest:
            count += 1
            surplus_has_text |= bool(text)
        counts.append(f"{file} has {count:,} {'segment' if segmented else 'line'}{'' if count == 1 else 's'}")
    hint = "" if surplus_has_text else " The extra ones at the end are empty."
    return UserError(f"The sides are of unequal length: {', '.join(counts)}.{hint}")
