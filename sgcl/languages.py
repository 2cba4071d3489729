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


def lacks_word_breaks(language: str) -> bool:
    """Whether the language is written without spaces, and no segmenter for it is at hand."""
    return primary_code(language) in _OTHER_UNSPACED


@functools.cache
def _aliases() -> dict[str, str]:
    return json.loads(ALIASES_FILE.read_text(encoding="utf-8"))


def file_endings(languages: tuple[str, str]) -> tuple[str, str]:
    """For a file of each side. Both may be of one language."""
    return languages if len(set(languages)) == 2 else ("source", "target")
