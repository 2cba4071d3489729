"""Find the spans of a text that a translation must keep as they are: placeholders, markup, code, addresses, numbers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import regex

Kind = Literal["placeholder", "tag", "link", "code", "address", "emoji", "number", "own", "term"]


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    """A link is two spans of the kind `link`, around its words. `own` matches a user's pattern, `term` a glossary."""
    text: str


# Every repeat that can fail is bounded or stops at its own opening sign, so time grows with the text's length alone.
_PLACEHOLDER = [
    r"(?!(?<=\d)%-?\p{L}{2})"  # Not a percentage with an ending, as German's `5%ige`.
    r"%(?:\d{1,3}\$|\([^()]{1,80}\))?[-+#0']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{0,3}|\*))?"
    r"(?:(?:hh?|ll?|[Ljzt])[diouxXeEfgGcs]|p[A-Z]\b|[a-zA-Z@]|<PRI\w{1,12}>)",
    r"%%|%L?\d{1,2}(?![\d.,]?\d)",  # The second is Qt's.
    r"\{%[^{}]{1,200}%\}|\{\{[^{}]{1,200}\}\}",  # Jinja and its kin.
    r"[$%#]?\{ ?[\w$.\[\]-]{0,80}(?:![rsa])?(?:[:,](?:[^{}]|\{\w{0,40}\}){0,40})? ?\}",
    r"\$[A-Za-z_][A-Za-z0-9_]*",
]
_TAG = [
    r"""</?[A-Za-z][\w:.-]{0,60}(?:\s+[\w:.@-]+(?:\s*=\s*(?:"[^"]{0,2000}"|'[^']{0,2000}'|[^\s<>"']+))?){0,30}\s*/?>""",
    r"</?\d{1,3}/?>|<!--(?:(?!<!--).)*?-->|<[?!][A-Za-z][^<>]*>",
    r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{2,7}|#[xX][0-9A-Fa-f]{2,6});",
]
_CODE = [
    r"<code>[^<]*</code>",
    r"(?::[A-Za-z][\w+-]{0,30}){1,3}:`[^`]+`",
    r"(?<!`)(?P<ticks>`{2,5})(?!`).{1,2000}?(?P=ticks)(?!`)",
    # Older English quotes `like this', which is no code.
    r"`(?![^`']*'[\s.,:;)][^`]*(?<=\s)`[\w%])[^`]+`(?:__?(?!\w))?",
    r"(?<![\w|])\|[A-Za-z][\w-]{0,60}\|_{0,2}|\[[#*^]?[\w-]{0,40}\]_|\[\^[\w-]{1,40}\]",  # Substitutions and footnotes.
]
# Chinese and Japanese text goes on after an address without a space.
_IN_ADDRESS = r"""(?:[^\s<>"`()\[\]{}«»“”\u2e80-\u9fff\uff00-\uffef]|(?<=[/=])\p{Han}+|\([^\s()]*\)|\[[^\s\[\]]*\])"""
_ADDRESS = [
    r"<(?:[a-z]{2,12}:[^\s<>]+|[\w.+-]{1,64}@[\w.-]+)>",
    rf"(?<![A-Za-z])(?i:(?:[a-z][a-z0-9+]{{1,12}}://|www\.|mailto:)){_IN_ADDRESS}+(?<![.,;:!?'’*…])",
    r"(?<![A-Za-z0-9_.+-])[A-Za-z0-9_.+-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    r"(?<![\w/.])(?:~|\.\.?)?(?:/[A-Za-z0-9_.-]+){2,}/?(?<!\.)",
    r"(?<![\w.-])[A-Za-z][A-Za-z0-9_-]{1,60}(?:\.[a-z_][a-z0-9_]+)+(?:/[A-Za-z0-9_./-]*)?(?<!\.)(?!\w)",  # example.org
]
_PICTURE = r"\p{Extended_Pictographic}[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
_EMOJI = [rf"[0-9#*]\ufe0f?\u20e3|\p{{Regional_Indicator}}{{1,2}}|{_PICTURE}(?:\u200d{_PICTURE})*"]
_NUMBER = [
    r"(?<![\p{Latin}\d])(?:0[xX][0-9A-Fa-f]+|[A-Za-z]{1,30}\d[A-Za-z0-9]*(?:\.\d+)*)(?!\p{Latin})",  # Also `IPv6`.
    r"\d+(?:[.,:]\d+|[\u00a0\u202f]\d{3}(?!\d))*",
]
_LINK = (
    r"(?P<opening>!?\[)(?P<words>(?:[^\[\]]|\[[^\[\]]*\])+)(?P<closing>\]\((?:[^\s()]|\([^\s()]*\))+(?: \"[^\"]*\")?\))"
    r"|(?<![\w\]])(?P<opening>!?\[)(?P<words>[^\[\]]+)(?P<closing>\]\[[\w -]{1,80}\])"
    r"|(?P<opening>:(?:ref|doc|term|numref|download|pep|rfc):`)(?P<words>[^`<]*[^`<\s])(?P<closing>\s*<[^`<>]+>`)"
    r"|(?P<opening>`)(?P<words>[^`<]*[^`<\s])(?P<closing>\s*<[^`<>]+>`__?)"
)
# Where two kinds start at one place, the first wins.
_PATTERNS: dict[Kind, list[str]] = {
    "link": [_LINK],
    "code": _CODE,
    "address": _ADDRESS,
    "tag": _TAG,
    "placeholder": _PLACEHOLDER,
    "emoji": _EMOJI,
    "number": _NUMBER,
}
_SPAN = regex.compile("|".join(f"(?P<{kind}>{'|'.join(patterns)})" for kind, patterns in _PATTERNS.items()), regex.S)
# No span holds a plain word alone, and most of a text is plain words. This search is many times quicker than `_SPAN`.
_SIGN = regex.compile(r"[%{$<&`|\[@/\d]|\.[a-z_]|:[a-z]|WWW|[\u20e3\p{Regional_Indicator}\p{Extended_Pictographic}]")
_TAG_NAME = regex.compile(r"<(/?)([\w:.-]+)")


