"""A file server on the loopback interface, which can misbehave as real ones do."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit


class FileServer(ThreadingHTTPServer):
    """`faults` are used up one a request: an HTTP status, "cut" for half of the body, or "page" for HTML."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = Path(folder)
        self.faults = []
        self.honours_ranges = True
        self.extra_headers = {}
        self.requests = []  # (file name, first byte asked for)

    def url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{quote(name)}"

    def address(self, name):
        """A served file as an experiment names it."""
        return {
            "url": self.url(name),
            "sha256": hashlib.sha256((self.folder / name).read_bytes()).hexdigest(),
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        name = unquote(urlsplit(self.path).path).lstrip("/")
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        server.requests.append((name, start))
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        if fault == "page":
            return self._send(200, b"<!DOCTYPE html><p>Please log in", {"Content-Type": "text/html"})
        if not (server.folder / name).is_file():
            return self.send_error(404)
        content = (server.folder / name).read_bytes()
        if not (start and server.honours_ranges):
            return self._send(200, content, server.extra_headers, cut=fault == "cut")
        if start >= len(content):
            return self.send_error(416)
        content_range = {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}
        return self._send(206, content[start:], server.extra_headers | content_range, cut=fault == "cut")

    def _send(self, status, body, headers, cut=False):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *_):
        """Requests are recorded in the server instead."""


@contextmanager
def serve(folder):
    """Serve the files under `folder` until the block ends."""
    with FileServer(folder) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
