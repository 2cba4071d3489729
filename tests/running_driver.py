"""`sgcl run` in the background, for tests that act on a run while it goes on."""

import os
import signal
import subprocess
from contextlib import AbstractContextManager, suppress
from functools import partial

from sgcl.runtime import locks
from tests.running import SGCL, wait_for


class Driver(AbstractContextManager):
    """It is killed at the end of the block, with Snakemake and the local jobs."""

    def __init__(self, folder, *words):
        self._folder, self._output = folder, folder / f"driver-{len(list(folder.glob('driver-*')))}.txt"
        with self._output.open("w") as file:
            words = [SGCL, "run", *map(str, words)]
            # Tests that run in a shell's background inherit an ignored Ctrl-C.
            hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            self.process = subprocess.Popen(
                words, cwd=folder, stdout=file, stderr=file, start_new_session=True, preexec_fn=hear
            )

    @property
    def output(self):
        return self._output.read_text()

    def await_words(self, words):
        with suppress(AssertionError):
            wait_for(lambda: words in self.output or self.process.poll() is not None)
        assert words in self.output and "Traceback" not in self.output, self.output

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            wait_for(lambda: not any("driver" in locks.running(results) for results in self._folder.glob("results/*")))

    def __exit__(self, *_):
        self.kill()
