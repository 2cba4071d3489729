"""The text of TMX and XLIFF segments. Their inline codes stand for formatting, but also for words and variables."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import count

import regex

from sgcl.corpus.reading.lines import field_text
from sgcl.corpus.reading.xml_units import Element, attribute
from sgcl.languages import UNSPACED_SCRIPTS

_STANDALONE_CODES = {"ph", "x", "ut"}
_PAIRED_CODES = {"bpt", "ept", "it", "bx", "ex", "sc", "ec"}
_BREAK_TYPE = re.compile(r"(?:x-|xlf:)?(?:lb|pb|cb|br|tab|(?:line-?)?break)", re.IGNORECASE)
_BREAK_CODE = re.compile(r"</?(?:\w+:)?(?:br|p|div|li|t[dhr]|h\d|tab)\b|\\(?:[nt]|line|par|tab)\b|^[ \t\r\n]+$", re.I)
# Some tools write bold type and the like as standalone codes, also in the middle of a word.
_FORMATTING_CODE = re.compile(r"</?(?:[abius]|em|strong|span|font|su[bp]|cf|wbr)\b|^\u00ad$|^[{}]?\\|^}$", re.I)
_HALF_OF_A_TAG = re.compile(r"<(?!img\b|input\b).*(?<!/)>", re.IGNORECASE | re.DOTALL)
# These do not tell what they stand for: a whole tag, a long field code, and the numbers that tools give their codes.
_OPAQUE_CODE = re.compile(r"<.*>|.{100,}|\{(?:[1-9]\d*)?\}|", re.DOTALL)
_MEMOQ_CODE = re.compile(r'<mq:(?:rxt|ch)\b[^>]*? val="([^"]*)"')
_BREAK, _TAG, _UNKNOWN = "\0", "\1", "\2"  # XML cannot hold these characters, so they can mark where codes stood.
_UNSPACED = rf"[{UNSPACED_SCRIPTS}\u3000-\u303f\u30fc\uff00-\uffef]"
_BETWEEN_UNSPACED = regex.compile(rf"(?<={_UNSPACED})[\0-\2]++(?={_UNSPACED})")
_BETWEEN_WORDS = regex.compile(r"(?<=[\w.,:;!?])[\x01\x02]++(?=\w)")
# A code stands for text where it is a word by itself, but not between sentences; and where it is part of a word.
_HOLE = regex.compile(
    r"(?<=^|[.!?]\s)\x02++(?=\s*(?:$|\p{Lu}))(*SKIP)(*FAIL)"
    r"|(?<=(?:^|[\s\0\p{Ps}])[\p{Pi}\p{Pf}\"']?)\x02++(?!\w)|(?<=\p{Ll})\x02++(?=\p{Ll})"
)


def segment_texts(segments: Sequence[Element | None]) -> list[str] | None:
    """The text of each side, or None if one of them has a hole that cannot be filled on all sides.

    A code gives way to the text that it holds, to a space if it parts words, or to a placeholder such as `{1}`.
    """
    if not any(segment is not None and len(segment) for segment in segments):
        return ["" if segment is None else field_text(segment.text or "") for segment in segments]
    ids: list[list[object]] = [[] for _ in segments]
    texts = ["" if one is None else "".join(_pieces(one, own)) for one, own in zip(segments, ids, strict=True)]
    # Where the sides do not name their unknown codes alike, the order must tell which belong together.
    if any(None in own or set(own) != set(ids[0]) for own in ids) and len(set(map(len, ids))) == 1:
        ids = [list(range(len(own))) for own in ids]
    holes = {code for text, own in zip(texts, ids, strict=True) for code in _holes(text, own)}
    if any(text.strip() and not holes.issubset(own) for text, own in zip(texts, ids, strict=True)):
        return None
    free = (mark for mark in map("{{{}}}".format, count(1)) if mark not in texts[0])
    placeholders = {code: next(free) for code in ids[0] if code in holes}
    return [_filled(text, own, placeholders) for text, own in zip(texts, ids, strict=True)]


def _pieces(element: Element, unknown_ids: list[object]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag in _STANDALONE_CODES or child.tag in _PAIRED_CODES:
            if (text := _text_of_code(child)) == _UNKNOWN:
                unknown_ids.append(child.get("x") or child.get("id"))
            yield text
        elif child.tag == "cp":  # XLIFF 2's way to write a control character.
            yield _BREAK
        # Trados and memoQ keep the text that a reviewer has struck out.
        elif not child.get("mtype", "").endswith("-deleted") and attribute(child, "tctype") != "del":
            yield from _pieces(child, unknown_ids)
        yield child.tail or ""


def _text_of_code(code: Element) -> str:
    original = code.text or code.get("equiv-text") or code.get("equiv") or ""
    original = html.unescape(found[1]) if (found := _MEMOQ_CODE.match(original)) else original
    original = html.unescape(original) if re.fullmatch(r"&#?\w+;", original) else original
    types = (code.get(key, "") for key in ("type", "ctype", "subType"))
    if any(map(_BREAK_TYPE.fullmatch, types)) or _BREAK_CODE.search(original):
        return _BREAK
    if code.tag in _PAIRED_CODES or _FORMATTING_CODE.search(original):
        return ""
    return _TAG if _HALF_OF_A_TAG.fullmatch(original) else _UNKNOWN if _OPAQUE_CODE.fullmatch(original) else original


def _holes(text: str, ids: list[object]) -> Iterator[object]:
    before = end = 0
    for found in _HOLE.finditer(text):
        before, end = before + text.count(_UNKNOWN, end, found.start()), found.start()
        yield from ids[before : before + len(found[0])]


def _filled(text: str, ids: list[object], placeholders: dict[object, str]) -> str:
    codes = iter(ids)
    text = re.sub(_UNKNOWN, lambda _: placeholders.get(next(codes), _UNKNOWN), text)
    text = _BETWEEN_WORDS.sub(" ", _BETWEEN_UNSPACED.sub("", text))
    text = text.replace(_BREAK, " ").replace(_TAG, "").replace(_UNKNOWN, "")
    # The spaces on both sides of a code meet.
    return field_text(re.sub("  +", " ", text))
