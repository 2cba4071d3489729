"""One model, served on the loopback interface as Hugging Face would."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def hub_serving(name, commit, files, refusal=404):
    """Yields the address, and the set of the files that were asked for."""
    listing = json.dumps({"id": name, "sha": commit, "siblings": [{"rfilename": file} for file in files]}).encode()
    pages = {f"/api/models/{name}/revision/main": listing}
    pages |= {f"/{name}/resolve/{commit}/{file}": content for file, content in files.items()}
    asked = set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if (content := pages.get(self.path.partition("?")[0])) is None:
                self.send_error(refusal)
                return b""
            self.send_response(200)
            tag = hashlib.sha256(content).hexdigest()
            for key, value in {"Content-Length": len(content), "ETag": tag, "X-Repo-Commit": commit}.items():
                self.send_header(key, value)
            self.end_headers()
            asked.update({self.path.rpartition("/")[2]} & files.keys())
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            """Requests are recorded in `asked` instead."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
