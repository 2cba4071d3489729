"""Subwords as SentencePiece writes them: `▁Wass er ▁ <0xC3> <0xA9>`. `▁` is a space, and `<0xC3>` a byte of UTF-8.

Joining needs only these rules, so model steps need neither a subword model's file nor its library.
"""

import re
from collections.abc import Sequence

from sgcl.corpus.pairs import single_spaced
from sgcl.corpus.tokenization.markers import MARKER, has_cjk

WORD_START, UNKNOWN = "\u2581", "<unk>"
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_NO_TEXT = re.compile(r"<(s|pad|unk|id:\d+|tag:[a-z0-9-]+)>")


def without_text(number: int) -> str:
    """The symbol for a pretrained model's token that no text has, such as a language's."""
    return f"<id:{number}>"


def joined_pieces(pieces: str) -> str:
    """Symbols without text are left out, as transformers does."""
    written = (
        bytes.fromhex(byte[1]) if (byte := _BYTE.fullmatch(piece)) else piece.replace(WORD_START, " ").encode()
        for piece in pieces.split()
        if not _NO_TEXT.fullmatch(piece)
    )
    # A model may write bytes that make no character, or that make a line break.
    return single_spaced(b"".join(written).decode(errors="ignore"))


def with_spaces_restored(pieces: str) -> str:
    """For another tool's pieces. Unlike `joined_pieces`, this leaves `<unk>` and bytes as they are written."""
    return pieces.replace(" ", "").replace(WORD_START, " ").strip()


def are_pieces(symbols: Sequence[str]) -> bool:
    """Whether a dictionary is SentencePiece's. Either mark can also be plain text in the other notation."""
    return sum(one.startswith(WORD_START) for one in symbols) > sum(one.endswith(MARKER) for one in symbols)


def word_marks(symbols: Sequence[str]) -> list[bool]:
    """True for one subword of each word: its first if they are pieces, and otherwise its last."""
    if are_pieces(symbols):
        return [one.startswith(WORD_START) or one == "</s>" or bool(has_cjk(one[0])) for one in symbols]
    return [not one.endswith(MARKER) for one in symbols]
