"""From a corpus's settings to the files and archive members that hold it."""

import difflib
import fnmatch
import posixpath
import re
from contextlib import ExitStack
from pathlib import Path

from sgcl.config.corpus import Corpus
from sgcl.corpus.reading.archives import Archive, member_name, open_archive
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.names import listing
from sgcl.errors import UserError

_WILDCARD = re.compile(r"(\*|\?|\[[^\]]+\])")
_NOTICE = re.compile(r"readme|licen[cs]e|copying|_about", re.IGNORECASE)
_SPREADSHEET_MEMBERS = {"xl/workbook.xml", "META-INF/manifest.xml"}


def locate_parts(corpus: Corpus, open_archives: ExitStack) -> list[list[InputFile]]:
    """The parts of a corpus in reading order: each one file with both sides, or a source and its targets."""
    names = corpus.file_names
    if not corpus.archive:
        return [[locate_file(Path(name), open_archives) for name in names]]
    archive = open_archive(Path(corpus.archive))
    if archive is None:
        raise UserError(f"{corpus.archive} is given as `archive`, but is neither a tar nor a zip file.")
    open_archives.callback(archive.close)
    parts = _paired_members(archive, [member_name(name) for name in names])
    return [[archive.member(name) for name in part] for part in parts]


def locate_file(path: Path, open_archives: ExitStack) -> InputFile:
    """The file itself or, if it is an archive, its only data member."""
    # A pipe can be read only once, so it is never probed.
    archive = open_archive(path) if path.is_file() else None
    if archive is None:
        return InputFile(str(path), lambda: path.open("rb"))
    open_archives.callback(archive.close)
    if _SPREADSHEET_MEMBERS.intersection(archive.names):
        raise UserError(f"{path} is a spreadsheet. Save it as CSV in UTF-8.")
    data = [name for name in archive.names if not _NOTICE.match(posixpath.basename(name))]
    if len(data) != 1:
        raise UserError(
            f"{path} is an archive with {len(data)} data files: {listing(data)}. "
            "Give it as `archive`, and name its members in `file`, or in `source` and `target`."
        )
    return archive.member(data[0])


def _paired_members(archive: Archive, patterns: list[str]) -> list[list[str]]:
    """Members belong together if the wildcards that all sides share stand for the same text."""
    shared = set.intersection(*(set(_WILDCARD.findall(pattern)) for pattern in patterns))
    sides = [_matching_members(archive, pattern, shared) for pattern in patterns]
    parts = []
    for key in sorted(set().union(*sides)):
        part = [side[key] for side in sides if key in side]
        for pattern, side in zip(patterns, sides, strict=True):
            if key not in side:
                raise UserError(
                    f"{archive.member(part[0])} has no partner of the same name among the members "
                    f"that match '{pattern}': {listing(side.values())}."
                )
        if part[0] in part[1:]:
            raise UserError(f"{archive.member(part[0])} matches both `source` and `target`.")
        parts.append(part)
    return parts


def _matching_members(archive: Archive, pattern: str, shared: set[str]) -> dict[tuple[str, ...], str]:
    if pattern in archive.names:
        return {(): pattern}
    expression = re.compile("".join(_as_expression(piece, shared) for piece in _WILDCARD.split(pattern)))
    members: dict[tuple[str, ...], str] = {}
    for name in archive.names:
        if match := expression.fullmatch(name):
            if match.groups() in members:
                raise UserError(
                    f"{archive.path}: '{pattern}' matches both {members[match.groups()]} and {name}, "
                    "and the other side does not tell them apart. Use the same wildcards on each side."
                )
            members[match.groups()] = name
    if not members:
        nearest = difflib.get_close_matches(pattern, archive.names, n=1)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else f"It holds: {listing(archive.names)}."
        raise UserError(f"{archive.path} has no member '{pattern}'. {hint}")
    return members


def _as_expression(piece: str, shared: set[str]) -> str:
    # fnmatch ends each expression with an anchor, which a piece must not have.
    expression = fnmatch.translate(piece)[: -len(r"\Z")]
    return f"({expression})" if piece in shared else expression
