"""The language model's text, as pairs with an empty source: the training targets, and any monolingual text."""

import logging
from itertools import chain
from pathlib import Path

from sgcl.config.mert import Mert
from sgcl.config.text import Text
from sgcl.corpus.cleaning.overlap import Sentences, wording
from sgcl.corpus.pairs import Pair, read_pairs, write_pairs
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
) -> None:
    # Without reversible text the subwords stay as they were, since stored trainings are recognised by them.
    dictionary = frozenset(read_symbols(data, "target")) if text.reversible else None
    tokenize, segment = tokenizer(language, text), segmenter(codes, text, dictionary)
    write_pairs(
        output,
        (Pair(one.line, "", " ".join(segment(tokenize(one.target))[:max_subwords])) for one in read_pairs(valid)),
    )
    # A model that has read the validation set's references would get far too much weight.
    references = Sentences(pair for path in [valid, *protected] for pair in read_pairs(path)).targets

    def usable(lines: list[str]) -> list[str]:
        segmented = (segment(tokenize(line)) for line in lines if wording(line) not in references)
        return [" ".join(subwords) for subwords in segmented if 0 < len(subwords) <= max_subwords]

    lines = chain.from_iterable(read_lines(Path(file), mert.encoding) for file in mert.monolingual)
    with atomic_write(binarized) as folder:
        folder.mkdir()
        added = binarize_without_sources(data, map_chunks(usable, tracked(lines, "lines", None), threads), folder)
    log.info(f"{added:,} monolingual sentences join the training targets")
