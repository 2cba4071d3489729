"""Checksums of files and values. They tell a changed file from one that was only moved, copied or touched."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sgcl.errors import UserError

log = logging.getLogger(__name__)
_WORTH_REMEMBERING, _WORTH_MENTIONING = 1_000_000, 1_000_000_000
_HEX_DIGITS = 64


def checksum(path: Path, cache: Path) -> str:
    """The SHA-256. That of a large file is kept in the cache until the file is written to or moved."""
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return sha256_of(path)
    state = (str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache / "checksums" / hashlib.sha256(repr(state).encode()).hexdigest()
    with suppress(OSError):
        # A shorter note is still being written by another job.
        if len(known := note.read_text().strip()) == _HEX_DIGITS:
            return known
    if status.st_size >= _WORTH_MENTIONING:
        log.info("taking the checksum of %s; this happens once", path)
    found = sha256_of(path)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(found)
    return found


def sha256_of(path: Path) -> str:
    try:
        return _sha256(file_blocks([path]))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error


def digest(blocks: Iterable[bytes]) -> str:
    """A checksum that is short enough to name a folder."""
    return _sha256(blocks)[:16]


def json_digest(value: object) -> str:
    return digest([json.dumps(value, sort_keys=True).encode()])


def file_blocks(paths: Iterable[Path]) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                yield block


def _sha256(blocks: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for block in blocks:
        total.update(block)
    return total.hexdigest()
