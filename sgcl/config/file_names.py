"""What a name tells: a file's format, and the files that a folder or a wildcard stands for."""

import fnmatch
import glob
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from sgcl.errors import UserError

COMPRESSION_SUFFIXES = {".gz", ".bz2", ".xz", ".zst"}
FORMAT_OF_SUFFIX = {
    **dict.fromkeys([".tsv", ".tab", ".txt"], "tsv"),
    ".csv": "csv",
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".tmx": "tmx",
    ".xml": "xml",
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"], "xliff"),
    **dict.fromkeys([".po", ".pot"], "po"),
    **dict.fromkeys([".mo", ".gmo"], "mo"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "xlsx"),
}
# A folder holds many files with these endings that are no corpus.
VAGUE_SUFFIXES = {".txt", ".json", ".xml"}
WILDCARD = re.compile(r"(\*\*/|\*|\?|\[[^\]]+\])")
_NOTICE = re.compile(r"readme|licen[cs]e|copying|_about", re.IGNORECASE)
# A folder that holds one of these is sgcl's own output, which may lie beside the corpus.
_OUTPUT_MARKS = {"provenance.json", "audit.html"}


def format_suffix(name: str) -> str:
    """The ending that tells the format: `.tsv` for `Corpus.TSV.gz`."""
    path = PurePosixPath(name.lower())
    return (path.with_suffix("") if path.suffix in COMPRESSION_SUFFIXES else path).suffix


def format_of(name: str) -> str | None:
    return FORMAT_OF_SUFFIX.get(format_suffix(name.lower().removesuffix(".zip")))


def is_notice(name: str) -> bool:
    """True for `LICENSE.txt`, but not for `license.po`."""
    may_be_prose = format_suffix(name) in VAGUE_SUFFIXES or not format_of(name)
    return may_be_prose and bool(_NOTICE.match(posixpath.basename(name)))


def names_on_disk(location: str) -> tuple[Path, str, list[str]]:
    """The part of a path that exists, the rest as a pattern, and below that part the files that the pattern reaches."""
    path = Path(location)
    base = next(folder for folder in (path, *path.parents) if folder.is_dir())
    pattern = str(path.relative_to(base))
    # As in a shell, hidden files are passed over, and `*` stays within one folder.
    reached = ["."] if "**" in pattern else glob.glob(pattern, root_dir=base)  # noqa: PTH207
    names = [name for name in reached if not (base / name).is_dir()]
    for start in reached:
        for folder, subfolders, files in walk(base / start, _refuse_unreadable):
            is_output = folder != base and not _OUTPUT_MARKS.isdisjoint(files)
            subfolders[:] = [] if is_output else [name for name in subfolders if name[0] != "."]
            names += [str((folder / name).relative_to(base)) for name in files if name[0] != "." and not is_output]
    return base, pattern, sorted(names)


def walk(top: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`. It follows links, which may form a circle, and visits each folder once."""
    visited = set()
    for folder, subfolders, files in os.walk(top, onerror=on_error, followlinks=True):
        if (place := Path(folder).resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(place)
        subfolders.sort()
        yield Path(folder), subfolders, files


def _refuse_unreadable(error: OSError) -> None:
    if isinstance(error, PermissionError) and Path(error.filename).name != "lost+found":
        raise UserError(f"The folder {error.filename} cannot be read: permission denied.")


def matching(pattern: str, names: Collection[str], shared: Collection[str] = ()) -> dict[str, tuple[str, ...]]:
    """The names that fit the pattern, or lie in a folder that does.

    Each comes with the text that the `shared` wildcards stand for and, last, its path within that folder.
    """
    if pattern == ".":
        return {name: (name,) for name in names}
    if pattern in names:
        return {pattern: ("",)}
    pieces = "".join(_as_expression(piece, shared) for piece in WILDCARD.split(pattern))
    expression = re.compile(f"{pieces}(?:/(.+))?")
    return {name: match.groups("") for name in names if (match := expression.fullmatch(name))}


def _as_expression(piece: str, shared: Collection[str]) -> str:
    # fnmatch ends each expression with an anchor, which a piece must not have.
    expression = "(?:.*/)?" if piece == "**/" else fnmatch.translate(piece)[: -len(r"\Z")]
    return f"({expression})" if piece in shared else expression


def is_excluded(base: Path, name: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern fits the end of the file's path, or that of one of its folders below `base`."""
    return any((base / one).match(pattern) for pattern in patterns for one in (Path(name), *Path(name).parents[:-1]))


def corpus_files(found: dict[str, tuple[str, ...]], form: str | None) -> list[str]:
    """Of what `matching` found, the files that hold both sides of a corpus."""
    # Compiled catalogues repeat the PO files beside them, and Excel marks an open workbook with `~$` before its name.
    repeated = {"mo"} if form != "mo" and "po" in map(format_of, found) else set()
    found = {name: key for name, key in found.items() if format_of(name) not in repeated and "/~$" not in f"/{name}"}
    named = [name for name, key in found.items() if not key[-1]]
    inside = [name for name, key in found.items() if key[-1] and not is_notice(name)]
    if form:
        return sorted(named + ([name for name in inside if format_of(name) == form] or inside))
    # A template has no translations.
    known = [name for name in inside if format_of(name) and format_suffix(name) != ".pot"]
    chosen = [name for name in named if format_of(name)]
    chosen += [name for name in known if format_suffix(name) not in VAGUE_SUFFIXES] or known
    return sorted(chosen) or named
