"""Which sentences count as the same one, and which as near copies. A search holds only the sets in memory."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex

from sgcl.config.text import Cleaning
from sgcl.corpus.pairs import Pair, parse_pair, plain_spaced
from sgcl.languages import UNSPACED_SCRIPTS
from sgcl.runtime.parallel import map_chunks
from sgcl.spans import find_spans, without_spans

# What training may have of a set's sentence.
COPY, NEAR_COPY = "copy", "near copy"
_PUNCTUATION = regex.compile(r"\p{P}+")
_ASCII_SIGNS = (string.digits + string.punctuation).encode()
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}\s]+")
_UNSPACED_LETTER = regex.compile(f"([{UNSPACED_SCRIPTS}])")
# The unspaced scripts begin with Thai.
_FROM_THAI_ON = re.compile("[^\0-\u0dff]")
# Every placeholder and tag begins with one of these.
_MARKUP_SIGN = re.compile("[%{$<&]")


def wording(sentence: str) -> str:
    """The sentence apart from case, spaces and punctuation."""
    return _PUNCTUATION.sub("", sentence.casefold().replace(" ", "")) or sentence


def bare_words(sentence: str) -> list[str]:
    """The words apart from case, Unicode form, punctuation, numbers, placeholders and tags."""
    text = sentence
    if _MARKUP_SIGN.search(text):
        text = without_spans(text, [span for span in find_spans(text) if span.kind in ("placeholder", "tag")], "")
    # Turkish has other capitals for `i` and `ı` than the languages that `casefold` follows.
    text = unicodedata.normalize("NFKC", text).casefold().replace("ı", "i").replace("i\u0307", "i")
    # This leaves the slower pattern little or nothing to do.
    text = text.encode(errors="replace").translate(None, _ASCII_SIGNS).decode()
    if not text.isascii():
        text = text if text.replace(" ", "").isalpha() else _NO_LETTER.sub("", text)
        text = _UNSPACED_LETTER.sub(r" \1 ", text) if _FROM_THAI_ON.search(text) else text
    # In a line without letters, such as `42`, the numbers count.
    return text.split() or wording(sentence).split()


def sentence_key(sentence: str) -> str:
    return "".join(bare_words(sentence))


class Sentences:
    """The sources and references of some pairs. A sentence is among them on whichever side it stands."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self._keys: set[object] = set()
        for pair in pairs:
            self.add(pair)

    def add(self, pair: Pair) -> None:
        self._keys.update(self._keys_of(pair))

    def shares_with(self, pair: Pair) -> bool:
        return bool(self._keys) and not self._keys.isdisjoint(self._keys_of(pair))

    def __contains__(self, target: str) -> bool:
        return self.shares_with(Pair(0, "", target))

    def _keys_of(self, pair: Pair) -> Iterable[object]:
        return map(sentence_key, filter(None, pair.sentences))


class Wordings(Sentences):
    """For `cleaning.leaks: false`: a sentence counts only on its own side, and by its `wording`."""

    def _keys_of(self, pair: Pair) -> Iterable[object]:
        return ((bool(place), wording(plain_spaced(text))) for place, text in enumerate(pair.sentences) if text)


def guarded(pairs: Iterable[Pair], settings: Cleaning) -> Sentences:
    """What training must not see of these pairs."""
    return Sentences(pairs) if settings.leaks else Wordings(pairs)


class _Hashes(NamedTuple):
    """Those of one sentence."""

    key: int
    words: int
    """Of its words in their order, and of its side."""
    neighbourhood: list[int]
    """The sum of its words' hashes, whole and with each word left out."""


class Copies:
    """Counts how often a corpus has the sentences of some pairs, or near copies of them.

    Two sentences of one side are near copies if they have the same words once each has given up at most one. Their
    neighbourhoods then have a sum in common, so no two sentences are ever compared.
    """

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._wanted = {value for pair in pairs for one in _hashes(pair) for value in _flat(one)}
        self._counts: Counter[int] = Counter()

    def count(self, rows: Iterable[str], processes: int, parse: Callable[[str], Pair] = parse_pair) -> None:
        def found_in(chunk: list[str]) -> Counter[int]:
            sentences = (one for row in chunk for one in _hashes(parse(row)))
            return Counter(value for one in sentences for value in self._wanted.intersection(_flat(one)))

        # Python's hashes differ from run to run, but forked workers share them.
        for found in map_chunks(found_in, rows, processes):
            self._counts.update(found)

    def of(self, pair: Pair) -> int:
        """How often the corpus has the pair's commonest sentence."""
        return max((self._counts[one.key] for one in _hashes(pair)), default=0)

    def are_near(self, pair: Pair) -> bool:
        """Whether the corpus has a near copy of either side, beside that sentence itself."""
        counts = self._counts
        return any(counts[value] > counts[one.words] for one in _hashes(pair) for value in one.neighbourhood)


def _hashes(pair: Pair) -> Iterator[_Hashes]:
    for place, sentence in enumerate(pair.sentences):
        if words := bare_words(sentence):
            side, hashes = 2 if place else 1, list(map(hash, words))
            whole = side + sum(hashes)
            # All sentences of one word would be near copies of each other.
            lacking_one = map(whole.__sub__, hashes) if len(words) > 1 else ()
            yield _Hashes(hash("".join(words)), hash((side, *words)), [whole, *lacking_one])


def _flat(hashes: _Hashes) -> list[int]:
    return [hashes.key, hashes.words, *hashes.neighbourhood]
