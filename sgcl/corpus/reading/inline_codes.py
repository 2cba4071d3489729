"""The text of a TMX or XLIFF segment, without the codes that stand for the original document's formatting."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import regex

from sgcl.corpus.pairs import single_spaced
from sgcl.languages import UNSPACED_SCRIPTS

_STANDALONE_CODES = {"ph", "x", "ut"}
_PAIRED_CODES = {"bpt", "ept", "it", "bx", "ex", "sc", "ec"}
_BREAK_TYPE = re.compile(r"(?:x-|xlf:)?(?:lb|pb|cb|br|tab|(?:line-?)?break)", re.IGNORECASE)
_BREAK_CODE = re.compile(r"</?(?:\w+:)?(?:br|p|div|li|t[dhr]|h\d|tab)\b|\\(?:[nt]|line|par|tab)\b|&nbsp;|^\s+$", re.I)
# Some tools write bold type and the like as standalone codes, also in the middle of a word.
_FORMATTING_CODE = re.compile(r"</?(?:[abius]|em|strong|span|font|su[bp]|cf|wbr)\b|&shy;|\u00ad|^[{}]?\\|^}$", re.I)
_BREAK, _UNKNOWN = "\0", "\1"  # XML cannot hold these characters, so they can mark where codes stood.
_UNSPACED = rf"[{UNSPACED_SCRIPTS}\u3000-\u303f\u30fc\uff00-\uffef]"
_BETWEEN_UNSPACED = regex.compile(rf"(?<={_UNSPACED})[\0\1]++(?={_UNSPACED})")
_BETWEEN_WORDS = regex.compile(r"(?<=[\w.,:;!?])\x01++(?=\w)")


def segment_text(segment: Element) -> str:
    """A space takes the place of a code that parts words, such as a line break."""
    if not len(segment):
        return single_spaced(segment.text or "")
    text = _BETWEEN_WORDS.sub(" ", _BETWEEN_UNSPACED.sub("", "".join(_pieces(segment))))
    return single_spaced(text.replace(_BREAK, " ").replace(_UNKNOWN, ""))


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag in _STANDALONE_CODES or child.tag in _PAIRED_CODES:
            yield _mark_for(child)
        elif child.tag == "cp":  # XLIFF 2's way to write a control character.
            yield _BREAK
        elif child.get("mtype") != "x-sdl-deleted":  # Trados keeps text that a reviewer has struck out.
            yield from _pieces(child)
        yield child.tail or ""


def _mark_for(code: Element) -> str:
    original = code.text or code.get("equiv-text") or code.get("equiv") or ""
    types = (code.get(key, "") for key in ("type", "ctype", "subType"))
    if any(map(_BREAK_TYPE.fullmatch, types)) or _BREAK_CODE.search(original):
        return _BREAK
    return "" if code.tag in _PAIRED_CODES or _FORMATTING_CODE.search(original) else _UNKNOWN
