"""Checksums of users' files, which tell a changed corpus from one that was only moved or touched."""

import hashlib
from pathlib import Path

from filelock import FileLock

from sgcl.errors import UserError
from sgcl.runtime.atomic import write_lines

_WORTH_REMEMBERING = 20_000_000


def checksum(path: Path, cache: Path) -> str:
    """The SHA-256. A large file is read again only if it was written to."""
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return sha256_of(path)
    state = (str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    remembered = cache / "checksums" / hashlib.sha256(repr(state).encode()).hexdigest()
    remembered.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{remembered}.lock"):
        if not remembered.exists():
            write_lines(remembered, [sha256_of(path)])
    return remembered.read_text().strip()


def sha256_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
