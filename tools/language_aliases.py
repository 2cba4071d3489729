"""Writes sgcl/language_aliases.json from langcodes. Run it by hand: a new alias can change users' corpora."""

import json
from itertools import product
from string import ascii_lowercase

from langcodes import Language

from sgcl.languages import ALIASES_FILE

# ISO gives `src` to a variety of Sardinian, but people mean "source" by it.
NOT_LANGUAGES = {"src"}


def aliases() -> dict[str, str]:
    """Each code of two or three letters whose language has another, preferred code."""
    codes = ("".join(letters) for length in (2, 3) for letters in product(ascii_lowercase, repeat=length))
    preferred = {code: Language.get(code).prefer_macrolanguage().language for code in codes}
    return {code: other for code, other in preferred.items() if other and other != code and code not in NOT_LANGUAGES}


if __name__ == "__main__":
    ALIASES_FILE.write_text(json.dumps(aliases(), indent=0) + "\n", encoding="utf-8")
