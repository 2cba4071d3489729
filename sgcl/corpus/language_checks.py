"""Whether a sentence is in the script, and in the language, that it should be."""

from collections.abc import Callable

import regex

from sgcl.errors import UserError
from sgcl.languages import is_chinese, primary_code

_MIXED_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Han", "Hang"]}
_WORD = regex.compile(r"\p{L}\S*")
# Identification is little better than a guess on fewer bytes.
_SHORTEST_IDENTIFIABLE = 30
_SURE_ODDS = 100


def script_share(language: str) -> Callable[[str], float]:
    """A function from tokenized text to the share of its words that have a letter of the language's script."""
    import langcodes

    tag = langcodes.Language.get(language) if langcodes.tag_is_valid(language) else None
    if tag is None:
        raise UserError(
            f"cleaning.min_script_share: the script of '{language}' is not known. "
            "Use a standard code, such as `sr-Latn`, or set this to 0."
        )
    script = str(tag.maximize().script)
    letters = "".join(rf"\p{{Script={name}}}" for name in _MIXED_SCRIPTS.get(script, [script]))
    native_word = regex.compile(rf"[{letters}]\S*")

    def share(text: str) -> float:
        words = len(_WORD.findall(text))
        return len(native_word.findall(text)) / words if words else 1.0

    return share


def foreignness_test(language: str) -> Callable[[str], bool]:
    """A function that tells whether raw text is surely in another language."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    code = "zh" if is_chinese(language) else primary_code(language)
    if code not in identifier.labels:
        raise UserError(f"cleaning.language: py3langid does not know '{language}'. Set this to false.")

    def is_foreign(text: str) -> bool:
        if len(text.encode()) < _SHORTEST_IDENTIFIABLE:
            return False
        probabilities = dict(identifier.rank(text))
        return max(probabilities.values()) > _SURE_ODDS * probabilities[code]

    return is_foreign
