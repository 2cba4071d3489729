"""WMT's SGML. It is not XML, so tags are found by pattern and the text between them is left alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_lines
from sgcl.errors import UserError

# IWSLT names the same format `.xml`.
SGML_SUFFIXES = {".sgm", ".sgml", ".xml"}
_TAG = re.compile(r"<(doc|seg|/seg)(?=[\s/>])([^<>]*)>", re.IGNORECASE)
_ID = re.compile(r"""\s(?:doc)?id\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""", re.IGNORECASE)
_UNCLOSED = "this <seg> is not closed."


class Segment(NamedTuple):
    line: int
    document: str
    id: str
    text: str = ""

    def __str__(self) -> str:
        return f"segment '{self.id}' of document '{self.document}'"

    def corresponds_to(self, other: "Segment") -> bool:
        labels = ((self.document, other.document), (self.id, other.id))
        return all(mine == theirs for mine, theirs in labels if mine and theirs)


def read_segments(file: InputFile, encoding: str) -> Iterator[Segment]:
    document = text = ""
    opened = None
    found_any = False
    for number, line in enumerate(decoded_lines(file, encoding), 1):
        start = 0
        for tag in _TAG.finditer(line):
            name, attributes = tag[1].lower(), tag[2]
            if name == "doc":
                document = document if opened else _identifier(attributes)
                continue
            if name == "seg":
                if opened:
                    raise file.error(opened.line, _UNCLOSED)
                opened, text, start = Segment(number, document, _identifier(attributes)), "", tag.end()
                if not attributes.endswith("/"):
                    continue
            if not opened:
                raise file.error(number, "</seg> closes no segment.")
            yield opened._replace(text=text + line[start : tag.start()])
            opened, found_any = None, True
        if opened:
            text += f"{line[start:]} "
            if len(text) > MAX_LINE_CHARACTERS:
                break
    if opened:
        raise file.error(opened.line, _UNCLOSED)
    if not found_any:
        raise UserError(f"{file} has no <seg> element. If it is plain text, set `format: text`.")


def _identifier(attributes: str) -> str:
    match = _ID.search(attributes)
    return "".join(match.groups("")).strip() if match else ""
