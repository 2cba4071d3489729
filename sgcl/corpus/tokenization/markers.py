"""The marks by which words and subwords record how to put them together again.

    @@    ends a subword that goes on in the next

Reversible text has three more. Its words have a space between them, except next to a Chinese or Japanese character.

    ￭     there was no space here: `L ￭’￭ eau ￭.`
    ␣     there was a space here: `新 的 ␣ iPhone`
    ␛E2   a byte of UTF-8, for a character that is one of these marks

A typographic space is a word of such bytes, in place of a plain space: `Remarque ␛C2␛A0 :`.

Joining needs only these rules, so model steps need neither a subword model's file nor its library.
"""

import re

from sgcl.corpus.pairs import TYPOGRAPHIC_SPACES, single_spaced

MARKER = "@@"
CONTROL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
JOINER, SPACE, ESCAPE = "￭", "␣", "␛"
# Han, kana and their punctuation. Trained models rest on these ranges, so they must not follow Unicode's version.
CJK = "\u2e80-\u312f\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\U00020000-\U0003ffff"
has_cjk = re.compile(f"[{CJK}]").search
_LITERAL_MARK = re.compile(f"[{JOINER}{SPACE}{ESCAPE}]")
_BYTES = re.compile(f"(?:{ESCAPE}[0-9A-Fa-f]{{2}})+|{ESCAPE}")
_BESIDE_CJK = re.compile(f" (?=[{CJK}])|(?<=[{CJK}]) ")


def as_bytes(text: str) -> list[str]:
    return [f"{ESCAPE}{byte:02X}" for byte in text.encode()]


WORD_OF_SPACE = {space: "".join(as_bytes(space)) for space in TYPOGRAPHIC_SPACES}
SPACE_WORDS = frozenset(WORD_OF_SPACE.values())


def escaped(text: str) -> str:
    return _LITERAL_MARK.sub(lambda match: "".join(as_bytes(match[0])), text)


def joins_unmarked(left: str, right: str) -> bool:
    """Whether these neighbours join without a joiner. One on every Chinese word would double the vocabulary."""
    return bool(has_cjk(left[-1] + right[0]))


def joined(words: str, tokenized: bool) -> str:
    """The raw text of reversible words. If they were not `tokenized`, every space between them is a real one."""
    if tokenized and has_cjk(words):
        words = _BESIDE_CJK.sub("", words)
    text = words.replace(f" {JOINER}", JOINER).replace(f"{JOINER} ", "").replace(JOINER, "").replace(SPACE, " ")
    if ESCAPE in text:
        # A model may write bytes that make no character, or that make a line break.
        text = _BYTES.sub(lambda match: bytes.fromhex(match[0].replace(ESCAPE, "")).decode(errors="ignore"), text)
    return single_spaced(text)
