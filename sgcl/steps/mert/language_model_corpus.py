"""The language model's text, as pairs with an empty source: the training targets, and any monolingual text."""

import logging
from itertools import chain
from pathlib import Path

from sgcl.config.mert import Mert
from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.overlap import guarded
from sgcl.corpus.pairs import Pair, pairs_in, read_pairs, write_pairs
from sgcl.corpus.reading import read_lines
from sgcl.corpus.subwords.binarized import binarize_without_sources, read_symbols
from sgcl.corpus.subwords.segmentation import segmenter
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.runtime.atomic import atomic_write
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked

log = logging.getLogger(__name__)


def main(
    data: Path,
    valid: Path,
    protected: list[Path],
    codes: Path,
    mert: Mert,
    language: str,
    text: Text,
    max_subwords: int,
    threads: int,
    binarized: Path,
    output: Path,
    leaks: bool = False,
) -> None:
    # Without reversible text the subwords stay as they were, since stored trainings are recognised by them.
    dictionary = frozenset(read_symbols(data, "target")) if text.reversible else None
    tokenize, segment = tokenizer(language, text), segmenter(codes, text, dictionary)
    write_pairs(
        output,
        (Pair(one.line, "", " ".join(segment(tokenize(one.target))[:max_subwords])) for one in read_pairs(valid)),
    )
    sets, leaked = guarded(pairs_in([valid, *protected]), Cleaning(leaks=leaks)), list[int]()

    def usable(lines: list[str]) -> tuple[list[str], int]:
        segmented = [segment(tokenize(line)) for line in lines if line not in sets]
        return [" ".join(one) for one in segmented if 0 < len(one) <= max_subwords], len(lines) - len(segmented)

    def counted(chunk: tuple[list[str], int]) -> list[str]:
        leaked.append(chunk[1])
        return chunk[0]

    lines = chain.from_iterable(read_lines(Path(file), mert.encoding) for file in mert.monolingual)
    with atomic_write(binarized) as folder:
        folder.mkdir()
        chunks = map_chunks(usable, tracked(lines, "lines", None), threads)
        added = binarize_without_sources(data, map(counted, chunks), folder)
    if any(leaked):
        log.warning(f"{sum(leaked):,} lines of `mert.monolingual` are in a validation or test set, and are left out")
    log.info(f"{added:,} monolingual sentences join the training targets")
