"""Tar and zip files, known by their content. Members are streamed, never extracted."""

import posixpath
import tarfile
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from sgcl.corpus.reading.files import BLOCK_BYTES, InputFile, decompressed, reported_as
from sgcl.errors import UserError

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
MAX_IDLE_TAR_READERS = 8


def member_name(stored_name: str) -> str:
    """The same name whether the archive was packed from `.`, or on Windows."""
    return posixpath.normpath(stored_name.replace("\\", "/"))


def _is_desktop_junk(name: str) -> bool:
    *folders, base = name.split("/")
    return "__MACOSX" in folders or base.startswith("._") or base in (".DS_Store", "Thumbs.db")


class Archive(ABC):
    def __init__(self, path: Path, names: list[str]) -> None:
        self.path = path
        self.names = sorted(name for name in names if not _is_desktop_junk(name))

    def member(self, name: str) -> InputFile:
        return InputFile(name, partial(self._open, name), self.path)

    @abstractmethod
    def _open(self, name: str) -> AbstractContextManager[IO[bytes]]: ...

    @abstractmethod
    def close(self) -> None: ...


class _Zip(Archive):
    def __init__(self, path: Path) -> None:
        self._zip = zipfile.ZipFile(path)
        self._members = {member_name(info.filename): info for info in self._zip.infolist() if not info.is_dir()}
        super().__init__(path, list(self._members))

    def _open(self, name: str) -> IO[bytes]:
        try:
            return self._zip.open(self._members[name])
        except RuntimeError:
            raise UserError(
                f"{self.member(name)} is encrypted, or compressed by a rare method. Unpack the archive first."
            ) from None

    def close(self) -> None:
        self._zip.close()


class _TarReader:
    """One pass through a tar file. Compressed, it can go back only by starting again."""

    def __init__(self, path: Path) -> None:
        with ExitStack() as stack:
            self.stream = stack.enter_context(decompressed(stack.enter_context(path.open("rb"))))
            self.tar = stack.enter_context(tarfile.TarFile(fileobj=self.stream))
            self.close = stack.pop_all().close


class _Tar(Archive):
    """Each open member has a reader of its own, which afterwards serves members that lie further on."""

    def __init__(self, path: Path) -> None:
        self._idle: list[_TarReader] = []
        reader = _TarReader(path)
        try:
            entries = {member_name(info.name): info for info in reader.tar}
            # The compressed stream's checksum comes at its very end.
            while reader.stream.read(BLOCK_BYTES):
                pass
        finally:
            reader.close()
        self._members = {name: info for name, info in entries.items() if info.isfile()}
        for name, info in entries.items():
            folder = posixpath.dirname(name) if info.issym() else ""
            if info.linkname and (linked := self._members.get(member_name(posixpath.join(folder, info.linkname)))):
                self._members[name] = linked
        super().__init__(path, list(self._members))

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        info = self._members[name]
        if behind := [reader for reader in self._idle if reader.stream.tell() <= info.offset_data]:
            reader = max(behind, key=lambda reader: reader.stream.tell())
            self._idle.remove(reader)
        else:
            reader = _TarReader(self.path)
        try:
            stream = reader.tar.extractfile(info)
            assert stream is not None
            yield stream
        except BaseException:
            reader.close()
            raise
        self._idle.append(reader)
        if len(self._idle) > MAX_IDLE_TAR_READERS:
            self._idle.pop(0).close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def open_archive(path: Path) -> Archive | None:
    """The archive at `path`, or None if it is another kind of file."""
    with reported_as(str(path)):
        with path.open("rb") as stored, decompressed(stored) as stream:
            start = stream.read(tarfile.BLOCKSIZE)
        if start.startswith(ZIP_SIGNATURES):
            return _Zip(path)
        try:
            tarfile.TarInfo.frombuf(start, "utf-8", "surrogateescape")
        except tarfile.HeaderError:
            return None
        return _Tar(path)
