"""What a sample of text shows about its writing system. A language code does not always tell."""

from collections.abc import Iterable
from itertools import islice

import regex

from sgcl.languages import UNSPACED_SCRIPTS

SAMPLE_LINES = 1000
_CHARACTERS_PER_LINE = 1000
_LETTER = regex.compile(r"[\p{L}\p{M}]")
_UNSPACED_LETTER = regex.compile(rf"(?=[\p{{L}}\p{{M}}])[{UNSPACED_SCRIPTS}\p{{Yi}}\p{{Tai_Tham}}\p{{New_Tai_Lue}}]")
_HAN = regex.compile(r"\p{Han}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def sample_text(lines: Iterable[str]) -> str:
    """The first lines that are not empty, run together."""
    return "".join(line[:_CHARACTERS_PER_LINE] for line in islice(filter(None, lines), SAMPLE_LINES))


def is_unspaced(text: str) -> bool:
    """Whether most letters are of a script without spaces, and nobody has put spaces between the words."""
    letters = len(_UNSPACED_LETTER.findall(text))
    # In news, Chinese, Thai and Dzongkha have a space in 25 characters or more, and spaced languages one in 9 or fewer.
    return 2 * letters > len(_LETTER.findall(text)) and 10 * text.count(" ") < len(text)


def is_han(text: str) -> bool:
    """Whether the text is mostly Chinese characters, without the kana that would make it Japanese."""
    han = len(_HAN.findall(text))
    return 2 * han > len(_LETTER.findall(text)) and 20 * len(_KANA.findall(text)) < han
