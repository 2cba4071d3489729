"""Sharing GPUs and memory. Reserving a GPU needs only its name, so these run without one."""

import os
import subprocess
import sys

import pytest

from sgcl.errors import UserError
from sgcl.nmt.decoding.searching import translate
from sgcl.runtime import locks

SOURCES = [" ".join(f"w{number}" for _ in range(number % 7)) for number in range(100)]


def echo_within(tokens, error, sizes):
    def search(sources):
        sizes.append(len(sources) * (max(map(len, sources)) + 1))
        if sizes[-1] > tokens:
            raise error
        return [[source] for source in sources]

    return search


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB"),
        RuntimeError("CUDA failed with error out of memory"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8589934592 bytes"),
        MemoryError("std::bad_alloc"),
    ],
)
def test_decoding_halves_its_batches_until_they_fit(error):
    sizes = []
    assert translate(echo_within(60, error, sizes), SOURCES, 448) == [[source] for source in SOURCES]
    assert sizes[:4] == [448, 224, 112, 56] and max(sizes[4:]) <= 56


def test_decoding_stops_if_one_sentence_is_too_much_or_the_fault_is_another():
    with pytest.raises(UserError, match="single sentence of 6 subwords"):
        translate(echo_within(3, MemoryError(), []), SOURCES, 448)
    with pytest.raises(RuntimeError, match="illegal address"):
        translate(echo_within(60, RuntimeError("illegal address"), []), SOURCES, 448)


@pytest.fixture
def start_job(tmp_path):
    """Launches a model step whose interpreter prints its GPUs and then waits."""
    interpreter = tmp_path / "python"
    interpreter.write_text('#!/bin/sh\necho "$CUDA_VISIBLE_DEVICES"\nexec cat\n')
    interpreter.chmod(0o755)
    machine = f'{{"interpreter": "{interpreter}", "cache": "{tmp_path}"}}'
    jobs = []

    def start(gpus):
        words = [sys.executable, "-m", "sgcl.runtime.launch", machine, str(gpus), f"job-{len(jobs)}.log"]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("SLURM")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        jobs.append(subprocess.Popen(words, cwd=tmp_path, env=variables | {"CUDA_VISIBLE_DEVICES": "2,5,7"}, **pipes))
        return jobs[-1]

    yield start
    for job in jobs:
        job.kill()
        job.communicate()


def test_jobs_at_once_get_different_gpus_and_a_killed_one_frees_its_own(start_job, tmp_path):
    first = start_job(2)
    assert first.stdout.readline() == "2,5\n"
    assert start_job(1).stdout.readline() == "7\n"
    third = start_job(2)
    assert "waiting for 2 GPU(s)" in third.stdout.readline()
    assert "job-2" in locks.running(tmp_path)
    first.kill()
    assert third.stdout.readline() == "2,5\n"
    assert "4 needed, but 3 visible" in start_job(4).stdout.readline()
