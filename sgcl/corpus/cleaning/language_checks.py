"""Whether a sentence is in the script, and in the language, that it should be.

Both tests look at a sample of the corpus first, because a language code does not tell all that they need.
"""

import functools
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import median
from typing import Any

import regex

from sgcl.errors import UserError
from sgcl.languages import primary_code
from sgcl.scripts import sample_text

log = logging.getLogger(__name__)
_MIXED_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Han", "Hang"]}
# Each of these is in everyday use in two or more scripts.
_WITH_SEVERAL_SCRIPTS = {
    *("az", "bs", "crh", "ff", "ha", "iu", "kaa", "kk", "kok", "ks", "ku", "mn", "mni", "ms"),
    *("pa", "sat", "sd", "shi", "sr", "tk", "tt", "tzm", "ug", "uz", "zgh"),
}
_SHARE_OF_A_USED_SCRIPT = 1 / 4
_WORD = regex.compile(r"\p{L}\S*")
# Identification is little better than a guess on fewer bytes.
_SHORTEST_IDENTIFIABLE = 30
_SURE_ODDS = 100
_SAMPLE_SENTENCES = 500
# Written Cantonese and Wu share many whole sentences with Mandarin. The model calls Bokmål `no`.
_ALSO_LABELLED = {"yue": "zh", "wuu": "zh", "nb": "no"}
_CLOSE_LABELS = 3


def stated_script(language: str) -> str | None:
    """The script that the code names, or else the language's usual one. None if langcodes knows of none."""
    import langcodes
    from langcodes.data_dicts import LIKELY_SUBTAGS

    if not langcodes.tag_is_valid(language):
        return None
    tag = langcodes.Language.get(language)
    # For a language that it has no data on, langcodes would answer Latin.
    is_known = tag.script or tag.language in LIKELY_SUBTAGS or primary_code(language) in LIKELY_SUBTAGS
    return tag.maximize().script if is_known else None


def script_depends_on_text(language: str) -> bool:
    names_script = bool(regex.search(r"[-_][A-Za-z]{4}(?:[-_]|$)", language))
    return stated_script(language) is None or (primary_code(language) in _WITH_SEVERAL_SCRIPTS and not names_script)


def script_share(language: str, sample: Sequence[str] = ()) -> Callable[[str], float]:
    """A function from tokenized text to the share of its words that have a letter of the language's script."""
    script = stated_script(language)
    scripts = _MIXED_SCRIPTS.get(script, [script]) if script else []
    if script_depends_on_text(language):
        scripts = [*scripts, *_scripts_used(sample_text(sample))]
    letters = "".join(rf"\p{{Script={name}}}" for name in scripts) or r"\p{L}"
    try:
        native_word = regex.compile(rf"[{letters}]\S*")
    except regex.error:
        raise UserError(
            f"cleaning.min_script_share: Unicode has no script '{script}'. "
            f"Change the code '{language}', or set this to 0."
        ) from None

    def share(text: str) -> float:
        words = len(_WORD.findall(text))
        return len(native_word.findall(text)) / words if words else 1.0

    return share


def _scripts_used(text: str) -> list[str]:
    from langcodes.data_dicts import DEFAULT_SCRIPTS, LIKELY_SUBTAGS

    counts = Counter(filter(str.isalpha, text))
    letters = "".join(counts)
    used = []
    for script in sorted({tag.split("-")[1] for tag in LIKELY_SUBTAGS.values()} | {*DEFAULT_SCRIPTS.values()}):
        names = _MIXED_SCRIPTS.get(script, [script])
        # Some codes name a style of writing, which Unicode does not tell apart.
        with suppress(regex.error):
            own = regex.findall("|".join(rf"\p{{Script={name}}}" for name in names), letters)
            if sum(map(counts.__getitem__, own)) > _SHARE_OF_A_USED_SCRIPT * counts.total():
                used += names
    return used


@functools.cache
def language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


class LanguageTest:
    """Tells whether raw text is surely in another language than one side's."""

    def __init__(
        self, language: str, other_language: str, sample: Sequence[str], asker: str = "cleaning.language"
    ) -> None:
        self._identifier = language_identifier()
        own, other = self._labels_of(language), self._labels_of(other_language)
        typical = self._typical_labels(sample)
        if own:
            # The model takes nearly all Northern Sotho for Sesotho, but ranks it second. For text that is
            # really in another language, the right label lies far down.
            place = next((place for place, label in enumerate(typical) if label in own), 0)
            similar = [label for label in typical[:place] if label not in other]
        else:
            # Untranslated text is the most common fault, so the other side's language never counts as similar.
            similar = [label for label in typical if label not in other]
        self.accepted = [*own, *similar]
        if similar:
            problem = "mistakes this text in" if own else "does not know"
            log.info(f"{asker}: py3langid {problem} '{language}', so it accepts {', '.join(self.accepted)}.")

    def is_foreign(self, text: str) -> bool:
        if len(text.encode()) < _SHORTEST_IDENTIFIABLE or not self.accepted:
            return False
        probabilities = dict(self._identifier.rank(text))
        return max(probabilities.values()) > _SURE_ODDS * max(map(probabilities.__getitem__, self.accepted))

    def _labels_of(self, language: str) -> list[str]:
        code = primary_code(language)
        return [label for label in self._identifier.labels if primary_code(label) in (code, _ALSO_LABELLED.get(code))]

    def _typical_labels(self, sample: Sequence[str]) -> list[str]:
        """The likeliest labels of the median sentence, so that a minority in another language has no say."""
        texts = [text for text in sample if len(text.encode()) >= _SHORTEST_IDENTIFIABLE]
        texts = texts[:: len(texts) // _SAMPLE_SENTENCES + 1]
        rankings = [dict(self._identifier.rank(text)) for text in texts]
        labels = self._identifier.labels if rankings else []
        return sorted(labels, key=lambda label: -median(ranking[label] for ranking in rankings))[:_CLOSE_LABELS]
