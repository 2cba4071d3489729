"""XLIFF 1.2 and 2, as translation tools write them."""

import re
from collections.abc import Iterator

from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.entries import FUZZY, UNTRANSLATED, Entry, is_reversed
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.inline_codes import segment_texts
from sgcl.corpus.reading.xml_units import Element, attribute, read_units
from sgcl.errors import UserError

UNTRANSLATED_STATES = {"new", "needs-translation"}
_CONFIRMED_STATES = {"translated", "signed-off", "final"}
_SUGGESTIONS = {"fuzzy-match", "mt-suggestion", "tm-suggestion", "leveraged-mt"}
_TRADOS_DRAFTS = {"Draft", "RejectedTranslation", "RejectedSignOff"}
_MEMOQ_DRAFTS = {
    "NotStarted",
    "PreTranslated",
    "PartiallyEdited",
    "MachineTranslated",
    "AssembledFromFragments",
    "Rejected",
}
# Phrase writes paired codes into the text, as in `{1>bold<1}`.
_PHRASE_CODE = re.compile(r"\{\w{1,3}>|<\w{1,3}\}")
# A segment's source, its target, and the reason to skip it if there is one.
_Segment = tuple[Element | None, Element | None, str | None]


def read_xliff(file: InputFile, encoding: str, wanted: tuple[str, ...]) -> Iterator[Entry]:
    number, declared, reverse = 0, None, False
    # Trados stores what its codes stand for apart: in the header's tags, and in a unit for each locked text.
    originals: dict[str | None, str] = {}
    for unit in read_units(file, encoding, {"trans-unit", "unit", "tag"}):
        key = unit.get("id", "")
        if unit.tag == "tag":
            originals[key] = unit.findtext("ph", "")
            continue
        if key.startswith("lockTU_"):
            originals[key] = "".join(text for side in unit.findall("source") for text in side.itertext())
        for code in unit.iter("x") if originals else ():
            code.text = originals.get(code.get("xid") or code.get("id"))
        if (languages := _languages(unit)) != declared:
            declared, reverse = languages, is_reversed(file, unit.sourceline, wanted, languages, ("source", "target"))
        segments = _segments_1(unit) if unit.tag == "trans-unit" else _segments_2(unit)
        is_wanted = is_translatable(unit)
        for *sides, status in segments:
            number += 1
            source, target = segment_texts(sides) or ("", "")
            if attribute(unit, "confirmed"):
                source, target = (single_spaced(_PHRASE_CODE.sub("", text)) for text in (source, target))
            pair = Pair(number, target, source) if reverse else Pair(number, source, target)
            yield Entry(pair, status if is_wanted else UNTRANSLATED)
    if not number:
        raise UserError(f"{file} is not XLIFF, or is empty: it has no <trans-unit>, and no <unit> with a <segment>.")


def _languages(unit: Element) -> tuple[str, str]:
    for ancestor in reversed(list(unit.iterancestors())):
        source = ancestor.get("srcLang") or ancestor.get("source-language", "")
        target = ancestor.get("trgLang") or ancestor.get("target-language", "")
        if source or target:
            return source.strip(), target.strip() or attribute(unit.find("target"), "lang")
    return "", ""


def is_translatable(unit: Element) -> bool:
    """The innermost `translate` attribute decides."""
    answers = [answer for element in (unit, *unit.iterancestors()) if (answer := element.get("translate"))]
    return answers[:1] != ["no"] and unit.get("restype") != "x-gettext-domain-header"


def _segments_1(unit: Element) -> Iterator[_Segment]:
    target = unit.find("target")
    status = None if target is None else status_of_unit(unit, target)
    sources, targets = _marked_sentences(unit.find("seg-source")), _marked_sentences(target)
    if sources and targets:
        # Trados marks each sentence. One that nobody has worked on has no `conf`.
        drafts = {seg.get("id") for seg in unit.iterfind("seg-defs/seg") if seg.get("conf", "Draft") in _TRADOS_DRAFTS}
        for key, source in sources.items():
            yield source, targets.get(key), FUZZY if str(key).replace("_x0020_", " ") in drafts else status
    else:
        yield unit.find("source"), target, status


def status_of_unit(unit: Element, target: Element) -> str | None:
    state = target.get("state", "")
    if unit.get("approved") == "yes" or state in _CONFIRMED_STATES:
        return None
    if state in UNTRANSLATED_STATES:
        return UNTRANSLATED
    # The first attribute is memoQ's, and the second Phrase's.
    if attribute(unit, "status") in _MEMOQ_DRAFTS or attribute(unit, "confirmed") == "0":
        return FUZZY
    return FUZZY if state.startswith("needs-") or target.get("state-qualifier") in _SUGGESTIONS else None


def _marked_sentences(side: Element | None) -> dict[str | int, Element]:
    """Tools mark the sentences of a paragraph, with the same `mid` on both sides."""
    marks = [] if side is None else [mark for mark in side.iter("mrk") if mark.get("mtype") == "seg"]
    return {mark.get("mid", position): mark for position, mark in enumerate(marks)}


def _segments_2(unit: Element) -> Iterator[_Segment]:
    originals = {data.get("id"): data.text for data in unit.iterfind("originalData/data")}
    for code in unit.iterfind(".//ph[@dataRef]"):
        code.text = originals.get(code.get("dataRef"))
    for segment in unit.findall("segment"):
        # `initial` is also the default, but many tools write no state at all for a finished translation.
        yield segment.find("source"), segment.find("target"), FUZZY if segment.get("state") == "initial" else None
