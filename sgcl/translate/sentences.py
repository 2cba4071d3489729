"""Cut a text into the sentences that a model translates, and what lies between them and stays as it is."""

from collections.abc import Iterator
from typing import NamedTuple

import regex
import sentencex

from sgcl.spans import Span, paired, without_spans

SLOT = "\0"
_BLOCK_TAG = regex.compile(r"(?i)</?(?:p|div|br|hr|li|[oud]l|d[dt]|h[1-6]|t[rdh]|table|title|blockquote|option)[\s/>]")
# ICU's messages choose among texts, as in `{n, plural, one {# file} other {# files}}`. Each text stands by itself.
ICU_HEAD = regex.compile(r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,[^{}]*\{")
_ICU_BRANCH = r"\s*=?\w+\s*\{"
_ICU_BREAK = regex.compile(rf"{ICU_HEAD.pattern}|\}}{_ICU_BRANCH}|\}}\s*\}}(?!{_ICU_BRANCH})")
ICU_SYNTAX = regex.compile(f"{_ICU_BREAK.pattern}|#")
# Line breaks, tabs and wide gaps lay out a text, as in the columns of a program's help or of a table.
# sentencex does not know the full stops of Khmer and Tibetan.
_GAP = regex.compile(r"([\n\t]+| {3,}| \| |(?<=[។།]) )")
# A long line that breaks off before a word in lower case was only wrapped.
_WRAP = regex.compile(r"(?<=.{40}[\w,'\"])\n(?=\p{Ll})")
_BULLETS = regex.compile(r"(?:\s|[-–*+=#|•]+\s|\[[ xX]\] )*")
_RULES = regex.compile(r"(?r)(?:\s|\s[-*+=#|]+)*")
_ITEM_NUMBER = regex.compile(r"\0[.)]\s")
# No model places more spans than this in one sentence, and putting them back takes time with their number squared.
_CROWD = regex.compile(r"(?:[^\0]*\0){20}[^\s\0]*\s*")
_LETTER = regex.compile(r"\p{L}")


class Sentence(NamedTuple):
    template: str
    """The sentence with `SLOT` in place of each span."""
    spans: list[Span]

    @property
    def has_words(self) -> bool:
        return bool(_LETTER.search(self.template))

    @property
    def text(self) -> str:
        return filled(self.template, [span.text for span in self.spans])

    def cut(self, place: int) -> tuple["Sentence", "Sentence"]:
        count = self.template.count(SLOT, 0, place)
        return Sentence(self.template[:place], self.spans[:count]), Sentence(self.template[place:], self.spans[count:])


def filled(template: str, texts: list[str]) -> str:
    first, *others = template.split(SLOT)
    return first + "".join(text + piece for text, piece in zip(texts, others, strict=True))


def split_sentences(text: str, spans: list[Span], language: str) -> Iterator[Sentence]:
    """Parts that make up the whole text. Those that have words are sentences, and the others lie between them."""
    partners = {spans[one]: spans[other] for pair in paired(spans).items() for one, other in (pair, pair[::-1])}
    template, start, first = without_spans(text, spans, SLOT), 0, 0
    for end in _ends(template, spans, partners, language):
        count = template.count(SLOT, start, end)
        whole = Sentence(template[start:end], spans[first : first + count])
        left, right = _core(whole, partners)
        rest, after = whole.cut(right)
        yield from (part for part in (*rest.cut(left), after) if part.template)
        start, first = end, first + count


def _ends(template: str, spans: list[Span], partners: dict[Span, Span], language: str) -> Iterator[int]:
    """sentencex sees a short word for a span that stands for one, and a space for one that trails a sentence."""

    def shown(span: Span) -> str:
        if (span.kind == "tag" and _BLOCK_TAG.match(span.text)) or (
            span.kind == "own" and _ICU_BREAK.search(span.text)
        ):
            return "\n"
        return SLOT if span.kind == "emoji" or partners.get(span, span).start < span.start else "0"

    end = 0
    for stretch in _GAP.split(_WRAP.sub(" ", filled(template, list(map(shown, spans))))):
        sentences = sentencex.segment(language, stretch.replace(SLOT, " "))
        for sentence in sentences if sum(map(len, sentences)) == len(stretch) else [stretch]:
            start, end = end, end + len(sentence)
            while (crowd := _CROWD.match(template, start, end)) and crowd.end() < end:
                yield (start := crowd.end())
            yield end


def _core(sentence: Sentence, partners: dict[Span, Span]) -> tuple[int, int]:
    """Where the sentence begins and ends, without bullets, emoji, and the tags that hold all of it."""
    template, spans = sentence
    left, right, first, last = 0, len(template), 0, len(spans) - 1

    def surrounds(span: Span) -> bool:
        return span.kind == "emoji" or not spans[first].start <= partners.get(span, span).start <= spans[last].start

    while True:
        left = _BULLETS.match(template, left, right).end()
        right = _RULES.match(template, left, right).start()
        opens, closes = template.startswith(SLOT, left, right), template.endswith(SLOT, left, right)
        if opens and (surrounds(spans[first]) or (closes and partners.get(spans[first]) == spans[last])):
            left, first = left + 1, first + 1
        elif opens and spans[first].text.isdigit() and _ITEM_NUMBER.match(template, left, right) and not left:
            left, first = left + 2, first + 1
        elif closes and surrounds(spans[last]):
            right, last = right - 1, last - 1
        else:
            return left, right
