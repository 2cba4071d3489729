"""Numbered marks, which stand for spans in a model's input and output: `Call ① twice.` and `Appelez ① deux fois.`

A model copies one mark far more surely than the many subwords of a span.
"""

import zlib

import regex

from sgcl.corpus.pairs import Pair
from sgcl.spans import Span, find_spans, replaced, without_spans

MARKS = "".join(map(chr, range(ord("①"), ord("⑳") + 1)))
MARK = regex.compile(f"[{MARKS}]")
# The other pairs teach the model to copy spans themselves, which it must do wherever it is used without sgcl.
_MARKED_SHARE = 0.25
_LONG_WORD = regex.compile(r"(?<![\w'’-])\p{L}{4,}(?![\w'’-])")


def marked(pair: Pair) -> Pair:
    """The pair as it is trained on. It depends on the pair's text alone."""
    if not (shared := _shared_spans(pair)):
        return pair
    in_source = [(span, mark) for mark, (span, _) in zip(MARKS, shared, strict=False)]
    in_target = sorted((span, mark) for mark, (_, span) in zip(MARKS, shared, strict=False))
    return pair._replace(source=replaced(pair.source, in_source), target=replaced(pair.target, in_target))


def unmarked(translation: str, pair: Pair) -> str:
    """A translation of the marked pair's source, with what its marks stood for."""
    if not MARK.search(translation):
        return translation
    originals = {mark: span.text for mark, (_, span) in zip(MARKS, _shared_spans(pair), strict=False)}
    return MARK.sub(lambda match: originals.get(match[0], match[0]), translation)


def _shared_spans(pair: Pair) -> list[tuple[Span, Span]]:
    """Each span of the source that is to be marked, with its copy in the target."""
    draw = zlib.crc32(pair.source.encode()) / 2**32 / _MARKED_SHARE
    if draw >= 1 or MARK.search(pair.source + pair.target):
        return []
    if not (spans := find_spans(pair.source)):
        return _shared_words(pair, as_elements=draw < 0.5)
    if not any(map(str.isalpha, without_spans(pair.source, spans))):
        return []
    copies: dict[str, list[Span]] = {}
    for span in reversed(find_spans(pair.target)):
        copies.setdefault(span.text, []).append(span)
    return [(span, copies[span.text].pop()) for span in spans if copies.get(span.text)]


def _shared_words(pair: Pair, as_elements: bool) -> list[tuple[Span, Span]]:
    """Words that both sides have, such as names, teach the marks where a corpus has few spans.

    Marks stand for them as for a glossary's terms, or around them as for tags.
    """
    source, target = map(_single_words, (pair.source, pair.target))
    words = [(_span(match), _span(target[word])) for word, match in source.items() if word in target][:2]
    if not as_elements:
        return words
    return [tags for one, other in words for tags in zip(_around(one), _around(other), strict=True)]


def _single_words(text: str) -> dict[str, regex.Match]:
    words: dict[str, regex.Match | None] = {}
    for match in _LONG_WORD.finditer(text):
        word = match[0].lower()
        words[word] = None if word in words else match
    return {word: match for word, match in words.items() if match}


def _span(word: regex.Match) -> Span:
    return Span(word.start(), word.end(), "own", word[0])


def _around(word: Span) -> list[Span]:
    return [Span(place, place, "tag", "") for place in (word.start, word.end)]
