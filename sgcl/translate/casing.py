"""A model knows few words in capitals. So it reads a heading as plain text, and its translation is cased again."""

from collections.abc import Callable
from typing import Literal

import regex

from sgcl.corpus.tokenization.text_revisions import LanguageRules

Case = Literal["plain", "capitals", "title", "headline"]
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’][\p{L}\p{M}]+)*")
_LONG_LOWER_WORD = regex.compile(r"(?<![\w'’-])\p{Ll}\p{L}{4}")
# A headline leaves its short words in lower case.
_SHORT_WORD = 3


def plainly_cased(text: str, rules: LanguageRules, cost: Callable[[str], float]) -> tuple[str, Case]:
    """The text as running text would have it, and its case. `cost` tells how unusual a spelling is to the model."""
    if _LONG_LOWER_WORD.search(text) or not (words := _WORD.findall(text)):
        return text, "plain"

    def usual(word: str) -> str:
        lower = rules.lower(word)
        return min(lower, word[0] + rules.lower(word[1:]), word, key=cost) if word.isupper() or word.istitle() else word

    is_capitals = text.isupper() and len("".join(words)) > 1
    lower_words = sum(not word[0].isupper() for word in words)
    if not (is_capitals or (words[0][0].isupper() and len(words) > max(1, 2 * lower_words))):
        return text, "plain"
    plain = capitalised(_WORD.sub(lambda match: usual(match[0]), text), rules)
    if is_capitals:
        return plain, "capitals"
    # Names, and German nouns, only look like a title.
    return plain, "plain" if plain == text else "headline" if lower_words else "title"


def cased(text: str, case: Case, rules: LanguageRules) -> str:
    if case == "plain":
        return text
    if case == "capitals":
        # `SS` would turn `Maße` into `Masse`.
        return (text.replace("i", "İ") if rules.dotless_i else text).replace("ß", "ẞ").upper()
    shortest = _SHORT_WORD + 1 if case == "headline" else 1
    return _WORD.sub(lambda word: capitalised(word[0], rules) if len(word[0]) >= shortest else word[0], text)


def capitalised(text: str, rules: LanguageRules) -> str:
    """Its first word begins with a capital, unless a span comes before that."""
    return regex.sub(r"^([^\w\0]*)(\p{Ll})", lambda match: match[1] + cased(match[2], "capitals", rules), text)
