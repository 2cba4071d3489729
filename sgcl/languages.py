"""What tokenizing, cleaning and scoring must agree on about a language.

The aliases are a table that `tools/language_aliases.py` writes from langcodes. So the model environment needs no
langcodes, and an upgrade of that library cannot change how a stored corpus is tokenized.
"""

import functools
import json
import re
from pathlib import Path

ALIASES_FILE = Path(__file__).with_name("language_aliases.json")
_CHINESE = {"zh", "yue"}
_OTHER_UNSPACED = {"ja", "th", "lo", "km", "my", "bo"}
# Version 0.1.0 did not know these two codes of Burmese and Tibetan, so its models took them through Moses.
_ONCE_UNKNOWN = {"bur", "tib"}
# The scripts that put no spaces between words, for a character class of the package regex.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"


def code_as_typed(language: str) -> str:
    """The code without its script or region: `fra` for `FRA_Latn`."""
    return re.split("[-_]", language.lower())[0]


def primary_code(language: str) -> str:
    """One code for each language: `fr` for `fr`, `fra`, `fre`, `fr-CA` and `fra_Latn`. An unknown code stays."""
    code = code_as_typed(language)
    return _aliases().get(code, code)


def is_chinese(language: str) -> bool:
    return primary_code(language) in _CHINESE


def lacks_word_breaks(language: str, as_typed: bool = False) -> bool:
    """Whether the language is written without spaces, and no segmenter for it is at hand.

    `as_typed` gives the answer for models that were tokenized by `code_as_typed`.
    """
    return primary_code(language) in _OTHER_UNSPACED and not (as_typed and code_as_typed(language) in _ONCE_UNKNOWN)


@functools.cache
def _aliases() -> dict[str, str]:
    return json.loads(ALIASES_FILE.read_text(encoding="utf-8"))
