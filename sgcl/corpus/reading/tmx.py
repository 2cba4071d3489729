"""TMX translation memories, parsed as a stream. The parser never fetches a DTD or an external entity."""

import codecs
from collections.abc import Iterator
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_blocks
from sgcl.corpus.reading.names import AmbiguousName, find_names, missing_names
from sgcl.errors import UserError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the original document's formatting codes, which are no part of the sentence.
_NATIVE_CODES = {"bpt", "ept", "it", "ph", "ut"}


def read_tmx(file: InputFile, encoding: str, wanted: tuple[str, ...]) -> Iterator[Pair]:
    languages_seen: set[str] = set()
    never_seen = set(wanted)
    for number, unit in enumerate(_units(file, encoding), 1):
        variants: dict[str, Element] = {}
        for variant in unit.findall("tuv"):
            # TMX before 1.3 has `lang`.
            variants.setdefault(variant.get(_XML_LANG) or variant.get("lang", ""), variant)
        languages = tuple(variants)
        try:
            positions = find_names(wanted, languages)
        except AmbiguousName as problem:
            raise UserError(f"{file}, unit {number}: {problem}") from None
        if never_seen:
            languages_seen.update(languages)
            never_seen -= {name for name, at in zip(wanted, positions, strict=True) if at is not None}
        source, target, *more = ("" if at is None else _text(variants[languages[at]]) for at in positions)
        yield Pair(number, source, target, tuple(more))
    if not languages_seen:
        raise UserError(f"{file} is not TMX, or is empty: it has no <tu> element with a <tuv>.")
    if never_seen:
        raise UserError(f"{file}: {missing_names(sorted(never_seen), sorted(languages_seen), 'language')}")


def _text(variant: Element) -> str:
    segment = variant.find("seg")
    if segment is None:
        return ""
    for element in segment.iter():
        if element.tag in _NATIVE_CODES:
            element.text = None
            del element[:]
    return single_spaced("".join(segment.itertext()))


def _units(file: InputFile, encoding: str) -> Iterator[Element]:
    # XML declares its own encoding, which only a setting other than the default overrides.
    blocks = file.blocks() if codecs.lookup(encoding).name == "utf-8" else decoded_blocks(file, encoding)
    parser: XMLPullParser = XMLPullParser(["start", "end"])
    ancestors: list[Element] = []
    count = size_of_unit = 0
    try:
        for block in blocks:
            size_of_unit += len(block)
            if size_of_unit > MAX_LINE_CHARACTERS:
                raise UserError(f"{file}, unit {count + 1}: no </tu> within {MAX_LINE_CHARACTERS:,} bytes.")
            parser.feed(block)
            for event, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                if event == "start":
                    element.tag = element.tag.rpartition("}")[2]
                    ancestors.append(element)
                elif ancestors.pop().tag == "tu" and ancestors:
                    yield element
                    ancestors[-1].remove(element)
                    count, size_of_unit = count + 1, 0
        parser.close()
    except ParseError as error:
        raise file.error(
            error.position[0],
            f"the XML is not well-formed ({ErrorString(error.code)}). Look for a bare & or <, a control "
            "character or a cut-off end; if the declared encoding is wrong, set `encoding`.",
        ) from None
    except (LookupError, ValueError):
        raise file.error(1, "repeat the encoding that the file declares in the `encoding` setting.") from None
