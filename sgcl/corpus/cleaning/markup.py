"""Tell what is no sentence: markup, and values that only hold a place."""

import re

from sgcl.corpus.pairs import Pair

_MISSING_VALUE = re.compile(r"_+(?:null|none|empty)_+|<(?:null|none|empty|na)>|\\N|#(?:N/A|REF!|NAME\?|VALUE!)", re.I)
# In this letter case alone: "Null" is a German word, and "None" an English one.
_MISSING_WORDS = {"NULL", "NaN", "nan"}
_TAG = r"</?[A-Za-z][\w:-]{0,30}(?: [\w:-]+=[^<>]{0,500})? ?/?>"
_ANY_TAG = re.compile(_TAG)
# As printf, Python, Qt, ICU and shells write them.
_VARIABLE = re.compile(
    r"%(?:\d+\$|\(\w+\))?[-+#0]?\d{0,3}(?:\.\d+)?l{0,2}[a-zA-Z@]|%\d+|\$?\{\{? ?[\w.:!]* ?\}\}?|\$[A-Za-z_]\w*|" + _TAG
)
# Not those that Moses' tokenizer writes, which would condemn much of an escaped corpus.
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#91|#93|#124);)(?:[A-Za-z]{2,8}|#\d{2,6}|#x\w{2,5});|&lt;/?\w+&gt;")
# What the later bytes of a UTF-8 character become in Latin-1 or Windows-1252. One such sign after any accented
# letter would not do: German has `ß“`, and Czech `éž“`.
_LATER = "[\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
_BROKEN = re.compile(
    rf"[\ufffd\0-\x08\x0e-\x1f\x7f-\x9f]|â€|ï¿½|Â{_LATER}|Ã(?![”»…]){_LATER}|[a-z][ÃÄÅ]{_LATER}"
    rf"|[Ä-ß]{_LATER}[Ä-ß]{_LATER}|[à-ï]{_LATER}{{2}}[à-ï]{_LATER}"
)
_MAY_BE_BROKEN = re.compile(r"[\ufffd\0-\x1f\x7f-\x9f]|[Â-ï]" + _LATER)


def has_markup(text: str) -> bool:
    """Whether it holds a tag or an HTML entity."""
    return bool(("<" in text and _ANY_TAG.search(text)) or ("&" in text and _ENTITY.search(text)))


def has_broken_encoding(text: str) -> bool:
    """Whether it holds a control or replacement character, or UTF-8 that was read as Latin-1 or Windows-1252."""
    # The first search is several times quicker, and settles nearly all text.
    return bool(_MAY_BE_BROKEN.search(text) and _BROKEN.search(text))


def has_markup_side(pair: Pair) -> bool:
    return bool(_ANY_TAG.search(pair.source) or _ANY_TAG.search(pair.target))


def is_placeholder(text: str) -> bool:
    """True for a missing value such as `__NULL__`, and for variables or tags without any word, such as `%s: {1}`."""
    if text in _MISSING_WORDS or _MISSING_VALUE.fullmatch(text):
        return True
    if not ("%" in text or "{" in text or "$" in text or "<" in text):
        return False
    rest, variables = _VARIABLE.subn("", text)
    return bool(variables) and not any(map(str.isalpha, rest))


def has_placeholder_side(pair: Pair) -> bool:
    return is_placeholder(pair.source) or is_placeholder(pair.target)
