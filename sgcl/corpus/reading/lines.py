"""Bytes to lines. LF ends a line, and CR only in a file without LF: real corpora hold other breaks in sentences."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from sgcl.config.section import text_encoding
from sgcl.corpus.pairs import own_text, single_spaced
from sgcl.corpus.reading.files import BLOCK_BYTES, InputFile
from sgcl.errors import UserError
from sgcl.wording import counted

MAX_LINE_CHARACTERS = 10_000_000
MAX_EMPTY_LINES = 1_000_000
# It takes the place of bytes that cannot be decoded, which tells their line. No valid text has half a surrogate pair.
_UNDECODABLE = "\udfff"
codecs.register_error("sgcl-mark", lambda error: (_UNDECODABLE, error.end))  # type: ignore[attr-defined]


def decoded_blocks(file: InputFile, encoding: str) -> Iterator[str]:
    try:
        text_encoding(encoding)
    except ValueError as error:
        raise UserError(str(error)) from None
    problem = (
        f"the text is not valid {encoding}. Set `encoding`, or --encoding, to the one that "
        "the file was saved in, such as cp1252, gb18030 or utf-16."
    )
    line = 1
    with file.stream() as stream, io.TextIOWrapper(stream, encoding, "sgcl-mark", newline="\n") as text:
        # A line that was flushed into a pipe must not wait for a block to fill.
        read = text.read if stream.seekable() else text.readline
        try:
            while block := read(BLOCK_BYTES):
                valid, mark, _ = block.partition(_UNDECODABLE)
                line += valid.count("\n") or valid.count("\r")
                if mark:
                    raise file.error(line, problem)
                yield block
        except UnicodeError:  # UTF-16 without a byte-order mark.
            raise file.error(line, problem) from None


def decoded_lines(file: InputFile, encoding: str) -> Iterator[str]:
    """Lines without their end or a byte-order mark, and otherwise as they are."""
    blocks, head = decoded_blocks(file, encoding), ""
    for text in blocks:
        head += text
        if "\n" in text or len(head) > MAX_LINE_CHARACTERS:
            break
    end = "\n" if "\n" in head or "\r" not in head else "\r"
    if "\0" in head.partition(end)[0]:
        raise file.error(1, "this is binary data, or text that needs an `encoding` such as utf-16-le.")
    count = empty_lines = 0
    unfinished = ""
    for text in chain([head.removeprefix("\ufeff")], blocks):
        lines = text.split(end)
        lines[0] = unfinished + lines[0]
        if len(lines[0]) > MAX_LINE_CHARACTERS:
            raise file.error(count + 1, f"the line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
        unfinished = lines.pop()
        # A few kilobytes of gzip can hold hours' worth of empty lines.
        empty_lines = empty_lines + len(lines) if text.isspace() else 0
        count += len(lines)
        if empty_lines > MAX_EMPTY_LINES:
            raise file.error(count, f"there are more empty lines in a row than the limit of {MAX_EMPTY_LINES:,}.")
        yield from lines
    if unfinished:
        yield unfinished


def field_text(text: str) -> str:
    """The text of a cell, a value or a segment. Its own spaces stay, unless it is laid out over several lines."""
    text = text.strip()
    return text if text.isprintable() else single_spaced(text) if "\n" in text else own_text(text)


def in_step(files: Sequence[object], texts: Iterable[Iterable[str]], unit: str = "line") -> Iterator[tuple[str, ...]]:
    """A row for each line of these files. One may be longer than another only by empty lines at its end."""
    rows = zip_longest(*texts)
    for in_common, row in enumerate(rows):
        if None in row:
            counts, has_text = [in_common] * len(row), False
            for surplus in chain([row], rows):
                counts = [count + (text is not None) for count, text in zip(counts, surplus, strict=True)]
                has_text = has_text or any(text and text.strip() for text in surplus)
            if has_text:
                sizes = ", ".join(f"{file} has {counted(n, unit)}" for file, n in zip(files, counts, strict=True))
                raise UserError(f"The files are of unequal length: {sizes}.")
            return
        yield row
