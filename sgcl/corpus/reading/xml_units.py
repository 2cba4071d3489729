"""XML as a stream of small trees, parsed by expat. It never fetches a DTD or an external entity."""

import codecs
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_blocks
from sgcl.errors import UserError

MAX_DEPTH = 100
MAX_ELEMENTS_IN_UNIT = 100_000
MAX_ENTITY_CHARACTERS = 100
_ENTITY_REFERENCE = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)")


class Unit(NamedTuple):
    """An element with all that it holds. Tags have no namespace."""

    element: Element
    line: int
    ancestors: tuple[Element, ...]
    """From the root down, with their attributes alone."""


def read_units(file: InputFile, encoding: str, tags: Collection[str]) -> Iterator[Unit]:
    """Each element that has one of the `tags`."""
    collector = _Collector(file, tags)
    for _ in collector.parse(encoding):
        yield from collector.units
        collector.units.clear()


def root_tag(file: InputFile, encoding: str) -> str:
    collector = _Collector(file, ())
    return next((collector.root for _ in collector.parse(encoding) if collector.root), "")


def attribute(element: Element | None, name: str) -> str:
    """The value of the attribute with this name, in any namespace."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


class _Collector:
    """ElementTree's own parser gives no line numbers, and expands entities before their size can be checked."""

    def __init__(self, file: InputFile, tags: Collection[str]) -> None:
        self.units: list[Unit] = []
        self.root = ""
        self._file, self._tags = file, tags
        self._ancestors: list[Element] = []
        self._builder: TreeBuilder | None = None
        self._unit_line = self._depth = 0
        self._bytes = self._characters = self._elements = 0
        self._parser = parser = expat.ParserCreate(namespace_separator="}")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = self._check_entity
        parser.ExternalEntityRefHandler = self._refuse_unknown_entity
        parser.SkippedEntityHandler = self._refuse_unknown_entity

    def parse(self, encoding: str) -> Iterator[None]:
        """Pauses after each block of the file."""
        file = self._file
        # XML declares its own encoding, which only a setting other than the default overrides.
        blocks = file.blocks() if codecs.lookup(encoding).name == "utf-8" else decoded_blocks(file, encoding)
        try:
            for block in blocks:
                self._bytes += len(block)
                if self._bytes > MAX_LINE_CHARACTERS:
                    self._refuse_size(f"{MAX_LINE_CHARACTERS:,} bytes")
                self._parser.Parse(block, False)
                yield
            self._parser.Parse(b"", True)
            yield
        except expat.ExpatError as error:
            if not self.root and not self._bytes:
                raise UserError(f"{file} is empty.") from None
            raise file.error(
                error.lineno,
                f"the XML is not well-formed ({expat.ErrorString(error.code)}). Look for a bare & or <, a control "
                "character or a cut-off end; if the declared encoding is wrong, set `encoding`.",
            ) from None
        except (LookupError, ValueError):
            raise file.error(1, "repeat the encoding that the file declares in the `encoding` setting.") from None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition("}")[2]
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self._refuse(f"elements are nested deeper than the limit of {MAX_DEPTH}.")
        if self._builder is None:
            self.root = self.root or tag
            self._bytes = self._characters = self._elements = 0
            if tag not in self._tags:
                self._ancestors.append(Element(tag, attributes))
                return
            self._builder, self._unit_line = TreeBuilder(), self._parser.CurrentLineNumber
        self._elements += 1
        if self._elements > MAX_ELEMENTS_IN_UNIT:
            self._refuse_size(f"{MAX_ELEMENTS_IN_UNIT:,} elements")
        self._builder.start(tag, attributes)

    def _end(self, name: str) -> None:
        self._depth -= 1
        if self._builder is None:
            self._ancestors.pop()
            return
        self._builder.end(name.rpartition("}")[2])
        if self._depth == len(self._ancestors):
            self.units.append(Unit(self._builder.close(), self._unit_line, tuple(self._ancestors)))
            self._builder, self._bytes = None, 0

    def _text(self, text: str) -> None:
        if self._builder is None:
            # Text outside the units is not kept, so it may be of any size. Trados embeds whole documents there.
            self._bytes = 0
            return
        self._characters += len(text)
        if self._characters > MAX_LINE_CHARACTERS:
            self._refuse_size(f"{MAX_LINE_CHARACTERS:,} characters")
        self._builder.data(text)

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value and not is_parameter and (len(value) > MAX_ENTITY_CHARACTERS or _ENTITY_REFERENCE.search(value)):
            self._refuse(
                f"the entity '{name}' is past the limit: an entity may stand for {MAX_ENTITY_CHARACTERS} characters, "
                "and not for other entities. Write its text in its place."
            )

    def _refuse_unknown_entity(self, *_: object) -> NoReturn:
        self._refuse("the XML uses an undefined entity. Other files are never read, so write its text in its place.")

    def _refuse_size(self, limit: str) -> NoReturn:
        line = self._unit_line if self._builder else self._parser.CurrentLineNumber
        raise self._file.error(line, f"the element that starts here does not end within the limit of {limit}.")

    def _refuse(self, problem: str) -> NoReturn:
        raise self._file.error(self._parser.CurrentLineNumber, problem)
