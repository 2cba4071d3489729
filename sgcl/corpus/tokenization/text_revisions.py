"""What tokenizing takes from a language's code, in each revision. A model keeps the revision it was trained with.

1. Rules are chosen by the code as it is typed, and lower-casing is the same for all languages.
2. `fra` has the rules of `fr`, and Turkish and Azeri keep their dotted and dotless i apart.
"""

from typing import NamedTuple

from sgcl.config.text import Text
from sgcl.languages import code_as_typed, is_chinese, lacks_word_breaks, primary_code

LATEST_REVISION = 2
_CHINESE_IN_1 = {"zh", "zho", "chi", "cmn", "yue"}
_UNSPACED_IN_1 = {"ja", "jpn", "th", "tha", "lo", "lao", "km", "khm", "my", "mya", "bo", "bod"}
_WITH_DOTLESS_I = {"tr", "tur", "az", "aze", "azj"}


class LanguageRules(NamedTuple):
    code: str
    """The language code that Moses is given."""
    chinese: bool
    unspaced: bool
    dotless_i: bool

    def lower(self, text: str) -> str:
        if self.dotless_i:
            text = text.replace("I\u0307", "i").replace("İ", "i").replace("I", "ı")
        return text.lower()


def language_rules(language: str, revision: int = LATEST_REVISION) -> LanguageRules:
    if revision == 1:
        code = code_as_typed(language)
        return LanguageRules(code, code in _CHINESE_IN_1, code in _UNSPACED_IN_1, dotless_i=False)
    code = primary_code(language)
    return LanguageRules(code, is_chinese(language), lacks_word_breaks(language), code in _WITH_DOTLESS_I)


def revision(language: str, settings: Text) -> int:
    """The earliest revision that surely gives the same words as the latest. Models of an earlier one had others."""
    old, new = language_rules(language, 1), language_rules(language)
    if settings.lowercase and new.dotless_i:
        return 2
    if not (settings.tokenize or settings.normalize_punctuation or settings.remove_chinese_spaces):
        return 1
    if (old.chinese, old.unspaced) != (new.chinese, new.unspaced):
        return 2
    uses_moses = settings.reversible or not (new.chinese or new.unspaced)
    if uses_moses and old.code != new.code:
        from sgcl.corpus.tokenization.moses import has_rules

        return 2 if has_rules(old.code) or has_rules(new.code) else 1
    return 1
