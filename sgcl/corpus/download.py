"""Get a file by its checksum: from a mirror folder, from the cache, or else from the network."""

import hashlib
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from filelock import FileLock, Timeout
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_before_delay, wait_exponential

from sgcl.config.corpus import Address
from sgcl.errors import UserError
from sgcl.runtime.progress import Progress, duration

log = logging.getLogger(__name__)
CONNECT_SECONDS = 5
SILENCE_SECONDS = 30
FIRST_WAIT_SECONDS = 0.25
# A machine without internet should hear so at once, while a download under way is worth waiting for.
RETRY_SECONDS_AT_START = 2.0
RETRY_SECONDS_UNDER_WAY = 120.0
# A server that names a time is worth more patience.
RETRY_SECONDS_IF_ASKED = 900.0
MEGABYTE = 1_000_000
# Smaller files are checked afresh each time.
REMEMBERED_FROM_BYTES = 20 * MEGABYTE
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)


class RemoteFile(NamedTuple):
    url: str
    algorithm: str
    checksum: str

    @property
    def name(self) -> str:
        name = PurePosixPath(unquote(urlsplit(self.url).path)).name
        return name if name.strip(".") else "download"

    def place_in(self, cache: Path) -> Path:
        return cache / "downloads" / self.checksum[:16] / self.name

    def matches(self, path: Path) -> bool:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.new(self.algorithm, usedforsecurity=False))
        return digest.hexdigest() == self.checksum


class _AddressFailed(Exception):
    pass


def fetch(addresses: list[Address], cache: Path, mirror: Path | None) -> Path:
    """The verified file of any one of these alternative addresses."""
    return fetch_any(remote_files(addresses), cache, mirror)


def remote_files(addresses: list[Address]) -> list[RemoteFile]:
    return [RemoteFile(address.url, "sha256", address.sha256) for address in addresses]


def is_local(alternatives: Sequence[RemoteFile], cache: Path, mirror: Path | None) -> bool:
    """Whether `fetch_any` would need no network."""
    return any(_is_verified(remote, path, cache) for remote, path in _local_candidates(alternatives, cache, mirror))


def fetch_any(alternatives: Sequence[RemoteFile], cache: Path, mirror: Path | None) -> Path:
    if mirror is not None and not mirror.is_dir():
        raise UserError(f"The mirror {mirror} is not a folder.")
    problems = []
    for remote, path in _local_candidates(alternatives, cache, mirror):
        try:
            if _is_verified(remote, path, cache):
                _link_into_cache(path, remote.place_in(cache))
                return path
            problems.append(f"{path} has the right name but the wrong checksum")
        except OSError as error:
            problems.append(f"{path} cannot be read: {error.strerror}")
    for remote in alternatives:
        try:
            return _download(remote, cache)
        except _AddressFailed as failure:
            log.info("%s: %s", remote.url, failure)
            problems.append(f"{remote.url}: {failure}")
        except OSError as error:
            raise UserError(f"Cannot write {remote.place_in(cache)}: {error.strerror}.") from None
    raise UserError(_instructions(alternatives, problems, cache, mirror))


def _local_candidates(
    alternatives: Sequence[RemoteFile], cache: Path, mirror: Path | None
) -> Iterator[tuple[RemoteFile, Path]]:
    visited = set()
    for folder, subfolders, names in os.walk(mirror, followlinks=True) if mirror else ():
        # Mirrors are often put together from links, which may form a circle.
        visited.add(Path(folder).resolve())
        subfolders[:] = sorted(name for name in subfolders if Path(folder, name).resolve() not in visited)
        yield from ((remote, Path(folder, remote.name)) for remote in alternatives if remote.name in names)
    yield from ((remote, remote.place_in(cache)) for remote in alternatives if remote.place_in(cache).is_file())


def _link_into_cache(path: Path, place: Path) -> None:
    """Link a mirror's file into the cache, so that jobs find it even if only `fetch` was told of the mirror."""
    with suppress(OSError):
        if not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)
            place.symlink_to(path.absolute())


def _is_verified(remote: RemoteFile, path: Path, cache: Path) -> bool:
    """Check the file, unless an empty note in the cache says that it passed and has not changed since."""
    status = path.stat()
    identity = (remote.checksum, status.st_ino, status.st_size, status.st_mtime_ns)
    note = cache / "verified" / "-".join(map(str, identity))
    if note.exists():
        return True
    if not remote.matches(path):
        return False
    if status.st_size >= REMEMBERED_FROM_BYTES:
        # A mirror must serve even where the cache is read-only.
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
    return True


