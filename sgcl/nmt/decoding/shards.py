"""One job's share of translating the training set."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from sgcl.corpus.pairs import count_rows, format_pair, parse_pair, read_rows
from sgcl.runtime.atomic import text_output
from sgcl.runtime.parallel import chunks
from sgcl.runtime.progress import Progress

# Shards are made of whole blocks, and batches stay within a block. So the number of shards changes no translation.
BLOCK = 2048


def decode_shard(
    corpus: Path, translate: Callable[[list[str], Progress], list[str]], shard: int, shards: int, output: Path
) -> None:
    pairs = count_rows(corpus)
    blocks = -(-pairs // BLOCK)
    start, end = (min(pairs, blocks * boundary // shards * BLOCK) for boundary in (shard - 1, shard))
    progress = Progress("sentences", end - start)
    with text_output(output) as file:
        for block in chunks(map(parse_pair, islice(read_rows(corpus), start, end)), BLOCK):
            for pair, translation in zip(block, translate([pair.source for pair in block], progress), strict=True):
                file.write(format_pair(pair._replace(target=translation)) + "\n")
