"""Lexical probabilities between subwords, by IBM Model 1 (Brown et al. 1993).

Each sentence's end symbol plays the empty word.
"""

import numpy as np
from scipy import sparse

from sgcl.runtime.progress import tracked

ITERATIONS = 5
# Leaves each subword at most 10,000 translations, and most a few hundred.
_SMALLEST_KEPT = 1e-4
_SENTENCES_AT_ONCE = 2000


def learn_table(given: sparse.csr_matrix, made: sparse.csr_matrix, iterations: int = ITERATIONS) -> sparse.csr_matrix:
    """p(made subword | given subword), with a row for each given one. The arguments count each sentence's subwords."""
    # Under the uniform start, each given subword has an equal share in each made one.
    table = _as_probabilities(given.T @ made.multiply(1 / given.sum(axis=1)))
    for _ in tracked(range(iterations - 1), "iterations", iterations - 1):
        blocks = (slice(first, first + _SENTENCES_AT_ONCE) for first in range(0, made.shape[0], _SENTENCES_AT_ONCE))
        shares = sparse.vstack([made[block].multiply(_reciprocals(given[block] @ table)) for block in blocks])
        table = _as_probabilities(table.multiply(given.T @ shares))
    return table


def _reciprocals(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    matrix.data = 1 / matrix.data
    return matrix


def _as_probabilities(counts: sparse.spmatrix) -> sparse.csr_matrix:
    table = counts.tocsr()
    table.data /= np.repeat(np.ravel(table.sum(axis=1)), np.diff(table.indptr))
    table.data[table.data < _SMALLEST_KEPT] = 0
    table.eliminate_zeros()
    return table
