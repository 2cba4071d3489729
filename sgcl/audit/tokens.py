"""Text as arrays of hashed tokens, in any script and without knowing the language."""

import functools
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from numba import njit

from sgcl.corpus.counts import joined

STEM, WORD, ENDING, KIND = range(4)
SPACE, SIGN, DIGIT, LETTER, HANGUL, HAN, UNSPACED, MARK = range(8)
# Later classes overrule earlier ones. Tibetan is not unspaced here, since a sign ends each of its syllables.
_CLASSES = {
    SPACE: r"\s\p{Cf}",
    DIGIT: r"\p{Nd}",
    LETTER: r"\p{L}",
    HANGUL: r"\p{Hangul}",
    HAN: r"\p{Han}",
    UNSPACED: r"\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Yi}\p{Tai_Tham}\p{New_Tai_Lue}",
    MARK: r"\p{M}",
}
_CHARACTERS = 0x32400
_STEM_LETTERS = 5


class Tokens(NamedTuple):
    """Sentence n is `rows[starts[n] : starts[n + 1]]`.

    A row has the keys of a token's lower-cased first letters, of all of it, and of its case and last letters; and then
    the class of its first character.
    """

    rows: np.ndarray
    starts: np.ndarray

    def of(self, is_chosen: np.ndarray) -> "Tokens":
        """The chosen sentences."""
        lengths = np.diff(self.starts)
        return Tokens(self.rows[np.repeat(is_chosen, lengths)], np.concatenate([[0], np.cumsum(lengths[is_chosen])]))


def tokenized(sentences: Sequence[str]) -> Tokens:
    """A token is a word, a number, a sign, or one character of a script without spaces."""
    characters = np.frombuffer("".join(sentences).encode("utf-32-le", "replace"), np.uint32)
    ends = np.cumsum([0, *map(len, sentences)])
    return Tokens(*_tokenize(np.minimum(characters, _CHARACTERS - 1).astype(np.int64), ends, *_character_tables()))


@functools.cache
def _character_tables() -> tuple[np.ndarray, np.ndarray]:
    """Each character's class, and its lower case or ASCII digit."""
    everything = "".join(map(chr, range(_CHARACTERS)))
    classes, folded = np.full(_CHARACTERS, SIGN), np.arange(_CHARACTERS)
    for kind, members in _CLASSES.items():
        for run in regex.finditer(f"[{members}]+", everything):
            classes[run.start() : run.end()] = kind
    for capital in regex.findall(r"\p{Lu}", everything):
        folded[ord(capital)] = ord(capital.lower()[0])
    for digit in regex.findall(r"\p{Nd}", everything):
        classes[ord(digit)], folded[ord(digit)] = DIGIT, ord("0") + unicodedata.digit(digit, 0)
    return classes, folded


@njit(cache=True)
def _tokenize(
    characters: np.ndarray, ends: np.ndarray, classes: np.ndarray, folded: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows, starts, size = np.empty((len(characters), 4), np.int64), np.zeros(len(ends), np.int64), 0
    for sentence in range(1, len(ends)):
        first, end = ends[sentence - 1], ends[sentence]
        while first < end:
            kind, last = classes[characters[first]], first + 1
            if kind != SPACE:
                is_run = DIGIT <= kind <= HANGUL
                while last < end and classes[characters[last]] in (MARK, kind if is_run else MARK):
                    last += 1
                # A Hangul character is a whole syllable.
                stem_end = last if kind == DIGIT else first + (2 if kind == HANGUL else _STEM_LETTERS)
                stem, word, ending = 1, 1, 1 + (folded[characters[first]] != characters[first])
                for place in range(first, last):
                    word = joined(word, characters[place])
                    if place < stem_end:
                        stem = joined(stem, folded[characters[place]])
                    if kind != DIGIT and (last - first <= 3 or place == last - 1):
                        ending = joined(ending, characters[place])
                # One letter of such a script means nothing by itself.
                if kind == UNSPACED and size > starts[sentence - 1] and rows[size - 1, KIND] == UNSPACED:
                    stem = joined(rows[size - 1, WORD], stem)
                rows[size, STEM], rows[size, WORD], rows[size, ENDING], rows[size, KIND] = stem, word, ending, kind
                size += 1
            first = last
        starts[sentence] = size
    return rows[:size].copy(), starts
