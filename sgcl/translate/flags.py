"""The signs that a translation needs a person."""

import pycld2
import regex

from sgcl.languages import primary_code

FLAGS = "loop", "too-short", "too-long", "other-language", "forced-span"
LOOP, TOO_SHORT, TOO_LONG, OTHER_LANGUAGE, FORCED = FLAGS
_LENGTH_RATIO, _LENGTH_MARGIN = 1.7, 3
_IDENTIFIABLE = {primary_code(code) for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
# CLD2 mistakes these for each other in a sentence or two.
_CLOSE = [{"no", "nb", "nn", "da"}, {"bs", "hr", "sr"}, {"id", "ms"}, {"cs", "sk"}, {"es", "gl"}, {"zh", "yue", "ja"}]
_NOT_WORDS = regex.compile(r"[^\p{L}\p{M} '’]+")


def flags_of(source: list[str], translation: list[str]) -> list[str]:
    """Both are subwords, whose number differs less between languages than that of words or characters."""
    tests = {
        LOOP: _repeats(translation) > max(2, len(translation) / 6) + 1.5 * _repeats(source),
        TOO_SHORT: len(source) > _LENGTH_RATIO * len(translation) + _LENGTH_MARGIN,
        TOO_LONG: len(translation) > _LENGTH_RATIO * len(source) + 2 * _LENGTH_MARGIN,
    }
    return [flag for flag, holds in tests.items() if holds]


def _repeats(subwords: list[str]) -> int:
    """How many of its trigrams have come before."""
    return max(0, len(subwords) - 2) - len(set(zip(subwords, subwords[1:], subwords[2:], strict=False)))


def is_foreign(words: str, language: str) -> bool:
    """Whether the words are surely in another language. Unlike the audit's identifier, CLD2 takes no time to load."""
    if (code := primary_code(language)) not in _IDENTIFIABLE:
        return False
    is_sure, _, ranking = pycld2.detect(_NOT_WORDS.sub(" ", words), isPlainText=True)
    own = next((group for group in _CLOSE if code in group), {code})
    return is_sure and own.isdisjoint(primary_code(found) for _, found, _, _ in ranking)
