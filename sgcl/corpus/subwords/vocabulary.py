"""Counting the tokens of each side, for BPE and for the dictionaries."""

from collections import Counter
from pathlib import Path

from sgcl.corpus.pairs import count_rows, parse_pair, read_rows
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked

SideCounts = tuple[Counter[str], Counter[str]]


def dictionary_rows(path: Path) -> list[tuple[str, int]]:
    """The subwords of a file such as `dict.source.txt`, with their counts."""
    rows = (row.removesuffix(" #fairseq:overwrite").rpartition(" ") for row in read_rows(path))
    return [(subword, int(count)) for subword, _, count in rows]


def read_dictionary(path: Path) -> frozenset[str]:
    return frozenset(subword for subword, _ in dictionary_rows(path))


def count_tokens(pairs: Path, joint: bool, processes: int) -> SideCounts:
    """Counts of the source and of the target; if `joint`, both are the sum."""
    source: Counter[str] = Counter()
    target = source if joint else Counter()
    rows = tracked(read_rows(pairs), "pairs counted", count_rows(pairs))
    # Larger chunks leave this process less to add up.
    for chunk_source, chunk_target in map_chunks(_count_chunk, rows, processes, size=10_000):
        source.update(chunk_source)
        target.update(chunk_target)
    return source, target


def _count_chunk(rows: list[str]) -> SideCounts:
    pairs = [parse_pair(row) for row in rows]
    return (
        Counter(" ".join(pair.source for pair in pairs).split()),
        Counter(" ".join(pair.target for pair in pairs).split()),
    )
