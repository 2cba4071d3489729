"""Whole-number counts by 64-bit key, in a table of fixed size. Subtracting a count undoes it exactly."""

import numpy as np
from numba import njit

_MOST_ROWS = 1 << 25
_MOST_PROBES = 64


def empty_table(keys: int) -> np.ndarray:
    """Rows of key and count. Once it is full, new keys are ignored, which bounds the memory at 512 MB."""
    return np.zeros((min(1 << max(keys, 1024).bit_length(), _MOST_ROWS), 2), np.int64)


def compacted(table: np.ndarray) -> np.ndarray:
    """The same counts without the zeros, so that more of them fit the processor's cache."""
    rows = table[table[:, 1] != 0]
    smaller = empty_table(2 * len(rows))
    _add_rows(smaller, rows)
    return smaller


# With stated types, numba does not compile these again for each constant that they are called with.
@njit("i8(i8, i8)", cache=True)
def joined(first: int, second: int) -> int:
    """A key for two keys in this order. It is never 0, which marks a free row."""
    key = (first * 0x2545F4914F6CDD1D + second) * 0x369DEA0F31A53F85
    return (key ^ (key >> 29)) | 1


@njit("i8(i8[:, ::1], i8)", cache=True)
def count(table: np.ndarray, key: int) -> int:
    for probe in range(_MOST_PROBES):
        row = ((key >> 8) + probe) & (len(table) - 1)
        if table[row, 0] == key or table[row, 0] == 0:
            return table[row, 1]
    return 0


@njit("i8(i8[:, ::1], i8, i8)", cache=True)
def add(table: np.ndarray, key: int, amount: int | np.int64) -> int:
    """Returns the new count."""
    for probe in range(_MOST_PROBES):
        row = ((key >> 8) + probe) & (len(table) - 1)
        if table[row, 0] == key or table[row, 0] == 0:
            table[row, 0] = key
            table[row, 1] += amount
            return table[row, 1]
    return 0


@njit(cache=True)
def _add_rows(table: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(rows)):
        add(table, rows[row, 0], rows[row, 1])
