"""The tokens by which a multilingual model is told its languages."""

import json
import re
from collections.abc import Container
from pathlib import Path
from typing import Any

from sgcl.errors import UserError
from sgcl.languages import is_chinese, primary_code
from sgcl.runtime.atomic import read_json

# M2M-100, NLLB and mBART have a token for each side. Marian has one only for the target.
_OF_BOTH_SIDES = re.compile(r'"(__[a-z]{2,3}__|[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})"')
_OF_TARGET = re.compile(r'"(>>\w+<<)"')
_LISTS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
# A saved tokenizer of M2M-100 need not list its languages.
_OF_M2M_100 = (
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu "
    "hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt "
    "ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu "
)
_ONE_LANGUAGE = re.compile("[A-Za-z]{2,3}([-_][A-Z][a-z]{3})?([-_][A-Z]{2})?")
_SCRIPT = re.compile(r"[-_]([a-z]{4})(?![a-z])")
# OPUS-MT's own code, which no standard has.
_VARIETIES = {"pob": "pt-BR"}


def language_tokens(
    folder: Path, languages: tuple[str, str], given: list[str | None] | None, kept: Container = ()
) -> list[str | None]:
    """The tokens for the source and target language. `given` ones are only checked, and `kept` ones win if they fit."""
    tokenizer = read_json(path) if (path := folder / _LISTS[0]).exists() else {}
    is_marian = (folder / "source.spm").exists()
    known = _found(folder, ("vocab.json",), _OF_TARGET) if is_marian else _found(folder, _LISTS, _OF_BOTH_SIDES)
    if not known and tokenizer.get("tokenizer_class") == "M2M100Tokenizer":
        known = [f"__{code}__" for code in _OF_M2M_100.split()]
    if given is not None:
        for token in filter(None, given):
            if token not in known:
                raise UserError(f"the model has no language token '{token}'.{_hint(_code(token), known)}")
        if known and not all(given[is_marian:]):
            raise UserError(f"the model needs a token for {'its target' if is_marian else 'both sides'} in `languages`")
        if is_marian and given[0]:
            raise UserError("a Marian model has no token for its source, so the first of its `languages` is `null`")
        return given
    if known and not is_marian:
        return [_token_for(language, known, kept) for language in languages]
    target = _token_for(languages[1], known, kept) if known else None
    declared = [tokenizer.get("source_lang"), None if known else tokenizer.get("target_lang")]
    require_languages(
        declared, languages, f"To use it all the same, set its `languages: {json.dumps([None, target])}`."
    )
    return [None, target]


def require_languages(declared: list[Any], languages: tuple[str, str], advice: str) -> None:
    """Only a code of two letters surely names one language. Others may name a family, such as `gem`, or a list."""
    for side, own, wanted in zip(("from", "into"), declared, languages, strict=True):
        is_one = isinstance(own, str) and _ONE_LANGUAGE.fullmatch(own) and len(primary_code(own)) == 2
        if is_one and _language(own) != _language(wanted):
            raise UserError(f"the model translates {side} '{own}', and not {side} '{wanted}'. {advice}")


def _found(folder: Path, names: tuple[str, ...], pattern: re.Pattern) -> list[str]:
    texts = (
        (folder / name).read_text(encoding="utf-8", errors="replace") for name in names if (folder / name).exists()
    )
    return sorted({token for text in texts for token in pattern.findall(text)})


def _language(code: str) -> str:
    return {"nb": "no"}.get(primary := primary_code(code), primary)


def _token_for(language: str, known: list[str], kept: Container) -> str:
    if not (fitting := _fitting(language, known)):
        hint = _hint(language, known)
        raise UserError(f"the model lacks the language '{language}'.{hint} Name a token in its setting `languages`.")
    return next((token for token in fitting if token in kept), fitting[0])


def _code(token: str) -> str:
    return _VARIETIES.get(code := token.strip("_<>"), code)


def _of_language(language: str, known: list[str]) -> list[str]:
    """Its own tokens, or else those of the languages that it comprises, as Pashto does `pbt`."""
    from langcodes.data_dicts import MACROLANGUAGES

    wanted, languages = _language(language), {token: _language(_code(token)) for token in known}
    own = [token for token in known if languages[token] == wanted]
    return own or [token for token in known if MACROLANGUAGES.get(languages[token]) == wanted]


def _fitting(language: str, known: list[str]) -> list[str]:
    """The tokens for this language in this script, the closest first. Among several languages, the user must choose."""
    from langcodes import Language, tag_distance, tag_is_valid

    def parts(code: str) -> set[str]:
        return set(re.split("[-_]", code.lower())[1:])

    # A model that tells the scripts of Chinese apart may write either under its plain token.
    implied = Language.get(language).maximize().script if is_chinese(language) and tag_is_valid(language) else None
    wanted = parts(f"{language}-{implied}" if implied else language)

    def distance(token: str) -> tuple[int, bool, int, int]:
        code = _code(token)
        apart = tag_distance(language, code) if tag_is_valid(language) and tag_is_valid(code) else 0
        return -len(parts(code) & wanted), code.lower() != language.lower().replace("-", "_"), apart, len(code)

    same, script = _of_language(language, known), _SCRIPT.findall(language.lower())
    if len({_language(_code(token)) for token in same}) > 1:
        return []
    return sorted((one for one in same if not script or _SCRIPT.findall(one.lower()) in ([], script)), key=distance)


def _hint(language: str, known: list[str]) -> str:
    """A token that only looks alike, as Sardinian's `srd` does to Serbian's `srp`, is never offered."""
    if related := _of_language(language, known):
        return f" Did you mean {' or '.join(map(repr, related))}?"
    return (
        f" It has {len(known)} such tokens: {', '.join(known[:10])}{' and more' * (len(known) > 10)}." if known else ""
    )
