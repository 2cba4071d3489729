"""Each training pair twice: with its true target, and with the tuned combination's translation."""

import logging
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

from sgcl.corpus.pairs import Pair, read_pairs, write_pairs
from sgcl.corpus.subwords.binarized import binarize, copy_dictionaries
from sgcl.errors import UserError
from sgcl.runtime.atomic import atomic_write

log = logging.getLogger(__name__)


def main(corpus: Path, data: Path, shards: list[Path], max_subwords: int, threads: int, output: Path) -> None:
    """Both copies keep the pair's line, and so its corpus's weight."""
    with atomic_write(output) as folder:
        folder.mkdir()
        write_pairs(both := folder / "both.pairs", _twice(corpus, shards, max_subwords))
        copy_dictionaries([data / f"dict.{side}.txt" for side in ("source", "target")], folder)
        binarize(both, folder, threads)
        both.unlink()


def _twice(corpus: Path, shards: list[Path], max_subwords: int) -> Iterator[Pair]:
    unusable = 0
    for pair, translated in zip_longest(read_pairs(corpus), chain.from_iterable(map(read_pairs, shards))):
        if not (pair and translated and (pair.line, pair.source) == (translated.line, translated.source)):
            raise UserError(
                f"the translations leave the order of the corpus at its line {(pair or translated).line}. "
                f"Delete {shards[0].parent} and run again."
            )
        is_usable = 0 < len(translated.target.split()) <= max_subwords
        unusable += not is_usable
        yield from (pair, translated if is_usable else pair)
    if unusable:
        log.info(f"{unusable:,} translations are empty or too long, so their true targets count twice")
