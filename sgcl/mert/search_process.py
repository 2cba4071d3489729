"""The step `search_candidates`, as a process in the model environment that answers one request after another."""

import json
import logging
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.errors import UserError
from sgcl.runtime.logs import failure_reason, label, messages

log = logging.getLogger(__name__)


class SearchProcess:
    def __init__(
        self, parts: DecoderParts, machine: Machine, gpus: int, threads: int, search_log: Path, is_quiet: bool
    ) -> None:
        """Its messages are passed on, unless it `is_quiet`."""
        self._log, self._is_quiet = search_log, is_quiet
        self._log.unlink(missing_ok=True)
        command = [
            sys.executable,
            "-P",
            "-m",
            "sgcl.runtime.launch",
            machine.model_dump_json(),
            str(gpus),
            str(search_log),
        ]
        command += ["-m", "sgcl.steps", "mert.search_candidates", "--log", str(search_log)]
        command += ["--parts", parts.model_dump_json(), "--gpus", str(gpus), "--threads", str(threads)]
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), stderr=subprocess.PIPE, encoding="utf-8")
        self._answers, self._is_busy = self._socket.makefile("rb"), False
        threading.Thread(target=self._relay_messages, daemon=True).start()

    def ask(self, method: str, **arguments: Any) -> Any:
        self._is_busy = True
        with suppress(ConnectionError):
            self._socket.sendall(f"{json.dumps([method, arguments])}\n".encode())
            if (answer := self._answers.readline()).endswith(b"\n"):
                self._is_busy = False
                return json.loads(answer)
        self._process.wait()
        if errors := messages(self._log, "error"):
            raise UserError(errors[-1])
        # Not a UserError, which would stop retries: on a cluster, another attempt with more memory may succeed.
        sys.exit(f"the search failed: {failure_reason(self._log)}")

    def close(self) -> None:
        """An idle process ends when its socket does. One that was interrupted may have hours of work left."""
        if self._is_busy:
            self._process.kill()
        self._answers.close()
        self._socket.close()
        self._process.wait()

    def _relay_messages(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in lines:
                message = line.removeprefix(f"[{label(self._log)}] ").rstrip()
                if not (self._is_quiet or message.startswith("error: ")):
                    log.info("%s", message)
