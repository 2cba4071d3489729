"""The caller's side of `nmt/decoding/worker.py`: a process in the model environment that keeps models loaded."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sgcl.config.machine import Machine
from sgcl.errors import UserError
from sgcl.runtime.gpus import visible_gpus
from sgcl.runtime.logs import failure_reason, messages
from sgcl.runtime.model_environment import interpreter_for, is_built

log = logging.getLogger(__name__)


class ModelProcess:
    """A context manager. The process starts at the first request. Its messages are passed on, unless it `is_quiet`."""

    def __init__(self, machine: Machine, gpus: int, threads: int, is_quiet: bool = True) -> None:
        self._machine, self.gpus, self.threads, self._is_quiet = machine, gpus, threads, is_quiet
        self._process: subprocess.Popen | None = None
        self._turn = threading.Lock()

    @classmethod
    def here(cls, machine: Machine) -> "ModelProcess":
        """For a command, which may run on another machine than the experiment did."""
        gpus = int(bool(machine.gpus and visible_gpus()))
        if machine.gpus and not gpus:
            log.warning("no GPU is visible here, so the CPU decodes")
            # The CUDA environment serves the CPU too, but is not worth building for it.
            machine = machine if is_built(machine) else machine.model_copy(update={"gpus": 0})
        return cls(machine, gpus, machine.threads)

    def __enter__(self) -> "ModelProcess":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            # One that was interrupted may have hours of work left.
            self._process.kill()
            self._process.communicate()
            self._folder.cleanup()
            self._process = None

    def ask(self, method: str, **arguments: Any) -> Any:
        """Calls a method of the worker. Paths among the arguments are made absolute. Threads take turns."""
        with self._turn:
            process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                process.stdin.write(f"{json.dumps([method, arguments], default=os.path.abspath)}\n".encode())
                process.stdin.flush()
            line = process.stdout.readline()
        if not line.endswith(b"\n"):
            process.wait()
            # A crash is no UserError, which would stop retries: on a cluster, more memory may help.
            kind = UserError if messages(self._log, "error") else ChildProcessError
            raise kind(f"the model's process ended: {failure_reason(self._log)}")
        if "error" in (answer := json.loads(line)):
            raise UserError(answer["error"])
        return answer["result"]

    def _start(self) -> subprocess.Popen:
        # If the environment must be built, the user sees that here.
        interpreter_for(self._machine)
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "search.log")
        command = [sys.executable, "-P", "-m", "sgcl.runtime.launch", self._machine.model_dump_json(), str(self.gpus)]
        command += [str(self._log), "-m", "sgcl.nmt.decoding.worker", str(self._log), str(self.gpus), str(self.threads)]
        ours, theirs = os.pipe()
        threading.Thread(target=self._relay, args=[os.fdopen(ours, errors="replace")], daemon=True).start()
        with os.fdopen(theirs, "w") as stderr:
            pipe = subprocess.PIPE
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, cwd=self._folder.name)

    def _relay(self, lines: IO[str]) -> None:
        with lines:
            for message in (line.removeprefix("[search] ").rstrip() for line in lines):
                if message.startswith("waiting") or not (self._is_quiet or message.startswith("error: ")):
                    log.info("%s", message)
