"""The driver's side of `worker`: a process in the model environment, which lives as long as a command needs it."""

import json
import logging
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sgcl.config.machine import Machine
from sgcl.errors import UserError
from sgcl.runtime.gpus import reserve_gpus, visible_gpus
from sgcl.runtime.logs import failure_reason
from sgcl.runtime.model_environment import interpreter_for, is_built, process_variables
from sgcl.translate.text_files import TextFiles

log = logging.getLogger(__name__)
# From single-spaced raw lines to as many raw translations.
Translate = Callable[[list[str]], list[str]]


class Engine:
    def __init__(self, worker: subprocess.Popen, log_file: Path) -> None:
        self._worker, self._log = worker, log_file

    def ask(self, method: str, **arguments: Any) -> Any:
        """Paths among the arguments are made absolute."""
        assert self._worker.stdin and self._worker.stdout
        with suppress(BrokenPipeError):
            self._worker.stdin.write(f"{json.dumps([method, arguments], default=os.path.abspath)}\n".encode())
            self._worker.stdin.flush()
        if not (line := self._worker.stdout.readline()).endswith(b"\n"):
            raise UserError(f"the model's process ended: {failure_reason(self._log)}")
        if "error" in (answer := json.loads(line)):
            raise UserError(answer["error"])
        return answer["result"]

    def translator(self, text: TextFiles, tag: str | None) -> Translate:
        """A function that translates with the model that was loaded last."""
        text.mention_tags(tag)
        encode, decode = text.encoder(tag), text.form.decoder()
        return lambda lines: list(map(decode, self.ask("search", sources=list(map(encode, lines)))))


@contextmanager
def started_engine(machine: Machine) -> Iterator[Engine]:
    gpus = int(bool(machine.gpus and visible_gpus()))
    if machine.gpus and not gpus:
        log.warning("no GPU is visible here, so the CPU decodes")
        # The CUDA environment serves the CPU too, but is not worth building for it.
        machine = machine if is_built(machine) else machine.model_copy(update={"gpus": 0})
    python, variables = interpreter_for(machine), process_variables(machine.cache_folder)
    if gpus:
        variables["CUDA_VISIBLE_DEVICES"] = ",".join(reserve_gpus(gpus, machine.cache_folder))
    # Python imports from its working folder, which is therefore an empty one.
    with tempfile.TemporaryDirectory() as folder:
        log_file = Path(folder, "decoding.log")
        command = [str(python), "-m", "sgcl.translate.worker", str(log_file), str(gpus), str(machine.threads)]
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder, env=variables)
        try:
            yield Engine(worker, log_file)
        finally:
            worker.kill()
            worker.communicate()
