"""Get a file by its checksum: from a mirror folder, from the cache, or else from the network."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from filelock import FileLock, Timeout

from sgcl.config.corpus import Address
from sgcl.config.file_names import walk
from sgcl.errors import UserError
from sgcl.runtime.checksums import checksum
from sgcl.runtime.progress import Progress, duration

log = logging.getLogger(__name__)
CONNECT_SECONDS, SILENCE_SECONDS = 5, 30
# A machine without internet should hear so at once, while a download under way is worth two minutes of waiting.
RETRIES_AT_START, RETRIES_UNDER_WAY = 2, 12
LONGEST_WAIT_IF_ASKED = 900
MEGABYTE = 1_000_000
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

    def matches(self, path: Path, cache: Path) -> bool:
        if self.algorithm == "sha256":
            return checksum(path, cache) == self.checksum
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
    return any(remote.matches(path, cache) for remote, path in _local_candidates(alternatives, cache, mirror))


def fetch_any(alternatives: Sequence[RemoteFile], cache: Path, mirror: Path | None) -> Path:
    if mirror is not None and not mirror.is_dir():
        raise UserError(f"The mirror {mirror} is not a folder.")
    problems = []
    for remote, path in _local_candidates(alternatives, cache, mirror):
        try:
            if remote.matches(path, cache):
                _link_into_cache(path, remote.place_in(cache))
                return path
            problems.append(f"{path} has the right name but the wrong checksum")
        except (OSError, UserError):
            problems.append(f"{path} cannot be read")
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
    for folder, _, names in walk(mirror) if mirror else ():
        yield from ((remote, folder / remote.name) for remote in alternatives if remote.name in names)
    yield from ((remote, remote.place_in(cache)) for remote in alternatives if remote.place_in(cache).is_file())


def _link_into_cache(path: Path, place: Path) -> None:
    """Link a mirror's file into the cache, so that jobs find it even if only `fetch` was told of the mirror."""
    with suppress(OSError):
        if not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)
            place.symlink_to(path.absolute())


def _download(remote: RemoteFile, cache: Path) -> Path:
    path = remote.place_in(cache)
    partial, lock = path.with_name(f".{path.name}.partial"), FileLock(path.with_name(f".{path.name}.lock"))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run that is downloading %s", path.name)
        held = lock.acquire()
    with held:
        if path.is_file() and remote.matches(path, cache):
            return path
        log.info("Downloading %s", remote.url)
        while True:
            partial.touch()
            is_resumed = partial.stat().st_size > 0
            _complete(remote, partial)
            if remote.matches(partial, cache):
                return partial.replace(path)
            size = partial.stat().st_size
            with partial.open("rb") as file:
                is_page = file.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html"))
            partial.unlink()
            # The fault may lie in the bytes that an earlier run left, so try once more from the start.
            if not is_resumed:
                what = "a web page, not the file" if is_page else f"{size:,} bytes with the wrong checksum"
                raise _AddressFailed(f"the server sent {what}")


def _complete(remote: RemoteFile, partial: Path) -> None:
    """Fill the file, over as many connections as that takes. A cut that comes after new bytes is no failure."""
    retries, furthest = RETRIES_AT_START, partial.stat().st_size
    while True:
        try:
            return _request_rest(remote, partial, retries)
        except _NETWORK_ERRORS as error:
            if (size := partial.stat().st_size) <= furthest:
                raise _AddressFailed(_reason(error)) from None
            retries, furthest = RETRIES_UNDER_WAY, size


class _Retry(urllib3.Retry):
    def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float | None:
        if seconds := super().get_retry_after(response):
            request = f"answered {response.status} {response.reason}, and asks for a wait of {duration(seconds)}"
            if seconds > LONGEST_WAIT_IF_ASKED:
                raise _AddressFailed(f"the server {request}")
            log.info("The server %s", request)
        return seconds


def _request_rest(remote: RemoteFile, partial: Path, retries: int) -> None:
    size = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={size}-"} if size else {})
    retry = _Retry(
        retries, status_forcelist=_PASSING_STATUSES, backoff_factor=0.25, backoff_max=15, raise_on_status=False
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        response = session.get(remote.url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, SILENCE_SECONDS))
        if size and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            size = 0
        remaining = response.raw.length_remaining
        total = None if remaining is None else (size + remaining) // MEGABYTE
        progress = Progress(f"MB of {remote.name}", total, size // MEGABYTE)
        with response, partial.open("ab" if size else "wb") as file:
            # Some servers label a .gz file as gzip-encoded, but its checksum is of the bytes as sent.
            while block := response.raw.read1(MEGABYTE, decode_content=False):
                file.write(block)
                progress.advance((size + len(block)) // MEGABYTE - size // MEGABYTE)
                size += len(block)
            file.flush()
            os.fsync(file.fileno())


def _reason(error: Exception) -> str:
    response = error.response if isinstance(error, requests.HTTPError) else None
    # For an https address, the proxy's answer shows only in the message.
    if getattr(response, "status_code", 0) == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED or "failed: 407" in str(error):
        return "the proxy asks for a login (407); write it into HTTPS_PROXY and HTTP_PROXY as http://USER:PASSWORD@HOST"
    if response is not None:
        return f"the server answered {response.status_code} {response.reason}"
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy in HTTPS_PROXY or HTTP_PROXY cannot be reached, or does not pass the request on"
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
