"""From `--input` to `--output`. Every input is checked first, and the output appears only when it is whole."""

import dataclasses
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from sgcl.config.file_names import COMPRESSION_SUFFIXES, FORMAT_OF_SUFFIX
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.errors import UserError
from sgcl.runtime.atomic import atomic_write, files_in
from sgcl.runtime.ownership import own_outputs
from sgcl.runtime.progress import Progress
from sgcl.translate.documents.entries import Catalogue, Entry, Filling
from sgcl.translate.documents.standard_input import piped_batches
from sgcl.translate.lines import Translation, in_batches

if TYPE_CHECKING:
    from sgcl.translate.translator import Translator

_MARKDOWN = {".md", ".markdown"}
_TEXT_SUFFIXES = {".txt", ".text", ".rst", *_MARKDOWN}
_REUSED = "taken from a confirmed entry with the same source"
# In an entry that a program formats, every directive is kept, and no sign that could begin one is added.
_DIRECTIVE = r"%%|%\d+%|%[-+ #0'I\d$.*]*(?:hh|ll|[hlLqjzt])?[a-zA-Z]|\{\{|\}\}|[%$]|~[\d,:@]*\S?"


def translate_path(
    translator: "Translator", source: Path | None, output: str | Path | None, encoding: str, jsonl: bool
) -> Counter[str]:
    counts, is_folder = Counter[str](), bool(source and source.is_dir())
    target = _checked_target(source, output)
    catalogues, texts = _read(source, encoding, translator.languages, counts) if source else ({}, {})
    if catalogues and jsonl:
        raise UserError("--jsonl is for plain text. A PO or XLIFF file gets the same in its comments.")
    with ExitStack() as outputs:
        if target:
            outputs.enter_context(own_outputs(target))
            aside = outputs.enter_context(atomic_write(target))

        def opened(path: Path | None) -> BinaryIO:
            if not target:
                return os.fdopen(os.dup(sys.stdout.fileno()), "wb")
            place = aside / path.relative_to(source) if is_folder and path and source else aside
            place.parent.mkdir(parents=True, exist_ok=True)
            return place.open("wb")

        fillings = _fillings(list(catalogues.values()), translator, counts)
        for path, catalogue in catalogues.items():
            with opened(path) as file:
                file.write(catalogue.filled([fillings[entry] for entry in catalogue.open]))
        progress = Progress("lines", sum(texts.values()) if source else None)
        for name in texts if source else [None]:
            # A pipe fills while the model loads.
            batches = in_batches(decoded_lines(InputFile.at(name), encoding)) if name else piped_batches(encoding)
            translator.load()
            with opened(name) as file:
                for results in _translated_text(batches, translator, name):
                    file.write("".join(_row(result, jsonl) for result in results).encode())
                    file.flush()
                    _count(results, counts)
                    progress.advance(0 if name is None and os.isatty(0) else len(results))
    return counts


def _checked_target(source: Path | None, output: str | Path | None) -> Path | None:
    if source and not (source.is_dir() or source.is_file()):
        raise UserError(f"--input {source}: there is no such file or folder. Without --input, standard input is read.")
    if not output:
        if source and source.is_dir():
            raise UserError(f"--input {source} is a folder, so it needs a folder as --output")
        return None
    target = Path(output)
    if source and source.is_file() and (target.is_dir() or str(output).endswith("/")):
        target /= source.name
    place, origin = target.resolve(), source and source.resolve()
    if origin and (place.is_relative_to(origin) or origin.is_relative_to(place)):
        raise UserError(f"--output {target} would change --input {source}. Give a place apart from it.")
    if target.exists() and not (target.is_dir() if source and source.is_dir() else target.is_file()):
        raise UserError(f"--output {target}: give {'a folder' if source and source.is_dir() else 'a regular file'}")
    if target.suffix.lower() in COMPRESSION_SUFFIXES:
        raise UserError(f"--output {target}: translations are not compressed. Leave out '{target.suffix}'.")
    return place


