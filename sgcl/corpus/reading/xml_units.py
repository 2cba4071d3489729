"""XML as a stream of small trees. lxml fetches no DTD or external entity, and limits what entities expand to."""

import codecs
from collections.abc import Collection, Iterator
from typing import TypeAlias

from lxml import etree

from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_blocks
from sgcl.errors import UserError

Element: TypeAlias = etree._Element
MAX_DEPTH = 100


def read_units(file: InputFile, encoding: str, tags: Collection[str]) -> Iterator[Element]:
    """Each element that has one of the `tags`, until the next is asked for. Within it, tags have no namespace."""
    unit, size = None, 0
    for block_size, events in _parsed(file, encoding, [f"{{*}}{tag}" for tag in tags]):
        if unit is not None and (size := size + block_size) > MAX_LINE_CHARACTERS:
            limit = f"the limit of {MAX_LINE_CHARACTERS:,} bytes"
            raise file.error(unit.sourceline, f"the element that starts here does not end within {limit}.")
        for event, element in events:
            if event == "start" and unit is None:
                unit, size = element, 0
            elif event == "end" and unit is not None and element is unit:
                for count, inner in enumerate(element.iter("*")):
                    if "}" in (tag := inner.tag):
                        inner.tag = local_name(tag)
                    if count > MAX_DEPTH and len(list(inner.iterancestors())) > MAX_DEPTH:
                        raise file.error(inner.sourceline, f"elements are nested deeper than the limit of {MAX_DEPTH}.")
                yield element
                unit = None
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]


def root_tag(file: InputFile, encoding: str) -> str:
    return next((local_name(root.tag) for _, events in _parsed(file, encoding, None) for _, root in events), "")


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """The value of the attribute with this name, in any namespace."""
    for key, value in () if element is None else element.items():
        if local_name(key) == name:
            return value
    return ""


def _parsed(file: InputFile, encoding: str, tags: list[str] | None) -> Iterator[tuple[int, Iterator]]:
    """The size of each block of the file, and the starts and ends of the elements in it."""
    if not file.start():
        raise UserError(f"{file} is empty.")
    # XML declares its own encoding, which only a setting other than the default overrides.
    blocks = file.blocks() if codecs.lookup(encoding).name == "utf-8" else decoded_blocks(file, encoding)
    # Trados embeds whole documents, which need `huge_tree`.
    parser = etree.XMLPullParser(
        ("start", "end"), tag=tags, resolve_entities="internal", remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        for block in blocks:
            parser.feed(block)
            yield len(block), parser.read_events()
        parser.close()
        yield 0, parser.read_events()
    except etree.XMLSyntaxError as error:
        raise file.error(
            error.lineno,
            f"the XML is not well-formed ({error.msg.partition(', line ')[0].strip()}). Look for a bare & or <, a "
            "control character or a cut-off end; if the declared encoding is wrong, set `encoding`.",
        ) from None
