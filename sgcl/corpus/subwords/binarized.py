"""Subwords to fairseq's dictionaries and memory-mapped data set, as `fairseq-preprocess` writes them.

Writing the format here keeps the text steps free of the model environment.
"""

import shutil
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sgcl.config.text import Bpe, Text
from sgcl.corpus.pairs import count_rows, parse_pair, read_rows
from sgcl.corpus.subwords.unknown_subwords import fallback_symbols
from sgcl.corpus.subwords.vocabulary import SideCounts, count_tokens
from sgcl.corpus.tokenization.markers import CONTROL_SYMBOLS
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked

_END, _UNKNOWN = map(CONTROL_SYMBOLS.index, ("</s>", "<unk>"))
_MAGIC, _HEADER = b"MMIDIDX\0\0", struct.Struct("<QBQ")
_FAIRSEQ_TYPE_CODES = {"uint16": 8, "uint32": 9}


def _dictionary(folder: Path, side: str) -> Path:
    return folder / f"dict.{side}.txt"


def _tokens(folder: Path, side: str) -> Path:
    return folder / f"train.source-target.{side}.bin"


def _token_type(symbol_count: int) -> np.dtype:
    return np.dtype("uint16" if symbol_count < 65500 else "uint32")


def read_symbols(folder: Path, side: str) -> list[str]:
    return [*CONTROL_SYMBOLS, *(row.rpartition(" ")[0] for row in read_rows(_dictionary(folder, side)))]


def count_symbols(pairs: Path, text: Text, settings: Bpe, processes: int, codes: Sequence[Path] = ()) -> SideCounts:
    """The entries of the source's and the target's dictionary, from the segmented training pairs.

    Only SentencePiece needs each side's `codes`.
    """
    sides = count_tokens(pairs, settings.vocabulary == "joint", processes)
    for side, counts in enumerate(sides):
        if text.pieces:
            from sgcl.corpus.subwords.sentencepiece_model import usable_pieces

            counts.update(dict.fromkeys(usable_pieces(codes[side]), 0))
        # Other text gains no symbols, so that its dictionaries are those that fairseq's own tools make.
        elif text.reversible:
            counts.update(dict.fromkeys(fallback_symbols(counts), 0))
    return sides


def kept_lines(folder: Path) -> np.ndarray:
    """The line of the input that each binarized pair came from."""
    return np.load(folder / "lines.npy")


def count_side(folder: Path, side: str) -> int:
    """Its tokens, with the end of each sentence."""
    return _tokens(folder, side).stat().st_size // _token_type(len(read_symbols(folder, side))).itemsize


def read_side(folder: Path, side: str) -> tuple[np.ndarray, np.ndarray]:
    """All tokens in a row, and each sentence's number of them."""
    count = len(np.load(folder / "lines.npy", mmap_mode="r"))
    sizes = np.fromfile(_tokens(folder, side).with_suffix(".idx"), np.int32, count, offset=len(_MAGIC) + _HEADER.size)
    return np.asarray(np.memmap(_tokens(folder, side), _token_type(len(read_symbols(folder, side))), "r")), sizes


def _write_dictionary(path: Path, counts: Counter[str]) -> None:
    entries = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    # GPUs multiply fastest when the size is a multiple of 8.
    entries += [(f"madeupword{n:04d}", 0) for n in range(-(len(CONTROL_SYMBOLS) + len(entries)) % 8)]
    write_lines(path, (f"{symbol} {count}" for symbol, count in entries))


class _Side:
    """Writes one language's tokens beside its dictionary."""

    def __init__(self, folder: Path, side: str) -> None:
        symbols = read_symbols(folder, side)
        self._ids = defaultdict(lambda: _UNKNOWN, {symbol: number for number, symbol in enumerate(symbols)})
        self._type = _token_type(len(symbols))
        self._tokens = _tokens(folder, side)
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
            file.write(_MAGIC + _HEADER.pack(1, _FAIRSEQ_TYPE_CODES[self._type.name], len(sizes)))
            sizes.tofile(file)
            offsets.tofile(file)


def write_dictionaries(folder: Path, sides: SideCounts) -> None:
    for side, counts in zip(("source", "target"), sides, strict=True):
        _write_dictionary(_dictionary(folder, side), counts)


def copy_dictionaries(dictionaries: Sequence[Path], folder: Path) -> None:
    for side, dictionary in zip(("source", "target"), dictionaries, strict=True):
        shutil.copyfile(dictionary, _dictionary(folder, side))


def unknown_share(folder: Path, side: str) -> float:
    tokens, _ = read_side(folder, side)
    return sum(int((part == _UNKNOWN).sum()) for part in np.array_split(tokens, 1 + len(tokens) // 10**7)) / len(tokens)


def binarize(pairs: Path, folder: Path, processes: int) -> None:
    """Fill `folder`, which has its dictionaries. `lines.npy` gives the input line of each of its pairs."""
    source, target = _Side(folder, "source"), _Side(folder, "target")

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


def copy_swapped(data: Path, folder: Path) -> None:
    shutil.copyfile(data / "lines.npy", folder / "lines.npy")
    for old, new in (("source", "target"), ("target", "source")):
        shutil.copyfile(_dictionary(data, old), _dictionary(folder, new))
        for suffix in (".bin", ".idx"):
            shutil.copyfile(_tokens(data, old).with_suffix(suffix), _tokens(folder, new).with_suffix(suffix))


def binarize_without_sources(data: Path, more: Iterable[list[str]], folder: Path) -> int:
    """Fill `folder` with the targets of `data` and with `more`, all with empty sources. Returns how many were added."""
    for side in ("source", "target"):
        shutil.copyfile(_dictionary(data, "target"), _dictionary(folder, side))
    source, target = _Side(folder, "source"), _Side(folder, "target")
    tokens, sizes = read_side(data, "target")
    target.append(tokens, sizes)
    count = len(sizes)
    for sentences in more:
        target.append(*target.encode(sentences))
        count += len(sentences)
    source.append(np.full(count, _END, tokens.dtype), np.ones(count, np.int32))
    source.write_index()
    target.write_index()
    np.save(folder / "lines.npy", np.arange(1, count + 1))
    return count - len(sizes)


def thinned_side(folder: Path, side: str, most: int = 500_000) -> tuple[np.ndarray, np.ndarray]:
    """The subwords of at most so many sentences, evenly spread, and where each begins. The last entry is the end."""
    tokens, sizes = read_side(folder, side)
    ends = np.cumsum(sizes, dtype=np.int64)
    chosen = np.linspace(0, len(sizes) - 1, min(len(sizes), most)).round().astype(int)
    subwords = np.concatenate([tokens[end - size : end] for end, size in zip(ends[chosen], sizes[chosen], strict=True)])
    return subwords.astype(np.int32), np.concatenate([[0], np.cumsum(sizes[chosen], dtype=np.int64)])
