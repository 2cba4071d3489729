"""Subwords to fairseq's dictionaries and memory-mapped data set, as `fairseq-preprocess` writes them.

Writing the format here keeps the text steps free of the model environment.
"""

import struct
from collections import Counter
from pathlib import Path

import numpy as np

from sgcl.atomic import write_lines
from sgcl.corpus.pairs import count_rows, parse_pair, read_rows
from sgcl.corpus.subwords import CONTROL_SYMBOLS
from sgcl.corpus.vocabulary import count_tokens
from sgcl.parallel import map_chunks
from sgcl.progress import tracked

_END = CONTROL_SYMBOLS.index("</s>")
_FAIRSEQ_TYPE_CODES = {"uint16": 8, "uint32": 9}


class _Side:
    """One language's dictionary and tokens."""

    def __init__(self, folder: Path, name: str, counts: Counter[str]) -> None:
        entries = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
        # GPUs multiply fastest when the size is a multiple of 8.
        entries += [(f"madeupword{n:04d}", 0) for n in range(-(len(CONTROL_SYMBOLS) + len(entries)) % 8)]
        write_lines(folder / f"dict.{name}.txt", (f"{symbol} {count}" for symbol, count in entries))
        self._ids = {symbol: number for number, (symbol, _) in enumerate(entries, len(CONTROL_SYMBOLS))}
        self._type = np.dtype("uint16" if len(entries) + len(CONTROL_SYMBOLS) < 65500 else "uint32")
        self._tokens = folder / f"train.source-target.{name}.bin"
        self._sizes: list[np.ndarray] = []

    def encode(self, sentences: list[str]) -> tuple[np.ndarray, np.ndarray]:
        encoded = [[*map(self._ids.__getitem__, sentence.split()), _END] for sentence in sentences]
        tokens = np.array([token for sentence in encoded for token in sentence], self._type)
        return tokens, np.array([len(sentence) for sentence in encoded], np.int32)

    def append(self, tokens: np.ndarray, sizes: np.ndarray) -> None:
        with self._tokens.open("ab") as file:
            tokens.tofile(file)
        self._sizes.append(sizes)

    def write_index(self) -> None:
        sizes = np.concatenate(self._sizes)
        offsets = (np.cumsum(sizes, dtype=np.int64) - sizes) * self._type.itemsize
        with self._tokens.with_suffix(".idx").open("wb") as file:
            file.write(b"MMIDIDX\0\0" + struct.pack("<QBQ", 1, _FAIRSEQ_TYPE_CODES[self._type.name], len(sizes)))
            sizes.tofile(file)
            offsets.tofile(file)


def binarize(pairs: Path, folder: Path, joint: bool, processes: int) -> None:
    """Fill `folder`. `lines.npy` gives the input line of each of its pairs."""
    source_counts, target_counts = count_tokens(pairs, joint, processes)
    source, target = _Side(folder, "source", source_counts), _Side(folder, "target", target_counts)

    def encode(rows: list[str]) -> tuple:
        lines, sources, targets, _ = zip(*map(parse_pair, rows), strict=True)
        return np.array(lines), source.encode(list(sources)), target.encode(list(targets))

    all_lines = []
    rows = tracked(read_rows(pairs), "pairs", count_rows(pairs))
    for lines, encoded_source, encoded_target in map_chunks(encode, rows, processes):
        all_lines.append(lines)
        source.append(*encoded_source)
        target.append(*encoded_target)
    source.write_index()
    target.write_index()
    np.save(folder / "lines.npy", np.concatenate(all_lines))
