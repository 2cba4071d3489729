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
