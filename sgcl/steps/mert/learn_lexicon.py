"""Learn the lexical probabilities of both directions, as the three arrays of a sparse matrix each."""

import zlib
from pathlib import Path

import numpy as np
from scipy import sparse

from sgcl.corpus.alignment import Words, expected_links
from sgcl.corpus.subwords.binarized import read_symbols, thinned_side
from sgcl.corpus.tokenization.markers import CONTROL_SYMBOLS
from sgcl.runtime.atomic import atomic_write

# Each sentence's end symbol plays the empty word, which gives whatever has no link.
_END = CONTROL_SYMBOLS.index("</s>")


def main(data: Path, output: Path) -> None:
    (source, source_starts), (target, target_starts) = (thinned_side(data, side) for side in ("source", "target"))
    # Two vocabularies give one subword two numbers, so the aligner gets keys of the spelling.
    keys = [np.array([zlib.crc32(one.encode()) for one in read_symbols(data, side)]) for side in ("source", "target")]
    i, j, weights = expected_links(Words(keys[0][source], source_starts, keys[1][target], target_starts))
    links = sparse.csr_matrix((weights, (source[i], target[j])), tuple(map(len, keys)))
    tables = {"lexical": _probabilities(links, target), "reverse_lexical": _probabilities(links.T, source)}
    with atomic_write(output) as folder:
        folder.mkdir()
        for name, table in tables.items():
            for part in ("indptr", "indices", "data"):
                np.save(folder / f"{name}.{part}.npy", getattr(table, part))


def _probabilities(links: sparse.spmatrix, made: np.ndarray) -> sparse.csr_matrix:
    """p(made subword | given subword), with a row for each given one."""
    columns = np.arange(links.shape[1])
    unlinked = np.maximum(np.bincount(made, minlength=len(columns)) - np.ravel(links.sum(axis=0)), 0)
    table = (links + sparse.csr_matrix((unlinked, (np.full_like(columns, _END), columns)), links.shape)).tocsr()
    table.data /= np.repeat(np.ravel(table.sum(axis=1)), np.diff(table.indptr))
    return table.astype(np.float32)
