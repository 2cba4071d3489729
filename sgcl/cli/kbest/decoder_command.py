"""The user's own decoder, as `sgcl mert --decoder` calls it in each round."""

import hashlib
import re
import shlex
import shutil
import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path

import numpy as np

from sgcl.cli.kbest.list_options import lists_from
from sgcl.corpus.reading import read_lines
from sgcl.errors import UserError
from sgcl.mert import Lists, read_weights
from sgcl.mert.kbest.weight_files import in_form_of
from sgcl.mert.outer_loop import decoded_once


class DecoderCommand:
    def __init__(self, arguments: Namespace, sentence_counts: range) -> None:
        """Decodes the first round with the --init file as it is: only the lists tell which features there are."""
        if "{weights}" not in arguments.decoder:
            raise UserError("--decoder: put {weights} where the command takes the file of weights")
        self._arguments, self._sentence_counts = arguments, sentence_counts
        work = arguments.work or arguments.out.with_name(f"{arguments.out.name}.rounds")
        self._folder = work.absolute() / hashlib.sha256(arguments.decoder.encode()).hexdigest()[:8]
        # Nothing tells whether the model behind the command is still the same.
        if self._folder.exists() and not arguments.resume:
            shutil.rmtree(self._folder)
        self.seconds = 0.0
        self._init_lines = list(read_lines(arguments.init))
        self._first, added = self._decode(self._init_lines, 1)
        self.sentence_count = self._first.sentence_count
        self._sentence_counts = range(self.sentence_count, self.sentence_count + 1)
        self.start = read_weights(arguments.init, self._first.labels, added)
        self._own = len(self.start) - added
        self.added_labels = self._first.labels[self._own :]

    def __call__(self, weights: np.ndarray, number: int) -> Lists:
        if number == 1:
            return self._first
        lines = in_form_of(self._init_lines, self._first.labels[: self._own], weights[: self._own])
        return self._decode(lines, number)[0]

    def clean_up(self) -> None:
        if not self._arguments.work:
            shutil.rmtree(self._folder)
            if not any(self._folder.parent.iterdir()):
                self._folder.parent.rmdir()

    def _decode(self, lines: list[str], number: int) -> tuple[Lists, int]:
        path = decoded_once(self._folder, number, lines, lambda weights, output: self._run(weights, output, number))
        try:
            return lists_from([path], self._arguments, self._sentence_counts, self._arguments.init)
        except UserError:
            # Keep the faulty lists for the user to inspect, but make the next run decode this round again.
            path.with_name(f"weights-{number}.txt").unlink()
            raise

    def _run(self, weights: Path, output: Path, number: int) -> None:
        values = {"weights": weights, "nbest": output, "round": number}
        template = self._arguments.decoder
        command = re.sub(r"\{(weights|nbest|round)\}", lambda found: shlex.quote(str(values[found[1]])), template)
        started = time.perf_counter()
        with output.open("wb") as file:
            status = subprocess.call(command, shell=True, stdout=sys.stderr if "{nbest}" in template else file)
        self.seconds += time.perf_counter() - started
        if status:
            raise UserError(f"the decoder ended with status {status} in round {number}. Add --resume to go on there.")
