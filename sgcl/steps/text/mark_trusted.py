"""List the lines of the cleaned pairs that a trusted corpus holds. Cleaning may have kept another corpus's copy."""

from itertools import chain, compress
from pathlib import Path

import numpy as np

from sgcl.config.text import Text
from sgcl.corpus.cleaning.rules import fingerprint
from sgcl.corpus.origins import Origins
from sgcl.corpus.pairs import Pair, read_pairs
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.runtime.atomic import atomic_write
from sgcl.runtime.parallel import map_chunks


def main(
    corpus: Path,
    cleaned: Path,
    trusted: list[bool],
    languages: tuple[str, str],
    text: Text,
    threads: int,
    output: Path,
    origins: Path | None = None,
) -> None:
    places, (source, target) = Origins(origins), (tokenizer(language, text) for language in languages)

    def fingerprints(pairs: list[Pair]) -> list[int]:
        return [fingerprint(Pair(0, source(pair.source), target(pair.target))) for pair in pairs]

    # Only an earlier corpus can hold the copy that was kept.
    late = [is_trusted and not all(trusted[:number]) for number, is_trusted in enumerate(trusted)]
    pairs = chain.from_iterable(read() for read in compress(places.readers(corpus), late))
    vouched = set(chain.from_iterable(map_chunks(fingerprints, pairs, threads)))
    lines = (
        pair.line
        for pair in read_pairs(cleaned)
        if trusted[places.place(pair.line)[0]] or (vouched and fingerprint(pair) in vouched)
    )
    with atomic_write(output) as aside, aside.open("wb") as file:
        np.save(file, np.fromiter(lines, np.int64))
