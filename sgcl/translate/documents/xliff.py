"""Fill an XLIFF file of version 1.2 or 2. Its inline codes pass through the model as tags."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from lxml import etree

from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.xliff import UNTRANSLATED_STATES, is_translatable, status_of_unit
from sgcl.corpus.reading.xml_units import local_name
from sgcl.translate.documents.entries import NOTE_AUTHOR, Entry, Filling, require_language

Element = Any
_CODE = re.compile(r"<(/?)sgcl:(half n)?(\d+)(/?)>")
# These stand beside the words that they open and close. The model gets them as tags of one name, which pair up.
_HALVES = dict.fromkeys(("bpt", "bx", "sc"), "<sgcl:half n{}>") | dict.fromkeys(("ept", "ex", "ec"), "</sgcl:half n{}>")
_INDENTED_BREAK = re.compile(r" *\n[ \t]{2,}|\n\t")


class _Segment(NamedTuple):
    unit: Element
    source: Element
    target: Element | None


class XliffFile:
    def __init__(self, file: InputFile, languages: tuple[str, str]) -> None:
        parser = etree.XMLParser(resolve_entities=False, strip_cdata=False)
        try:
            self._root = etree.fromstring(b"".join(file.blocks()), parser)
        except etree.XMLSyntaxError as error:
            raise file.error(error.lineno or 1, f"the XML is not well-formed ({error.msg}).") from None
        if _name(self._root) != "xliff":
            raise file.error(self._root.sourceline, "this is not XLIFF.")
        self._is_2, self._language = self._root.get("version", "").startswith("2"), languages[1]
        self._declaring = [self._root] if self._is_2 else self._root.findall("{*}file")
        self._attributes = ("srcLang", "trgLang") if self._is_2 else ("source-language", "target-language")
        for element in self._declaring:
            for side, name, wanted in zip(("source", "target"), self._attributes, languages, strict=True):
                require_language(file, element.sourceline, side, element.get(name, "").strip(), wanted)
        self.open, self.confirmed, self._segments = list[Entry](), list[Entry](), list[_Segment]()
        for segment in self._translatable():
            self._note(segment)

    def _translatable(self) -> Iterator[_Segment]:
        for unit in filter(is_translatable, self._root.iter("{*}trans-unit", "{*}unit")):
            for holder in unit.findall("{*}segment") if self._is_2 else [unit]:
                source, target = (
                    (holder.findall("{*}seg-source") or [holder.find("{*}source")])[0],
                    holder.find("{*}target"),
                )
                # Tools mark the sentences of a paragraph, with the same `mid` on both sides.
                sources, targets = _sentences(source), _sentences(target)
                if sources and sources.keys() == targets.keys():
                    yield from (_Segment(unit, sources[mid], targets[mid]) for mid in sources)
                elif source is not None:
                    yield _Segment(unit, source, target)

    def _note(self, segment: _Segment) -> None:
        unit, source, target = segment
        codes = [_identity(code) for code in source.iterdescendants()]
        text, translation = _written(source, codes), "" if target is None else _written(target, codes)
        contexts = [one.text for one in unit.iterfind(".//{*}context") if one.get("context-type", "").startswith("x-")]
        key = text, unit.get("resname") or unit.get("name"), *contexts
        holder = None if target is None else source.getparent() if self._is_2 else unit.find("{*}target")
        state = "" if holder is None else holder.get("state", "")
        # Some tools copy the source into a target that waits.
        waits = state in UNTRANSLATED_STATES or (state == "initial" and translation == text)
        if text.strip() and (waits or not _CODE.sub("", translation).strip()) and (waits or translation != text):
            self.open.append(Entry(key, (text,)))
            self._segments.append(segment)
        elif holder is not None and not (state == "initial" if self._is_2 else status_of_unit(unit, holder)):
            is_whole = sorted(_CODE.findall(text)) == sorted(_CODE.findall(translation))
            self.confirmed += [Entry(key, (translation,))] * is_whole

    def filled(self, fillings: list[Filling]) -> bytes:
        for (unit, source, target), ([text], note) in zip(self._segments, fillings, strict=True):
            if target is None:
                target = _insert_after(source, _sibling(source, "target"))
            _write_into(target, text, list(source.iterdescendants()))
            (remark := _sibling(unit, "note")).text = note
            if self._is_2:
                source.getparent().attrib.update({"state": "initial", "subState": f"{NOTE_AUTHOR}:needs-review"})
                remark.set("category", NOTE_AUTHOR)
                if (notes := unit.find("{*}notes")) is None:
                    first = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
                    first.addprevious(notes := _sibling(unit, "notes"))
                notes.append(remark)
            else:
                review = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
                unit.find("{*}target").attrib.update(review)
                unit.attrib.pop("approved", None)
                remark.set("from", NOTE_AUTHOR)
                _insert_after(unit.find("{*}target"), remark)
        for element in self._declaring if fillings else ():
            element.set(self._attributes[1], element.get(self._attributes[1]) or self._language)
        tree = self._root.getroottree()
        return etree.tostring(tree, encoding=tree.docinfo.encoding, xml_declaration=True) + b"\n" * (
            "16" not in tree.docinfo.encoding
        )


def _name(element: Element) -> str:
    """Empty for a comment or an entity."""
    return local_name(element.tag) if isinstance(element.tag, str) else ""


def _identity(code: Element) -> tuple[str, str | None]:
    return _name(code), code.get("id") or code.get("mid") or code.get("startRef")


def _sentences(side: Element | None) -> dict[str, Element]:
    return {} if side is None else {one.get("mid"): one for one in side.iter("{*}mrk") if one.get("mtype") == "seg"}


def _holds_words(code: Element) -> bool:
    return _name(code) in ("g", "pc", "mrk") and code.get("mtype") != "protected" and code.get("translate") != "no"


def _written(side: Element, codes: list[tuple[str, str | None]]) -> str:
    """Its text, with each code as a tag that has the number of the source's code."""
    free = dict(enumerate(codes))

    def content(element: Element) -> str:
        text = element.text or ""
        for code in element:
            number = next((number for number, one in free.items() if one == _identity(code)), len(codes))
            free.pop(number, None)
            if _holds_words(code):
                text += f"<sgcl:{number}>{content(code)}</sgcl:{number}>"
            else:
                text += _HALVES.get(_name(code), "<sgcl:{}/>").format(number)
            text += code.tail or ""
        return text

    keeps_spaces = side.xpath("ancestor-or-self::*[@xml:space][1]/@xml:space") == ["preserve"]
    return content(side) if keeps_spaces else _INDENTED_BREAK.sub(" ", content(side))


def _write_into(target: Element, text: str, codes: list[Element]) -> None:
    first, *rest = _CODE.split(text)
    target[:], target.text, parent = [], first, target
    for closes, is_half, number, is_empty, after in zip(*[iter(rest)] * 5, strict=True):
        if closes and not is_half:
            parent.tail, parent = after, parent.getparent()
            continue
        parent.append(code := deepcopy(codes[int(number)]))
        if is_empty or is_half:
            code.tail = after
        else:
            code[:], code.text, parent = [], after, code


def _sibling(element: Element, name: str) -> Element:
    """A new element in the same namespace."""
    return element.makeelement(element.tag.removesuffix(_name(element)) + name)


def _insert_after(element: Element, new: Element) -> Element:
    """On a line of its own, if the element has one."""
    before, tail = element.getprevious(), element.tail
    element.tail = element.getparent().text if before is None else before.tail
    element.addnext(new)
    new.tail = tail
    return new
