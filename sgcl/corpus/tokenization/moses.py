"""sacremoses' results, in less time: it is shown only the parts of a sentence that its rules can change.

Those rules act at punctuation, and look no further than the first or last letter of the neighbouring word.
"""

import functools
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import groupby
from types import SimpleNamespace
from typing import Any


@contextmanager
def _joblib_on_first_call() -> Iterator[None]:
    """sacremoses imports it for its own command. With NumPy, that would be a quarter of an exported model's start."""

    def deferred(name: str) -> Any:
        return lambda *values, **named: getattr(import_module("joblib"), name)(*values, **named)

    stand_in: Any = SimpleNamespace(Parallel=deferred("Parallel"), delayed=deferred("delayed"))
    is_deferred = sys.modules.setdefault("joblib", stand_in) is stand_in
    try:
        yield
    finally:
        if is_deferred:
            del sys.modules["joblib"]


with _joblib_on_first_call():
    from sacremoses import MosesDetokenizer, MosesTokenizer
    from sacremoses.corpus import NonbreakingPrefixes
    from sacremoses.util import is_cjk

_REMEMBERED = 100_000
_BEYOND_LATIN = re.compile("[^\0-\u024f\u2000-\u2bff]")
# Any other neighbour may be a part of the word.
_BESIDE_WORD = r" -@\[\]_`«»‘’“”„"
_STAND_IN, _LONGEST_SHAPE = re.compile("[Qq]qq"), 200


def has_rules(code: str) -> bool:
    """Moses treats all other languages alike."""
    return code in NonbreakingPrefixes().available_langs or code in ("cz", "ja", "ko", "cjk")


class Tokenizer(MosesTokenizer):
    def __init__(self, language: str, split_hyphens: bool) -> None:
        super().__init__(language)
        self._split_hyphens = split_hyphens
        self._alphanumeric = frozenset(self.IsAlnum)
        self._lower, self._alphabetic = frozenset(self.IsLower), frozenset(self.IsAlpha)
        self._pattern = functools.cache(self._pattern_of)
        self._in_context = functools.lru_cache(_REMEMBERED)(self._tokenize_by_shape)
        self._template = functools.lru_cache(_REMEMBERED)(self._template_of)
        letters = _as_ranges("".join(one for one in map(chr, range(0x530)) if one.isalpha() and self.isanyalpha(one)))
        # English has a rule for the `s` of `1990's`.
        self._word = re.compile(rf"(?<![^{_BESIDE_WORD}])(?!(?<=')s)[{letters}]{{3,}}(?![^{_BESIDE_WORD}])")
        self._abbreviations = frozenset(self._word.findall(" ".join(self.NONBREAKING_PREFIXES)))

    def words(self, sentence: str) -> list[str]:
        # Moses keeps rows of dots under such a name, and turns a word that looks like it into dots.
        if "DOTMULTI" in sentence:
            return self._by_moses(sentence)
        return self._punctuated(sentence).sub(self._tokenize_match, " ".join(sentence.split())).split()

    # These two build their sets anew at each call in sacremoses.
    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._alphabetic.isdisjoint(text)

    def _punctuated(self, sentence: str) -> re.Pattern[str]:
        """Matches the words that Moses must see. The pattern for all scripts takes long to build, so it waits."""
        return self._pattern(not _BEYOND_LATIN.search(sentence))

    def _pattern_of(self, is_latin: bool) -> re.Pattern[str]:
        # A set of characters with any from beyond the first plane is searched one range at a time.
        codes = [*range(0x250), *range(0x2000, 0x2C00)] if is_latin else range(0x10000)
        plain = _as_ranges("".join(filter(self._is_plain_character, map(chr, codes))))
        # Neighbouring words with punctuation stay together, since a rule that matches in one may use up the space.
        return re.compile(rf"(?<![^ ])(?:[{plain}]*[^{plain} ][^ ]*(?: |$))+")

    def _is_plain_character(self, character: str) -> bool:
        """A word of only these is never cut."""
        return character in self._alphanumeric

    def _tokenize_match(self, match: re.Match[str]) -> str:
        start, end = match.span()
        letter = match.string[end : end + 1]
        after = letter and ("a" if letter in self._lower else "0" if "0" <= letter <= "9" else "A")
        return self._in_context("a " if start else "", match[0], after)

    def _tokenize_by_shape(self, before: str, text: str, after: str) -> str:
        """Moses heeds a word's letters only in an abbreviation, so its answer for `qqq,` serves most words."""
        if "qq" in text or len(text) > _LONGEST_SHAPE:
            return self._tokenize_in_context(before, text, after)
        words = []

        def stand_in(match: re.Match[str]) -> str:
            if (word := match[0]) in self._abbreviations:
                return word
            words.append(word)
            return "qqq" if word[0] in self._lower else "Qqq"

        shape = self._word.sub(stand_in, text)
        return self._template(before, shape, after) % tuple(words)

    def _template_of(self, before: str, shape: str, after: str) -> str:
        return _STAND_IN.sub("%s", self._tokenize_in_context(before, shape, after).replace("%", "%%"))

    def _tokenize_in_context(self, before: str, text: str, after: str) -> str:
        """`before` and `after` are words that stand in for the neighbours, or empty at an end of the sentence."""
        words = self._by_moses(before + text + after)
        return " ".join(words[bool(before) : len(words) - bool(after)]) + " "

    def _by_moses(self, text: str) -> list[str]:
        return self.tokenize(text, aggressive_dash_splits=self._split_hyphens, escape=False)


def _as_ranges(characters: str) -> str:
    """Sorted characters for a pattern's set. Listed one by one, they take a tenth of a second to compile."""
    runs = ([*run] for _, run in groupby(enumerate(characters), lambda one: ord(one[1]) - one[0]))
    return "".join(f"{re.escape(run[0][1])}-{re.escape(run[-1][1])}" for run in runs)


class Detokenizer(MosesDetokenizer):
    # Stands for the space between plain words, which Moses then takes for one.
    _GLUE = "\0"

    def sentence(self, words: list[str]) -> str:
        # The rules for Czech count the words.
        if self.lang == "cs" or self._GLUE in "".join(words):
            return self.detokenize(words, unescape=False)
        if all(_is_plain(word) or word in (".", ",") for word in words):
            return " ".join(words).replace(" .", ".").replace(" ,", ",")
        parts: list[str] = []
        after_plain = False
        for word in words:
            plain = _is_plain(word)
            parts += (self._GLUE if plain and after_plain else " ", word)
            after_plain = plain
        return self.detokenize(["".join(parts)], unescape=False).replace(self._GLUE, " ")


@functools.lru_cache(_REMEMBERED)
def _is_plain(word: str) -> bool:
    """Moses joins a word by its first and last character alone."""
    ends = word[:1] + word[-1:]
    return ends.isalnum() and not any(map(is_cjk, ends))
