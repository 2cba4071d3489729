"""The training and validation pairs with their sides swapped, for the reverse model."""

from pathlib import Path

from sgcl.config.text import Text
from sgcl.corpus.pairs import Pair, plain_spaced, read_pairs, write_pairs
from sgcl.corpus.subwords.binarized import copy_swapped
from sgcl.corpus.subwords.segmentation import in_parts, segmenter
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.runtime.atomic import atomic_write


def main(
    data: Path, valid: Path, codes: Path, language: str, text: Text, max_subwords: int, binarized: Path, output: Path
) -> None:
    """`codes` and `language` are the target's."""
    tokenize, segment = tokenizer(language, text), segmenter(codes, text)
    swapped = (
        Pair(one.line, in_parts(segment(tokenize(one.target)), max_subwords, text), plain_spaced(one.source))
        for one in read_pairs(valid)
    )
    write_pairs(output, swapped)
    with atomic_write(binarized) as folder:
        folder.mkdir()
        copy_swapped(data, folder)
