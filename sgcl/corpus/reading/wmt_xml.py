"""WMT's XML from 2021 on. Each <doc> holds a <src>, and may hold a <ref> for each translator."""

import logging
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.entries import UNTRANSLATED
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.names import listing, same_language
from sgcl.corpus.reading.sgml import Segment
from sgcl.corpus.reading.xml_units import Element, read_units, root_tag
from sgcl.errors import UserError

log = logging.getLogger(__name__)
ROOT_TAG = "dataset"


class _Version(NamedTuple):
    """The source, or one translator's reference. They sort in this order."""

    is_reference: bool
    translator: str
    language: str

    def __str__(self) -> str:
        return f"{self.language} by {self.translator}" if self.translator else self.language

    def is_named(self, name: str) -> bool:
        return name.lower() == self.translator.lower() or same_language(name, self.language)


def is_wmt_xml(file: InputFile, encoding: str) -> bool:
    """SGML has the same endings, but another root, and need not be well-formed."""
    return f"<{ROOT_TAG}".encode() in file.start() and root_tag(file, encoding) == ROOT_TAG


def read_wmt_xml(file: InputFile, encoding: str, wanted: tuple[str, ...], skipped: Counter[str]) -> Iterator[Pair]:
    """As in sacreBLEU, a segment without any reference is left out, and a missing further reference is empty."""
    versions = _versions(file, encoding)
    sources = _named(file, wanted[0], versions)
    others = [version for version in versions if version != sources[0]]
    targets = [version for name in wanted[1:] for version in _named(file, name, others, versions)]
    number = 0
    for _, texts in _documents(file, encoding):
        # Translators may have shared out the documents.
        source = next((version for version in sources if version in texts), sources[0])
        for key in texts.get(source) or next(iter(texts.values()), {}):
            number += 1
            original, *references = (texts.get(version, {}).get(key, "") for version in (source, *targets))
            if original and any(references):
                # The first reference is the one that is trained on, so it must not be an empty one.
                first, *more = sorted(references, key=lambda text: not text)
                yield Pair(number, original, first, tuple(more))
            else:
                skipped[UNTRANSLATED] += 1


def read_wmt_side(file: InputFile, encoding: str, language: str) -> Iterator[Segment]:
    """Each document's first version in `language`, or else the file's only version."""
    versions = _versions(file, encoding)
    first, *_ = fitting = versions if len(versions) == 1 else _named(file, language, versions)
    if first.language and not first.is_named(language):
        log.warning(f"{file} is read as '{language}', but says that its text is in '{first.language}'.")
    for document, texts in _documents(file, encoding):
        for key, text in next((texts[version] for version in fitting if version in texts), {}).items():
            yield Segment(document.sourceline, document.get("id", ""), key, text)


def _versions(file: InputFile, encoding: str) -> list[_Version]:
    """This takes a pass of its own, since a translator may first appear in the last document."""
    versions = sorted({version for _, texts in _documents(file, encoding) for version in texts})
    if not versions:
        raise UserError(f"{file} is not WMT's XML, or is empty: it has no <doc> with a <src> or <ref>.")
    return versions


def _named(file: InputFile, name: str, choices: list[_Version], every: list[_Version] | None = None) -> list[_Version]:
    if found := [version for version in choices if version.is_named(name)]:
        return found
    raise UserError(
        f"{file} has no text in '{name}', only in {listing(map(str, every or choices))}. "
        "Give the file that holds the references too, or name the languages or translators in `columns`."
    )


def _documents(file: InputFile, encoding: str) -> Iterator[tuple[Element, dict[_Version, dict[str, str]]]]:
    """Each document with the texts of its versions, by segment id. Test suites are no part of the test set."""
    for document in read_units(file, encoding, {"doc"}):
        if "testsuite" in document.attrib:
            continue
        texts: dict[_Version, dict[str, str]] = {}
        for side in (*document.iter("src"), *document.iter("ref")):
            version = _Version(side.tag == "ref", side.get("translator", ""), side.get("lang", ""))
            segments = texts.setdefault(version, {})
            for segment in side.iter("seg"):
                key = segment.get("id", str(len(segments) + 1)).strip()
                if key in segments:
                    raise file.error(document.sourceline, f"this document has two segments '{key}' in '{version}'.")
                segments[key] = single_spaced("".join(segment.itertext()))
        yield document, texts
