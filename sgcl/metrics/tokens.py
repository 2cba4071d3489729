"""Texts as the numbers of their tokens, which is how `ngrams` takes them. Numbers can be compared within one call.

Words are found in the bytes of all texts at once. Making a string of each would take longer than counting n-grams.
"""

import string
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sgcl.metrics.ngrams import FIRST_TOKEN

_OTHER, _SPACE, _SYMBOL, _DIGIT, _POINT, _DASH = range(6)
_SPACES = [character for character in map(chr, range(0x3001)) if character.isspace()]
_KINDS = {
    **dict.fromkeys(string.punctuation.replace("'", ""), _SYMBOL),
    **dict.fromkeys(filter(str.isascii, _SPACES), _SPACE),
    **dict.fromkeys(string.digits, _DIGIT),
    **{".": _POINT, ",": _POINT, "-": _DASH},
}
_KIND_OF_BYTE = bytes(_KINDS.get(chr(byte), _OTHER) for byte in range(256))
# In this order, so that `&amp;lt;` ends as `<`.
_ENTITIES = {"&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
# By a token's length, what fills it up to eight bytes. UTF-8 never has the byte 255.
_FILLING = np.array([2**64 - 256**length for length in range(9)], np.uint64)
# So many long tokens are quicker to look up one by one.
_FEW = 100


class Tokens(NamedTuple):
    numbers: np.ndarray
    """The token numbers of all texts, concatenated."""
    lengths: np.ndarray


def characters(texts: Iterable[str]) -> Tokens:
    """White space is left out."""
    joined = ["".join(text.split()) for text in texts]
    code_points = np.frombuffer("".join(joined).encode("utf-32-le", "surrogatepass"), "<i4")
    return Tokens(code_points + FIRST_TOKEN, np.fromiter(map(len, joined), np.int64))


def words(texts: Iterable[str]) -> Tokens:
    """The tokens between white space."""
    content, kinds = _encoded("\n".join([text.replace("\n", " ") for text in texts]))
    return _cut(content, kinds, np.zeros(len(kinds), bool))


def words_of_13a(texts: Iterable[str]) -> Tokens:
    """As sacreBLEU's default tokenizer cuts them."""
    joined = "\n".join([_without_markup(text) if "<" in text or "\n" in text else text for text in texts])
    for entity, character in _ENTITIES.items() if "&" in joined else ():
        joined = joined.replace(entity, character)
    content, kinds = _encoded(joined)
    stands_alone = kinds == _SYMBOL
    dashes, points = np.flatnonzero(kinds == _DASH), np.flatnonzero(kinds == _POINT)
    stands_alone[dashes] = kinds[dashes - 1] == _DIGIT
    # A point or comma between digits stays. The tokenizer's patterns take two characters at a time, so the last of
    # several in a row also stays with a following digit, if it is at an even place when a digit before them counts.
    firsts = np.maximum.accumulate(np.where(kinds[points - 1] == _POINT, 0, points))
    places = points - firsts + 1 + (kinds[firsts - 1] == _DIGIT)
    stands_alone[points] = (kinds[points + 1] != _DIGIT) | (places % 2 == 1)
    return _cut(content, kinds, stands_alone)


def _without_markup(text: str) -> str:
    return text.replace("<skipped>", "").replace("-\n", "").replace("\n", " ")


def _encoded(lines: str) -> tuple[bytes, np.ndarray]:
    """The bytes and their kinds. They are padded, so that each token has neighbours and can be read as eight bytes."""
    for space in _SPACES:
        if not space.isascii() and space in lines:
            lines = lines.replace(space, " ")
    content = f" {lines}\n       ".encode(errors="surrogatepass")
    return content, np.frombuffer(content.translate(_KIND_OF_BYTE), np.uint8)


def _cut(content: bytes, kinds: np.ndarray, stands_alone: np.ndarray) -> Tokens:
    is_space = kinds == _SPACE
    parts = is_space | stands_alone
    is_cut = parts[:-1] | parts[1:]
    starts, ends = (np.flatnonzero(is_cut & ~side) + 1 for side in (is_space[1:], is_space[:-1]))
    line_ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    return Tokens(_numbered(content, starts, ends), np.diff(starts.searchsorted(line_ends), prepend=0))


def _numbered(content: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Number the tokens by their first eight bytes. Then renumber longer ones by that number and their next eight."""
    eights = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))

    def ranks(keys: np.ndarray) -> np.ndarray:
        return np.unique(keys, return_inverse=True)[1]

    def ranks_from(firsts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return ranks(eights[firsts] | _FILLING[np.minimum(ends - firsts, 8)])

    numbers, done = ranks_from(starts, ends), 8
    longer, unused = np.flatnonzero(ends - starts > done), len(numbers)
    while len(longer) > _FEW:
        numbers[longer] = unused + ranks(
            numbers[longer] * len(longer) + ranks_from(starts[longer] + done, ends[longer])
        )
        unused, done = unused + len(longer), done + 8
        longer = longer[ends[longer] - starts[longer] > done]
    known: dict[bytes, int] = {}
    numbers[longer] = [known.setdefault(content[starts[one] : ends[one]], unused + len(known)) for one in longer]
    return numbers + FIRST_TOKEN
