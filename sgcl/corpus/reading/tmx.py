"""TMX translation memories."""

from collections import Counter
from collections.abc import Iterator

from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading.entries import PLACEHOLDER
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.inline_codes import segment_texts
from sgcl.corpus.reading.names import AmbiguousName, find_names, missing_names
from sgcl.corpus.reading.xml_units import Element, attribute, read_units
from sgcl.errors import UserError


def read_tmx(file: InputFile, encoding: str, wanted: tuple[str, ...], skipped: Counter[str]) -> Iterator[Pair]:
    languages_seen: set[str] = set()
    never_seen = set(wanted)
    for number, unit in enumerate(read_units(file, encoding, {"tu"}), 1):
        variants: dict[str, Element] = {}
        for variant in unit.findall("tuv"):
            variants.setdefault(attribute(variant, "lang"), variant)
        languages = tuple(variants)
        try:
            positions = find_names(wanted, languages)
        except AmbiguousName as problem:
            raise file.error(unit.sourceline, f"unit {number}: {problem}") from None
        if never_seen:
            languages_seen.update(languages)
            never_seen -= {name for name, at in zip(wanted, positions, strict=True) if at is not None}
        if texts := segment_texts([None if at is None else variants[languages[at]].find("seg") for at in positions]):
            yield Pair(number, texts[0], texts[1], tuple(texts[2:]))
        else:
            skipped[PLACEHOLDER] += 1
    if not languages_seen:
        raise UserError(f"{file} is not TMX, or is empty: it has no <tu> element with a <tuv>.")
    if never_seen:
        raise UserError(f"{file}: {missing_names(sorted(never_seen), sorted(languages_seen), 'language')}")
