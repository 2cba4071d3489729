"""A file for each side, as plain text or SGML, read in step."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from sgcl.config.corpus import Corpus
from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.corpus.reading.sgml import SGML_SUFFIXES, Segment, read_segments
from sgcl.errors import UserError


def read_sides(files: Sequence[InputFile], corpus: Corpus) -> Iterator[Pair]:
    """The first file is the source, and the others are its references."""
    is_sgml = [corpus.format == "sgml" if corpus.format else file.suffix in SGML_SUFFIXES for file in files]
    latest_segments: dict[InputFile, Segment] = {}

    def segment_texts(file: InputFile) -> Iterator[str]:
        for segment in read_segments(file, corpus.encoding):
            latest_segments[file] = segment
            yield segment.text

    sides = [
        map(single_spaced, segment_texts(file) if sgml else decoded_lines(file, corpus.encoding))
        for file, sgml in zip(files, is_sgml, strict=True)
    ]
    for number, row in enumerate(zip_longest(*sides), 1):
        if None in row:
            rests = [side if text is None else chain([text], side) for text, side in zip(row, sides, strict=True)]
            raise _unequal_sides(files, is_sgml, number - 1, rests)
        if latest_segments:
            _check_same_segment(latest_segments)
        yield Pair(number, row[0], row[1], row[2:])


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
    files: Sequence[InputFile], is_sgml: Sequence[bool], in_common: int, rests: Sequence[Iterator[str]]
) -> UserError:
    counts = []
    surplus_has_text = False
    for file, sgml, rest in zip(files, is_sgml, rests, strict=True):
        count = in_common
        for text in rest:
            count += 1
            surplus_has_text |= bool(text)
        counts.append(f"{file} has {count:,} {'segment' if sgml else 'line'}{'' if count == 1 else 's'}")
    hint = "" if surplus_has_text else " The extra ones at the end are empty."
    return UserError(f"The sides are of unequal length: {', '.join(counts)}.{hint}")
