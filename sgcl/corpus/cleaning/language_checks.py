"""Whether a sentence is in the script that it should be. Where the language code cannot tell, a sample does."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

import regex

from sgcl.errors import UserError
from sgcl.languages import primary_code
from sgcl.scripts import sample_text

_MIXED_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Han", "Hang"]}
# Each of these is in everyday use in two or more scripts.
_WITH_SEVERAL_SCRIPTS = {
    *("az", "bs", "crh", "ff", "ha", "iu", "kaa", "kk", "kok", "ks", "ku", "mn", "mni", "ms"),
    *("pa", "sat", "sd", "shi", "sr", "tk", "tt", "tzm", "ug", "uz", "zgh"),
}
_SHARE_OF_A_USED_SCRIPT = 1 / 4
_WORD = regex.compile(r"\p{L}\S*")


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
