"""Tar and zip files, known by their content. No member is written to a place that the archive chooses."""

import posixpath
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from sgcl.corpus.reading.files import BLOCK_BYTES, InputFile
from sgcl.errors import UserError

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
MAX_STREAMED_MEMBERS = 4
_DESKTOP_JUNK = re.compile(r"(?:^|/)(?:__MACOSX/|\._[^/]*$|\.DS_Store$|Thumbs\.db$)")


def member_name(stored_name: str) -> str:
    """The same name whether the archive was packed from `.`, or on Windows."""
    return posixpath.normpath(stored_name.replace("\\", "/"))


class Zip:
    def __init__(self, path: Path, open_archives: ExitStack) -> None:
        self.path, self._zip = path, open_archives.enter_context(zipfile.ZipFile(path))
        self._members = {member_name(info.filename): info for info in self._zip.infolist() if not info.is_dir()}
        self.names = _without_junk(self._members)

    def member(self, name: str) -> InputFile:
        return InputFile(name, partial(self._open, name), self.path)

    def _open(self, name: str) -> IO[bytes]:
        try:
            return self._zip.open(self._members[name])
        except RuntimeError:
            raise UserError(
                f"{self.member(name)} is encrypted, or compressed by a rare method. Unpack the archive first."
            ) from None


class Tar:
    """Compressed, it can go back only by starting again. So a few members are streamed, and many are copied out."""

    def __init__(self, path: Path, open_archives: ExitStack) -> None:
        self.path, self._open_archives = path, open_archives
        self._wanted: set[tarfile.TarInfo] = set()
        with InputFile.at(path).stream() as stream, tarfile.TarFile(fileobj=stream) as tar:
            entries = {member_name(info.name): info for info in tar}
            # The compressed stream's checksum comes at its very end.
            while stream.read(BLOCK_BYTES):
                pass
        self._members = {name: info for name, info in entries.items() if info.isfile()}
        for name, info in entries.items():
            folder = posixpath.dirname(name) if info.issym() else ""
            if info.linkname and (linked := self._members.get(member_name(posixpath.join(folder, info.linkname)))):
                self._members[name] = linked
        self.names = _without_junk(self._members)

    def member(self, name: str) -> InputFile:
        """Ask for all members before opening the first."""
        self._wanted.add(info := self._members[name])
        return InputFile(name, partial(self._open, info), self.path)

    @contextmanager
    def _open(self, info: tarfile.TarInfo) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            if copy := self._copies.get(info):
                yield stack.enter_context(copy.open("rb"))
            else:
                yield tarfile.ExFileObject(self._from_start(stack), info)

    @cached_property
    def _copies(self) -> dict[tarfile.TarInfo, Path]:
        if len(self._wanted) <= MAX_STREAMED_MEMBERS:
            return {}
        folder = Path(self._open_archives.enter_context(TemporaryDirectory(prefix="sgcl-")))
        copies = {info: folder / str(info.offset) for info in sorted(self._wanted, key=lambda info: info.offset)}
        with ExitStack() as stack:
            tar = self._from_start(stack)
            for info, copy in copies.items():
                with copy.open("wb") as file:
                    shutil.copyfileobj(tarfile.ExFileObject(tar, info), file)
        return copies

    def _from_start(self, stack: ExitStack) -> tarfile.TarFile:
        return tarfile.TarFile(fileobj=stack.enter_context(InputFile.at(self.path).stream()))


Archive = Zip | Tar


def open_archive(path: Path, open_archives: ExitStack) -> Archive | None:
    """The archive at `path`, or None if it is another kind of file. It can be read until `open_archives` closes."""
    with InputFile.at(path).stream() as stream:
        if (start := stream.read(tarfile.BLOCKSIZE)).startswith(ZIP_SIGNATURES):
            return Zip(path, open_archives)
    try:
        tarfile.TarInfo.frombuf(start, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return None
    return Tar(path, open_archives)


def _without_junk(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not _DESKTOP_JUNK.search(name))
