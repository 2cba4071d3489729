"""Bytes to lines. Only LF ends a line: real corpora hold other line breaks inside their sentences."""

import codecs
from collections.abc import Iterator
from itertools import chain

from sgcl.config.section import text_encoding
from sgcl.corpus.reading.files import InputFile
from sgcl.errors import UserError

MAX_LINE_CHARACTERS = 10_000_000
MAX_EMPTY_LINES = 1_000_000
_CR_ONLY = "lines seem to end in a carriage return alone. Save the file with LF or CRLF line ends."


def known_encoding(name: str) -> str:
    try:
        return text_encoding(name)
    except ValueError as error:
        raise UserError(str(error)) from None


def decoded_blocks(file: InputFile, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    for block in chain(file.blocks(), [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise file.error(
                line,
                f"the text is not valid {encoding}. Set `encoding`, or --encoding, to the one that "
                "the file was saved in, such as cp1252, gb18030 or utf-16.",
            ) from None
        line += text.count("\n")
        yield text


def decoded_lines(file: InputFile, encoding: str) -> Iterator[str]:
    """Lines without their LF or a byte-order mark, and otherwise as they are."""
    count = empty_lines = 0
    unfinished = ""
    for text in decoded_blocks(file, encoding):
        if not count and not unfinished:
            text = text.removeprefix("\ufeff")
            if "\0" in text.partition("\n")[0]:
                raise file.error(1, "this is binary data, or text that needs an `encoding` such as utf-16-le.")
        lines = text.split("\n")
        lines[0] = unfinished + lines[0]
        if len(lines[0]) > MAX_LINE_CHARACTERS:
            too_long = f"the line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters."
            raise file.error(count + 1, _CR_ONLY if not count and "\r" in lines[0][:-1] else too_long)
        unfinished = lines.pop()
        # A few kilobytes of gzip can hold hours' worth of empty lines.
        empty_lines = empty_lines + len(lines) if text.isspace() else 0
        count += len(lines)
        if empty_lines > MAX_EMPTY_LINES:
            raise file.error(count, f"there are more empty lines in a row than the limit of {MAX_EMPTY_LINES:,}.")
        yield from lines
    if not count and "\r" in unfinished.strip():
        raise file.error(1, _CR_ONLY)
    if unfinished:
        yield unfinished
