"""Terms whose translation is prescribed."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from pathlib import Path

import regex

from sgcl.errors import UserError
from sgcl.languages import UNSPACED_SCRIPTS
from sgcl.spans import Span

_LETTER = rf"[\w--[{UNSPACED_SCRIPTS}]]"
# A word, or any other character. In a script without spaces, a term may begin at each character.
_TOKEN = regex.compile(rf"{_LETTER}+|\S", regex.V1)


class Glossary:
    def __init__(self, terms: Iterable[tuple[str, str, str]]) -> None:
        """Each has the place that messages name, the term and its translation."""
        self._translations: dict[tuple[str, ...], str] = {}
        self._lengths: dict[str, set[int]] = {}
        places: dict[tuple[str, ...], str] = {}
        for place, term, translation in terms:
            key, translation = tuple(map(_folded, _TOKEN.findall(term))), " ".join(filter(None, translation.split(" ")))
            if not (key and translation.strip()):
                raise UserError(f"{place}: a term needs both sides, but this has only '{term}{translation}'")
            earlier = self._translations.setdefault(key, unicodedata.normalize("NFC", translation))
            if _folded(earlier) != _folded(translation):
                raise UserError(f"{place}: '{term}' is '{translation}' here, but '{earlier}' in {places[key]}")
            places.setdefault(key, place)
            self._lengths.setdefault(key[0], set()).add(len(key))

    def with_terms(self, text: str, spans: list[Span]) -> list[Span]:
        """The spans, and the longest terms, whose `text` is their translation. A term takes in the numbers it holds."""
        tokens = list(_TOKEN.finditer(text)) if self._translations else []
        keys, ends = [_folded(token[0]) for token in tokens], [span.end for span in spans]
        terms, taken_in, index = [], set(), 0
        while index < len(tokens):
            for length in sorted(self._lengths.get(keys[index], ()), reverse=True):
                if index + length > len(keys) or not (
                    found := self._translations.get((*keys[index : index + length],))
                ):
                    continue
                start, end = tokens[index].start(), tokens[index + length - 1].end()
                near = spans[bisect_left(ends, start + 1) : bisect_left(ends, end) + 1]
                inside = [span for span in near if span.start < end]
                if all(_may_be_in_term(one) and start <= one.start and one.end <= end for one in inside):
                    terms.append(Span(start, end, "term", found))
                    taken_in.update(inside)
                    index += length - 1
                    break
            index += 1
        return sorted([*terms, *(span for span in spans if span not in taken_in)]) if terms else spans


def _may_be_in_term(span: Span) -> bool:
    """As in `Python 3`, `Node.js` and `R&D`."""
    return span.kind in ("number", "address") or span.text == "&"


def term_pattern(translation: str) -> regex.Pattern:
    """Matches the translation as whole words, also where it begins a sentence."""
    before, after = (bool(regex.match(_LETTER, translation[edge], regex.V1)) for edge in (0, -1))
    spellings = "|".join(map(regex.escape, {translation, translation[0].upper() + translation[1:]}))
    return regex.compile(f"(?<!{_LETTER})" * before + f"(?:{spellings})" + f"(?!{_LETTER})" * after, regex.V1)


def read_glossary(given: Mapping[str, str] | str | Path, languages: tuple[str, str]) -> Glossary:
    if isinstance(given, Mapping):
        return Glossary((f"the glossary's entry '{term}'", term, translation) for term, translation in given.items())
    from sgcl.config.corpus import Corpus
    from sgcl.corpus.origins import Part, place_of
    from sgcl.corpus.reading import read_corpus

    parts: list[Part] = []
    pairs = [pair for pair in read_corpus(Corpus(file=str(given)), *languages, parts) if pair.source or pair.target]
    if not pairs:
        raise UserError(f"the glossary {given} holds no terms")
    return Glossary((str(place_of(pair.line, parts)), pair.source, pair.target) for pair in pairs)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("İ", "i").replace("’", "'").casefold())