def find_spans(text: str, own: Sequence[regex.Pattern] = ()) -> list[Span]:
    """The spans from left to right, without overlaps. A match of `own` takes in any other span that it overlaps."""
    spans = list(_built_in(text, 0, len(text))) if _SIGN.search(text) else []
    matches = [_span(match, "own") for pattern in own for match in pattern.finditer(text) if match[0]]
    if not matches:
        return spans
    merged: list[Span] = []
    for span in sorted([*spans, *matches], key=lambda span: (span.start, -span.end)):
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = Span(merged[-1].start, span.end, "own", text[merged[-1].start : span.end])
    return merged


def _built_in(text: str, start: int, end: int) -> Iterator[Span]:
    for match in _SPAN.finditer(text, start, end):
        kind = next(kind for kind in _PATTERNS if match[kind] is not None)
        if kind == "link":
            yield _span(match, kind, "opening")
            yield from _built_in(text, match.start("words"), match.end("words"))
            yield _span(match, kind, "closing")
        else:
            yield _span(match, kind)


def _span(match: regex.Match, kind: Kind, group: str | int = 0) -> Span:
    return Span(match.start(group), match.end(group), kind, match[group])


def replaced(text: str, replacements: Iterable[tuple[Span, str]]) -> str:
    """The text with another in place of each of these spans, which are given from left to right."""
    parts, end = list[str](), 0
    for span, other in replacements:
        parts += text[end : span.start], other
        end = span.end
    return "".join([*parts, text[end:]])


def without_spans(text: str, spans: Iterable[Span], filler: str = " ") -> str:
    return replaced(text, ((span, filler) for span in spans))


def paired(spans: Sequence[Span]) -> dict[int, int]:
    """The index of each span that opens an element or a link, with that of the span that closes it."""
    pairs: dict[int, int] = {}
    open_ones: dict[str, list[int]] = {}
    for index, span in enumerate(spans):
        if span.kind == "link":
            name, closes = "", span.text[-1] in ")]_" or span.text.endswith(">`")
        elif span.kind == "tag" and (match := _TAG_NAME.match(span.text)) and not span.text.endswith("/>"):
            name, closes = match[2].lower(), bool(match[1])
        else:
            continue
        if not closes:
            open_ones.setdefault(name, []).append(index)
        elif open_ones.get(name):
            pairs[open_ones[name].pop()] = index
    return pairs