def _download(remote: RemoteFile, cache: Path) -> Path:
    path = remote.place_in(cache)
    partial = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path):
        if path.is_file() and _is_verified(remote, path, cache):
            return path
        log.info("Downloading %s", remote.url)
        while True:
            transfer = _Transfer(remote, partial)
            transfer.complete()
            if _is_verified(remote, partial, cache):
                return partial.replace(path)
            size = partial.stat().st_size
            with partial.open("rb") as file:
                is_page = file.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html"))
            partial.unlink()
            # The fault may lie in the bytes that an earlier run left, so try once more from the start.
            if not transfer.inherited_bytes:
                what = "a web page, not the file" if is_page else f"{size:,} bytes with the wrong checksum"
                raise _AddressFailed(f"the server sent {what}")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run that is downloading %s", path.name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class _Transfer:
    """Fills a partial file from one address, over as many connections as that takes."""

    def __init__(self, remote: RemoteFile, partial: Path) -> None:
        self._remote = remote
        self._partial = partial
        self.inherited_bytes = self._furthest = self._size()

    def _size(self) -> int:
        return self._partial.stat().st_size if self._partial.exists() else 0

    def complete(self) -> None:
        patience = RETRY_SECONDS_AT_START
        try:
            while not _retrying(patience)(self._advance):
                patience = RETRY_SECONDS_UNDER_WAY
        except _NETWORK_ERRORS as error:
            raise _AddressFailed(_reason(error)) from None

    def _advance(self) -> bool:
        """True at the end of the file. A cut that comes after new bytes is no failure, and gives False."""
        try:
            self._request_rest()
        except _NETWORK_ERRORS:
            if self._size() <= self._furthest:
                raise
            self._furthest = self._size()
            return False
        return True

    def _request_rest(self) -> None:
        size = self._size()
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={size}-"} if size else {})
        timeout = (CONNECT_SECONDS, SILENCE_SECONDS)
        with requests.get(self._remote.url, headers=headers, stream=True, timeout=timeout) as response:
            if size and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            response.raise_for_status()
            if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                size = 0
            remaining = response.raw.length_remaining
            total = None if remaining is None else (size + remaining) // MEGABYTE
            progress = Progress(f"MB of {self._remote.name}", total, size // MEGABYTE)
            with self._partial.open("ab" if size else "wb") as file:
                # Some servers label a .gz file as gzip-encoded, but its checksum is of the bytes as sent.
                while block := response.raw.read1(MEGABYTE, decode_content=False):
                    file.write(block)
                    progress.advance((size + len(block)) // MEGABYTE - size // MEGABYTE)
                    size += len(block)
                file.flush()
                os.fsync(file.fileno())


def _retrying(patience: float) -> Retrying:
    def asked_for(state: RetryCallState) -> float:
        return _retry_after(state.outcome.exception() if state.outcome else None)

    def tell(state: RetryCallState) -> None:
        if asked_for(state):
            log.info("The server asks for a wait of %.0f s", state.upcoming_sleep)

    return Retrying(
        retry=retry_if_exception(_may_pass),
        wait=lambda state: max(asked_for(state), wait_exponential(FIRST_WAIT_SECONDS, max=15)(state)),
        stop=lambda state: stop_before_delay(RETRY_SECONDS_IF_ASKED if asked_for(state) else patience)(state),
        before_sleep=tell,
        reraise=True,
    )


def _retry_after(error: BaseException | None) -> float:
    """The seconds that the server asks us to wait. Its header holds seconds or a date."""
    response = error.response if isinstance(error, requests.HTTPError) else None
    value = "" if response is None else response.headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        return float(value) if value.isdecimal() else max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0


def _needs_proxy_login(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED
    # For an https address, the proxy's answer shows only in the message.
    return isinstance(error, requests.exceptions.ProxyError) and "failed: 407" in str(error)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in _PASSING_STATUSES
    return isinstance(error, _NETWORK_ERRORS) and not _needs_proxy_login(error)


def _reason(error: Exception) -> str:
    if _needs_proxy_login(error):
        return "the proxy asks for a login (407); write it into HTTPS_PROXY and HTTP_PROXY as http://USER:PASSWORD@HOST"
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy in HTTPS_PROXY or HTTP_PROXY cannot be reached, or does not pass the request on"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        wait = f", and asks for a wait of {duration(seconds)}" if (seconds := _retry_after(error)) else ""
        return f"the server answered {error.response.status_code} {error.response.reason}{wait}"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection; behind a proxy, REQUESTS_CA_BUNDLE names its certificate"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server cannot be reached"
    if isinstance(error, requests.RequestException):
        return str(error)
    return "the connection keeps breaking; the next run goes on from what has arrived"


def _instructions(alternatives: Sequence[RemoteFile], problems: list[str], cache: Path, mirror: Path | None) -> str:
    which = "one of these files" if len(alternatives) > 1 else "this file"
    where = f"under {mirror}" if mirror else "in a folder that you then name with --mirror"
    lines = [f"Cannot get {alternatives[0].name}:", *(f"  {problem}" for problem in problems)]
    lines.append(f"Download {which} elsewhere and put it anywhere {where}, or at its place in the cache:")
    for remote in alternatives:
        lines += [
            f"  {remote.name}",
            f"    from    {remote.url}",
            f"    {remote.algorithm:<7} {remote.checksum}",
            f"    cache   {remote.place_in(cache)}",
        ]
    return "\n".join(lines)
