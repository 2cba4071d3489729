"""The log-linear decoder, as the outer loop calls it. The search runs in the model environment, which lacks numba."""

import json
import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.config.mert import label_of
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.errors import UserError
from sgcl.mert import Lists
from sgcl.mert.fields import finite
from sgcl.runtime.logs import failure_reason, label, messages

log = logging.getLogger(__name__)


class NeuralDecoder:
    def __init__(self, parts: DecoderParts, machine: Machine, gpus: int, threads: int, search_log: Path) -> None:
        self._parts, self._log = parts, search_log
        self._command = [
            sys.executable,
            "-m",
            "sgcl.runtime.launch",
            machine.model_dump_json(),
            str(gpus),
            str(search_log),
        ]
        self._command += ["-m", "sgcl.steps", "mert.search_candidates", "--log", str(search_log)]
        self._command += ["--parts", parts.model_dump_json(), "--gpus", str(gpus), "--threads", str(threads)]
        self.labels = parts.labels

    def decode(self, subwords: Path, corpus: Path, weights: np.ndarray) -> Lists:
        """`subwords` and `corpus` are one set, after BPE and as it was read."""
        by_label = json.dumps(dict(zip(self.labels, weights.tolist(), strict=True)))
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "candidates")
            self._search(["--corpus", subwords, "--weights", by_label, "--output", output])
            return as_lists(
                map(json.loads, read_rows(output)), [pair.source for pair in read_pairs(corpus)], self._parts
            )

    def _search(self, options: list[str | Path]) -> None:
        self._log.unlink(missing_ok=True)
        with subprocess.Popen([*self._command, *options], stderr=subprocess.PIPE, encoding="utf-8") as search:
            for line in search.stderr or ():
                if not (message := line.removeprefix(f"[{label(self._log)}] ").rstrip()).startswith("error: "):
                    log.info("%s", message)
        if errors := messages(self._log, "error"):
            raise UserError(errors[-1])
        if search.returncode:
            # Not a UserError, which would stop retries: on a cluster, another attempt with more memory may succeed.
            sys.exit(f"the search failed: {failure_reason(self._log)}")


def as_lists(candidates: Iterable[list], sources: list[str], parts: DecoderParts) -> Lists:
    """The search's rows with the user's own features added, which read the raw `sources`."""
    sentences, texts, values = zip(*candidates, strict=True)
    lists = Lists(sentences, texts, values, [feature.label for feature in parts.features])
    rows = [f"{sources[sentence]}\t{text}\n" for sentence, text in zip(lists.sentences, lists.texts, strict=True)]
    for name, program in parts.settings.own_features.items():
        lists.add_feature(label_of(name), own_feature(name, program, rows))
    return lists


def own_feature(name: str, program: str, rows: list[str]) -> list[float]:
    place = f"mert.own_features.{name}: {program}"
    done = subprocess.run([program], input="".join(rows).encode(), stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise UserError(f"{place} ended with status {done.returncode}. Its messages are in this step's log.")
    lines = done.stdout.decode(errors="replace").splitlines()
    if len(lines) != len(rows):
        raise UserError(f"{place} printed {len(lines):,} lines for {len(rows):,} candidates")
    return [finite(line, f"{place}, line {number} of its output") for number, line in enumerate(lines, 1)]
