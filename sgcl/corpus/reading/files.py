"""A file on disk or in an archive, as a stream of decompressed bytes."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO

from xopen import xopen

from sgcl.config.file_names import format_suffix
from sgcl.errors import UserError

BLOCK_BYTES = 1 << 16
_DAMAGE = (EOFError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
# These are matched by name, since xopen chooses its gzip and zstd libraries by platform and Python version.
_CODEC_ERRORS = {"IsalError", "error", "ZstdError"}


@contextmanager
def reported_as(label: str) -> Iterator[None]:
    """Turn a failure to open or decompress into a message that names the file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise UserError(f"{label} cannot be read: {error.strerror.lower()}.") from None
        if isinstance(error, (OSError, *_DAMAGE)) or type(error).__name__ in _CODEC_ERRORS:
            raise UserError(
                f"{label} is cut short, damaged or misnamed ({error}). Copy or download it again."
            ) from None
        raise


@dataclass(frozen=True)
class InputFile:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    archive: Path | None = None

    @classmethod
    def at(cls, path: Path) -> "InputFile":
        return cls(str(path), lambda: path.open("rb"))

    def __str__(self) -> str:
        return f"{self.name} in {self.archive}" if self.archive else self.name

    @property
    def suffix(self) -> str:
        return format_suffix(self.name)

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        # Without threads xopen starts no subprocess, which could not read an archive's member.
        with reported_as(str(self)), self.open() as stored, xopen(stored, "rb", threads=0) as stream:
            yield stream

    def blocks(self) -> Iterator[bytes]:
        with self.stream() as stream:
            while block := stream.read(BLOCK_BYTES):
                yield block

    def start(self) -> bytes:
        """Its first block, in which to look for ASCII. In UTF-16, zero bytes would stand between the letters."""
        with self.stream() as stream:
            return stream.read(BLOCK_BYTES).replace(b"\0", b"")

    def error(self, line: int, problem: str) -> UserError:
        return UserError(f"{self}, line {line}: {problem}")
