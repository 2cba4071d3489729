"""The texts of large k-best lists. Candidates resemble their neighbours, so they compress well."""

import copy
import functools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from sgcl.runtime.parallel import chunks

_BLOCK = 256


class PackedTexts(Sequence[str]):
    """Texts without line feeds. Reading them is quick as long as most follow their neighbour."""

    def __init__(self, texts: Iterable[str]) -> None:
        blocks, self._count = [], 0
        for block in chunks(texts, _BLOCK):
            blocks.append(zlib.compress("\n".join(block).encode(errors="surrogatepass"), 1))
            self._count += len(block)
        self._order: np.ndarray | None = None
        # Pooled files are read in turns, a sentence at a time.
        self._block = functools.lru_cache(64)(
            lambda number: zlib.decompress(blocks[number]).decode(errors="surrogatepass").split("\n")
        )

    def reordered(self, order: np.ndarray) -> "PackedTexts":
        view = copy.copy(self)
        view._order = order if self._order is None else self._order[order]
        return view

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[one] for one in range(self._count)[row]]
        block, place = divmod(range(self._count)[row] if self._order is None else self._order.item(row), _BLOCK)
        return self._block(block)[place]

    def __iter__(self) -> Iterator[str]:
        if self._order is None:
            return chain.from_iterable(map(self._block, range(-(-self._count // _BLOCK))))
        return map(self.__getitem__, range(self._count))