def _read(
    source: Path, encoding: str, languages: tuple[str, str], counts: Counter[str]
) -> tuple[dict[Path, Catalogue], dict[Path, int]]:
    """The PO and XLIFF files, and the text files with their numbers of lines."""
    catalogues, texts = dict[Path, Catalogue](), dict[Path, int]()
    for path in files_in(source):
        file, suffix = InputFile.at(path), path.suffix.lower()
        form = FORMAT_OF_SUFFIX.get(suffix if source.is_dir() else file.suffix)
        # Their libraries take a while to load.
        if form == "po":
            from sgcl.translate.documents.po import PoFile

            catalogues[path] = PoFile(file, encoding, languages)
        elif form == "xliff" or (form == "xml" and b"<xliff" in file.start()):
            from sgcl.translate.documents.xliff import XliffFile

            catalogues[path] = XliffFile(file, languages)
        elif source.is_dir() and suffix not in (*_TEXT_SUFFIXES, f".{languages[0].lower()}"):
            counts["left out"] += 1
        elif form and file.suffix not in _TEXT_SUFFIXES:
            raise UserError(f"{path} is neither plain text, PO nor XLIFF. To take it for text, pipe it in.")
        else:
            texts[path] = sum(1 for _ in decoded_lines(file, encoding))
    if not (catalogues or texts):
        raise UserError(f"{source} holds no text, PO or XLIFF file")
    return catalogues, texts


def _fillings(catalogues: list[Catalogue], translator: "Translator", counts: Counter[str]) -> dict[Entry, Filling]:
    memory = defaultdict[Hashable, set[tuple[str, ...]]](set)
    for entry in (entry for catalogue in catalogues for entry in catalogue.confirmed):
        memory[entry.key].add(entry.texts)
    entries = [entry for catalogue in catalogues for entry in catalogue.open]
    fillings = {one: Filling(min(memory[one.key]), _REUSED) for one in entries if len(memory[one.key]) == 1}
    waiting = [entry for entry in entries if entry not in fillings]
    counts["reused"] = len(entries) - len(waiting)
    progress = Progress("texts", sum(len(entry.texts) for entry in waiting))
    for is_format in (False, True):
        group = [entry for entry in waiting if entry.is_format == is_format]
        texts = [text for entry in group for text in entry.texts]
        results = iter(translator.translate(texts, [_DIRECTIVE] * is_format, progress))
        for entry in group:
            forms = [next(results) for _ in entry.texts]
            flags = [*dict.fromkeys(flag for form in forms for flag in form.flags)]
            note = f"confidence {min(form.confidence for form in forms):.2f}; flags: {', '.join(flags) or 'none'}"
            fillings[entry] = Filling(tuple(form.text for form in forms), note)
            _count([dataclasses.replace(forms[0], flags=flags)], counts)
    return fillings


def _translated_text(
    batches: Iterable[list[str]], translator: "Translator", path: Path | None
) -> Iterator[list[Translation]]:
    """A file keeps its CRLF, and one in Markdown its blocks of code."""
    is_markdown, fence = bool(path and path.suffix.lower() in _MARKDOWN), ""
    for batch in batches:
        is_code = []
        for sign in (line.lstrip()[:3] if is_markdown else "" for line in batch):
            is_code.append(bool(fence) or sign in ("```", "~~~"))
            fence = "" if sign == fence else fence or sign * is_code[-1]
        prose = (
            line if path else line.removesuffix("\r") for line, code in zip(batch, is_code, strict=True) if not code
        )
        results = iter(translator.translate(prose))
        yield [Translation(line, 1.0) if code else next(results) for line, code in zip(batch, is_code, strict=True)]


def _row(result: Translation, jsonl: bool) -> str:
    if not jsonl:
        return f"{result.text}\n"
    return json.dumps(vars(result) | {"text": result.text.removesuffix("\r")}, ensure_ascii=False) + "\n"


def _count(results: list[Translation], counts: Counter[str]) -> None:
    counts.update(flag for result in results for flag in result.flags)
    counts.update(translated=len(results), flagged=sum(bool(result.flags) for result in results))
