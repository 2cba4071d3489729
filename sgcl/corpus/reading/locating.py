"""From a corpus's settings to the files and archive members that hold it."""

import difflib
import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sgcl.config.corpus import Corpus
from sgcl.config.file_names import WILDCARD, format_of, is_excluded, is_notice, matching, names_on_disk
from sgcl.corpus.reading.archives import Archive, member_name, open_archive
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.names import listing
from sgcl.errors import UserError

log = logging.getLogger(__name__)
# The audit reads a corpus several times.
_warn_once = cache(log.warning)
_SPREADSHEET_MEMBERS = {"xl/workbook.xml", "META-INF/manifest.xml"}


class _Side(NamedTuple):
    """A pattern, and the files of the folder or archive in which it is looked up."""

    base: Path
    pattern: str
    names: list[str]
    file: Callable[[str], InputFile]


def locate_parts(corpus: Corpus, open_archives: ExitStack) -> list[list[InputFile]]:
    """The parts of a corpus in reading order: each one file with both sides, or a source and its targets."""
    if corpus.archive:
        if not (archive := _opened(Path(corpus.archive), open_archives)):
            raise UserError(f"{corpus.archive} is given as `archive`, but is neither a tar nor a zip file.")
        sides = [_in_archive(archive, name) for name in corpus.file_names]
    else:
        sides = [_on_disk(name, open_archives) for name in corpus.file_names]
    for pattern in corpus.exclude:
        if not any(is_excluded(side.base, name, [pattern]) for side in sides for name in side.names):
            raise UserError(f"`exclude` has '{pattern}', which is no file or folder in {sides[0].base}.")
    return _paired(corpus, sides)


def locate_file(path: Path, open_archives: ExitStack) -> InputFile:
    """The file itself or, if it is an archive, its only data member."""
    if not (archive := _opened(path, open_archives)):
        return InputFile.at(path)
    if len(data := _data_members(archive)) != 1:
        raise UserError(f"{path} is an archive with {len(data)} data files: {listing(data)}. Give one of them.")
    return archive.member(data[0])


def _opened(path: Path, open_archives: ExitStack) -> Archive | None:
    # A pipe can be read only once, so it is never probed.
    archive = open_archive(path, open_archives) if path.is_file() and format_of(path.name) != "xlsx" else None
    if archive and _SPREADSHEET_MEMBERS.intersection(archive.names):
        raise UserError(f"{path} is a spreadsheet. Give it a name that ends in .xlsx or .ods.")
    return archive


def _data_members(archive: Archive) -> list[str]:
    return [name for name in archive.names if not is_notice(name)]


def _in_archive(archive: Archive, pattern: str) -> _Side:
    return _Side(archive.path, member_name(pattern), archive.names, archive.member)


def _on_disk(location: str, open_archives: ExitStack) -> _Side:
    path = Path(location)
    if path.is_dir() or (WILDCARD.search(location) and not path.exists()):
        base, pattern, names = names_on_disk(location)
        return _Side(base, pattern, names, lambda name: InputFile.at(base / name))
    if archive := _opened(path, open_archives):
        # It stands for its only data member, or else for a folder.
        data = _data_members(archive)
        return _in_archive(archive, data[0] if len(data) == 1 else ".")
    return _Side(path.parent, path.name, [path.name], lambda _: InputFile.at(path))


def _paired(corpus: Corpus, sides: list[_Side]) -> list[list[InputFile]]:
    """Files belong together if the wildcards that all sides share stand for the same text."""
    shared = set.intersection(*(set(WILDCARD.findall(side.pattern)) for side in sides))
    by_key = [_files_by_key(corpus, side, shared) for side in sides]
    parts = []
    for key in sorted(set().union(*by_key)):
        part = [side.file(names[key]) for side, names in zip(sides, by_key, strict=True) if key in names]
        for side, names in zip(sides, by_key, strict=True):
            if key not in names:
                raise UserError(
                    f"{part[0]} has no partner of the same name among the files "
                    f"that match '{side.base / side.pattern}': {listing(names.values())}."
                )
        if str(part[0]) in map(str, part[1:]):
            raise UserError(f"{part[0]} matches both `source` and `target`.")
        parts.append(part)
    return parts


def _files_by_key(corpus: Corpus, side: _Side, shared: set[str]) -> dict[tuple[str, ...], str]:
    if not (found := matching(side.pattern, side.names, shared)):
        nearest = difflib.get_close_matches(side.pattern, side.names, n=1)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else f"It holds: {listing(side.names)}."
        raise UserError(f"{side.base} has no file '{side.pattern}'." + f" {hint}" * bool(side.names))
    if not (chosen := corpus.chosen_among(side.base, found)):
        raise UserError(
            f"{side.base / side.pattern} holds no file whose name tells a corpus format, only {listing(found)}. "
            "Set `format`; or, where each side has its own files, give `source` and `target`, as in 'texts/*.en'."
        )
    others = found.keys() - chosen - {f"{name[:-2]}mo" for name in found if name.endswith(".po")}
    if others := {name for name in others if not (is_notice(name) or is_excluded(side.base, name, corpus.exclude))}:
        _warn_once(f"{side.base}: these files are not read as part of the corpus: {listing(sorted(others))}.")
    by_key: dict[tuple[str, ...], str] = {}
    for name in chosen:
        if (other := by_key.setdefault(found[name], name)) != name:
            raise UserError(
                f"{side.base}: '{side.pattern}' matches both {other} and {name}, "
                "and the other side does not tell them apart. Use the same wildcards on each side."
            )
    return by_key
