"""Tell what is no sentence: markup, and values that only hold a place."""

import re
from collections import Counter
from collections.abc import Sequence

from sgcl.corpus.pairs import Pair
from sgcl.spans import Span, find_spans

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
_TAG_NAME = re.compile(r"</?[\w:.-]+")
# Any other word in angle brackets, such as `<Enter>`, is a tag only if it is closed or has attributes.
_HTML = re.compile(r"(?i)<(?:[abipu]|br|hr|li|[uo]l|t[dhr]|h\d|em|div|span|strong|font|html|body)>|</|.*[=/]")
# What the later bytes of a UTF-8 character become in Latin-1 or Windows-1252. One such sign after any accented
# letter would not do: German has `ß“`, and Czech `éž“`.
_LATER = "[\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
_BROKEN = re.compile(
    rf"[\ufffd\0-\x08\x0e-\x1f\x7f-\x9f]|â€|ï¿½|Â{_LATER}|Ã(?![”»…]){_LATER}|[a-z][ÃÄÅ]{_LATER}"
    rf"|[Ä-ß]{_LATER}[Ä-ß]{_LATER}|[à-ï]{_LATER}{{2}}[à-ï]{_LATER}"
)
_MAY_BE_BROKEN = re.compile(r"[\ufffd\0-\x1f\x7f-\x9f]|[Â-ï]" + _LATER)


def lone_tags(spans: Sequence[list[Span]]) -> list[list[str]]:
    """For each side's spans, the tags that the other side lacks. Attributes may be translated, so they do not count."""
    tags = [[span.text for span in side if span.kind == "tag"] for side in spans]
    elements = [filter(None, map(_TAG_NAME.match, filter(_HTML.match, side))) for side in tags]
    names = [Counter(f"{name[0].lower()}>" for name in side) for side in elements]
    # An entity may stand for a letter or a space of one language, but not in a pair that is otherwise plain text.
    entities = [[] if tags[1 - k] else list(filter(_ENTITY.match, tags[k])) for k in range(2)]
    return [[*(names[k] - names[1 - k]), *entities[k]] for k in range(2)]


def has_broken_encoding(text: str) -> bool:
    """Whether it holds a control or replacement character, or UTF-8 that was read as Latin-1 or Windows-1252."""
    # The first tests are several times quicker, and settle nearly all text.
    return not (text.isascii() and text.isprintable()) and bool(_MAY_BE_BROKEN.search(text) and _BROKEN.search(text))


def has_markup_fault(pair: Pair, strict: bool = False) -> bool:
    """Whether the sides have different tags or, if `strict`, any."""
    if strict:
        return bool(_ANY_TAG.search(pair.source) or _ANY_TAG.search(pair.target))
    texts = pair.source, pair.target
    return any("<" in text or "&" in text for text in texts) and any(lone_tags(list(map(find_spans, texts))))


def is_placeholder(text: str) -> bool:
    """True for a missing value such as `__NULL__`, and for variables or tags without any word, such as `%s: {1}`."""
    if text in _MISSING_WORDS or _MISSING_VALUE.fullmatch(text):
        return True
    if not ("%" in text or "{" in text or "$" in text or "<" in text):
        return False
    rest, variables = _VARIABLE.subn("", text)
    return bool(variables) and not any(map(str.isalpha, rest))


def has_placeholder_fault(pair: Pair, strict: bool = False) -> bool:
    """Whether a side only holds a place. Unless `strict`, that is right where both sides hold variables."""
    sides = [is_placeholder(text) for text in (pair.source, pair.target)]
    return any(sides) and (strict or not all(sides) or bool(_MISSING_VALUE.fullmatch(pair.source)))
