"""Targets in the pieces of a pretrained model. An unknown piece would teach it to leave that text out."""

from collections import Counter
from collections.abc import Callable, Container
from pathlib import Path

from sgcl.corpus.pairs import TYPOGRAPHIC_SPACES
from sgcl.corpus.subwords.pieces import UNKNOWN, WORD_START, joined_pieces

# SentencePiece's usual normalizer turns `½` into `1⁄2`, with a slash of its own.
_PLAIN = {"'": "‘’‚‹›", '"': "“”„«»", "-": "‐‑‒–—−", "...": "…", "/": "⁄", WORD_START: TYPOGRAPHIC_SPACES}
_PLAIN_MARKS = str.maketrans({mark: plain for plain, marks in _PLAIN.items() for mark in marks})


def target_segmenter(model: Path, dictionary: Container[str]) -> Callable[[str], list[str]]:
    """From a raw sentence to pieces. A typographic mark becomes plain just where it is unknown, as `–` in `5–7`."""
    from sgcl.corpus.subwords.sentencepiece_model import segmenter

    cut = segmenter(model)

    def spelt(piece: str) -> list[str]:
        return [piece] if piece in dictionary else [one if one in dictionary else UNKNOWN for one in piece]

    def segment(sentence: str) -> list[str]:
        pieces = cut(sentence)
        mended = [piece.translate(_PLAIN_MARKS) if UNKNOWN in spelt(piece) else piece for piece in pieces]
        if mended != pieces:
            pieces = cut(joined_pieces(" ".join(mended)))
        return [one for piece in pieces for one in spelt(piece)]

    return segment


def changed_characters(sentence: str, pieces: list[str]) -> list[str]:
    """Those that a model is taught in another form, as `²` is by its normalizer."""
    return list(Counter("".join(sentence.split())) - Counter(joined_pieces(" ".join(pieces))))
