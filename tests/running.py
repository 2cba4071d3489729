"""Running sgcl as a user does, and reading what it leaves."""

import csv
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from sgcl.config.machine import Machine
from sgcl.runtime.model_environment import interpreter_for, process_variables

ROOT = Path(__file__).resolve().parents[1]
SGCL = Path(sys.executable).with_name("sgcl")
SNAKEMAKE = Path(sys.executable).with_name("snakemake")
WARM_PYTHON = ROOT / "tests/warm_python/client.py"
# Model steps then start at once. It needs the fixture `warm_python`.
WARM = {"machine.interpreter": WARM_PYTHON}

# fairseq's own commands need this to open a checkpoint.
UNPICKLING = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}

# Enough of a model to pass through every step.
TINY = {
    "model": "{layers: 1, width: 16, feed_forward: 16, heads: 2, dropout: 0.1}",
    "training.steps": 30,
    "training.tokens_per_step": 400,
    "training.validate_every": "50%",
    "training.keep_best": 2,
    "curriculum.dynamic.sample": 5,
    "recovery.shards": 1,
    "evaluation.beam": 2,
    "mert.candidates": 2,
    "mert.rounds": 2,
    "mert.samples": 2,
    "mert.bags": 0,
    "bpe.merges": 200,
    "machine.gpus": 0,
    "machine.threads": 1,
    # Compiling its kernels would take longer than these steps.
    "machine.bfloat16": False,
}


def command(*words, status=0, **options):
    """Returns standard output and error together. `status=None` expects a failure."""
    done = subprocess.run(
        list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options
    )
    assert done.returncode != 0 if status is None else done.returncode == status, done.stdout[-5000:]
    assert "Traceback" not in done.stdout, done.stdout[-5000:]
    return done.stdout


def sgcl(*words, **options):
    return command(SGCL, *words, **options)


def translated(*words, text, **options):
    """The standard output alone of `sgcl translate`."""
    done = subprocess.run([SGCL, "translate", *map(str, words)], input=text, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stdout


@contextmanager
def warm_server(*scripts):
    """Lets `WARM_PYTHON` be called. The server first runs `scripts`, which may import more."""
    variables = process_variables(Machine().cache_folder) | {"OMP_NUM_THREADS": "1"}
    # A socket's path may have only about 100 bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARM_PYTHON_SOCKET", address := f"{folder}/socket")
        # The client takes `python3` from the path, where a version manager's script may stand first.
        patch.setenv("PATH", str(SGCL.parent), prepend=os.pathsep)
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            words = [interpreter_for(Machine()), WARM_PYTHON.with_name("server.py"), Machine().cache_folder]
            words += [WARM_PYTHON.with_name("model_libraries.py"), *scripts]
            server = subprocess.Popen(words, stdin=listener, env=variables)
        yield
        server.kill()
        server.wait()


def settings(values):
    """The options `--set KEY=VALUE` for a dictionary."""
    return [word for key, value in values.items() for word in ("--set", f"{key}={value}")]


def wait_for(condition, minutes=5, seconds=0.2):
    deadline = time.monotonic() + 60 * minutes
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(seconds)
    return answer


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
