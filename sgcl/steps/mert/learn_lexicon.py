"""Learn the lexical probabilities of both directions, as the three arrays of a sparse matrix each."""

from pathlib import Path

import numpy as np
from scipy import sparse

from sgcl.corpus.lexicon import learn_table
from sgcl.corpus.subwords.binarized import read_side, read_symbols
from sgcl.runtime.atomic import atomic_write

# A larger corpus is thinned evenly.
MOST_PAIRS = 500_000


def main(data: Path, output: Path) -> None:
    source, target = (_subword_counts(data, side) for side in ("source", "target"))
    tables = {"lexical": learn_table(source, target), "reverse_lexical": learn_table(target, source)}
    with atomic_write(output) as folder:
        folder.mkdir()
        for name, table in tables.items():
            for part in ("indptr", "indices", "data"):
                np.save(folder / f"{name}.{part}.npy", getattr(table, part))


def _subword_counts(data: Path, side: str) -> sparse.csr_matrix:
    tokens, sizes = read_side(data, side)
    ends = np.cumsum(sizes, dtype=np.int64)
    chosen = np.linspace(0, len(sizes) - 1, min(len(sizes), MOST_PAIRS)).round().astype(int)
    columns = np.concatenate([tokens[end - size : end] for end, size in zip(ends[chosen], sizes[chosen], strict=True)])
    rows = np.repeat(np.arange(len(chosen)), sizes[chosen])
    shape = len(chosen), len(read_symbols(data, side))
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
