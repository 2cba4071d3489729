"""The tokens by which a multilingual model is told its languages."""

import re
from pathlib import Path
from typing import Any

from sgcl.errors import UserError, suggestion
from sgcl.languages import primary_code
from sgcl.runtime.atomic import read_json

# Those of M2M-100, NLLB and mBART, for both sides; and those of Marian, for the target.
_OF_BOTH_SIDES = re.compile(r'"(__[a-z]{2,3}__|[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})"')
_OF_TARGET = re.compile(r'"(>>\w+<<)"')
_LISTS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
# A saved tokenizer of M2M-100 need not list its languages.
_OF_M2M_100 = (
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu "
    "hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt "
    "ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu "
)
_SCRIPT = re.compile(r"[-_]([a-z]{4})(?![a-z])")


def language_tokens(folder: Path, languages: tuple[str, str], given: list[str | None] | None) -> list[str | None]:
    """The source's and the target's. `given` ones are only checked."""
    tokenizer = read_json(path) if (path := folder / _LISTS[0]).exists() else {}
    is_marian = (folder / "source.spm").exists()
    known = _found(folder, ("vocab.json",), _OF_TARGET) if is_marian else _found(folder, _LISTS, _OF_BOTH_SIDES)
    if not known and tokenizer.get("tokenizer_class") == "M2M100Tokenizer":
        known = [f"__{code}__" for code in _OF_M2M_100.split()]
    if given is not None:
        for token in given:
            if token is not None and token not in known:
                raise UserError(f"the model has no language token '{token}'.{_hint(token, known)}")
        if known and not is_marian and not all(given):
            raise UserError("the model needs a token for both of its `languages`")
        if is_marian and given[0]:
            raise UserError("a Marian model has no token for its source, so the first of its `languages` is `null`")
        return given
    if known and not is_marian:
        return [_token_for(language, known) for language in languages]
    require_languages([tokenizer.get("source_lang"), None if known else tokenizer.get("target_lang")], languages)
    return [None, _token_for(languages[1], known) if known else None]


def require_languages(declared: list[Any], languages: tuple[str, str]) -> None:
    """Only a code of two letters surely names one language. Others may name a family, such as `gem`."""
    for side, own, wanted in zip(("from", "into"), declared, languages, strict=True):
        if isinstance(own, str) and len(primary_code(own)) == 2 and _language(own) != _language(wanted):
            raise UserError(
                f"the model translates {side} '{own}', and not {side} '{wanted}'. "
                "To use it all the same, set its `languages: [null, null]`."
            )


def _found(folder: Path, names: tuple[str, ...], pattern: re.Pattern) -> list[str]:
    texts = (
        (folder / name).read_text(encoding="utf-8", errors="replace") for name in names if (folder / name).exists()
    )
    return sorted({token for text in texts for token in pattern.findall(text)})


def _language(code: str) -> str:
    return {"nb": "no"}.get(primary := primary_code(code), primary)


def _token_for(language: str, known: list[str]) -> str:
    from langcodes import tag_distance, tag_is_valid

    script, codes = _SCRIPT.findall(language.lower()), {token: token.strip("_<>") for token in known}
    fitting = [
        token
        for token, code in codes.items()
        if _language(code) == _language(language) and (not script or _SCRIPT.findall(code.lower()) in ([], script))
    ]
    if not fitting:
        raise UserError(
            f"the model lacks the language '{language}'.{_hint(language, known)} Its `languages` can name one."
        )

    def distance(token: str) -> tuple[int, int]:
        valid = tag_is_valid(language) and tag_is_valid(codes[token])
        return tag_distance(language, codes[token]) if valid else 0, len(token)

    return min(fitting, key=distance)


def _hint(word: str, known: list[str]) -> str:
    hint = suggestion(word, known)
    return hint if len(hint) < 200 else f" It has {len(known)} tokens, such as {known[0]}."
