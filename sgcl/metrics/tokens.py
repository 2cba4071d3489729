"""Texts as the numbers of their tokens, which is how `ngrams` takes them."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

import numpy as np

from sgcl.metrics.ngrams import FIRST_TOKEN

_REMEMBERED_WORDS = 200_000


class Tokens(NamedTuple):
    numbers: np.ndarray
    """Of all texts in a row."""
    lengths: np.ndarray


def characters(texts: Iterable[str]) -> Tokens:
    """White space is left out."""
    joined = ["".join(text.split()) for text in texts]
    code_points = np.frombuffer("".join(joined).encode("utf-32-le", "surrogatepass"), "<i4")
    return Tokens(code_points + FIRST_TOKEN, np.fromiter(map(len, joined), np.int64))


class Words(dict[str, bytes]):
    """Cuts each distinct word into tokens once, and keeps their numbers as bytes, which are quick to join."""

    def __init__(self, tokenize: Callable[[str], str] = str) -> None:
        self._tokenize = tokenize
        self._forget()

    def tokens(self, texts: Iterable[str]) -> Tokens:
        """Numbers can be compared only within one call."""
        if len(self) > _REMEMBERED_WORDS:
            self._forget()
        encoded = [b"".join(map(self.__getitem__, text.split(" "))) for text in texts]
        return Tokens(np.frombuffer(b"".join(encoded), "<i4"), np.fromiter(map(len, encoded), np.int64) // 4)

    def __missing__(self, word: str) -> bytes:
        tokens = [word] if word.isalnum() else self._tokenize(word).split()
        numbers = map(self._numbers.setdefault, tokens, self._unused)
        self[word] = encoded = b"".join([number.to_bytes(4, "little") for number in numbers])
        return encoded

    def _forget(self) -> None:
        self.clear()
        self._numbers: dict[str, int] = {}
        self._unused = count(FIRST_TOKEN)
