"""Killed jobs and drivers, and what a user who comes back is told."""

import os
import re
import signal
import subprocess
import sys

import psutil

from sgcl.config.machine import Machine
from sgcl.runtime import locks
from sgcl.runtime.model_environment import interpreter_for
from tests import warm
from tests.running import ROOT, SGCL, SNAKEMAKE, TINY, command, settings, sgcl, wait_for

SMALL = TINY | {"data.synthetic": "{train: 100, valid: 4, test: 4}"}


def test_killed_runs_end_as_an_unbroken_one(tmp_path):
    options = settings(SMALL | {"systems": "[dynamic]", "training.steps": 100, "training.validate_every": "20%"})
    words = [tmp_path, "--kills", 4, "summary.tsv", "--cores", 1, *options]
    output = command(sys.executable, ROOT / "benchmarks/kills.py", *words)
    assert output.count("  killed ") == 4 and "train vanilla" in output and "train dynamic" in output
    assert "equal those of the unbroken run" in output


def test_nothing_starts_beside_a_live_driver_or_trainer(tmp_path):
    options = ["--results", tmp_path, *settings(SMALL | {"training.steps": 100_000})]
    warm.sgcl("run", "demo", "data", *options)
    folder, job = tmp_path / "demo", "train vanilla seed-1"
    driver = subprocess.Popen(
        list(map(str, [SGCL, "run", "demo", "vanilla", *options])), stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        wait_for(lambda: job in locks.running(folder))
        assert "'driver' is still running" in sgcl("run", "demo", *options, status=2)
        for process in [*psutil.Process(driver.pid).children(), driver]:
            process.kill()
        wait_for(lambda: "driver" not in locks.running(folder))
        trainer = locks.running(folder)[job]
        assert f"{job} ({trainer})" in sgcl("run", "demo", *options, status=2)
        plain = [SNAKEMAKE, "--snakefile", ROOT / "Snakefile", "--cores", 1, "--config", f"results={tmp_path}"]
        assert trainer in command(*plain, cwd=tmp_path, status=2)

        line = wait_for(lambda: re.search(r".* left \(phase 1.*", warm.sgcl("status", "demo", *options)), seconds=1)[0]
        assert re.match(f" +running +{job} .* of 100,000 steps, ", line)
    finally:
        os.killpg(driver.pid, signal.SIGKILL)
        driver.wait()
    wait_for(lambda: not locks.running(folder))
    status = warm.sgcl("status", "demo", *options)
    assert f"failed   {job}" in status and "waiting  train fixed" in status and "done     binarize" in status


def test_doctor_passes_this_machine_and_names_what_would_stop_a_run(tmp_path):
    output = sgcl("doctor", cwd=tmp_path)
    assert "fairseq 0.12.3" in output and {line.split()[0] for line in output.splitlines()} == {"ok"}
    assert "the run takes about" in output
    faults = {"machine.interpreter": sys.executable, "model.layers": 10**7}
    output = sgcl("doctor", "demo", *settings(faults), cwd=tmp_path, status=1)
    assert "problem  interpreter" in output and "No module named 'torch'" in output
    assert "problem  results" in output and "Name another folder with `--results`" in output


def test_a_gpu_that_is_listed_but_unusable_stops_the_run_before_any_job(tmp_path):
    options = settings({"machine.gpus": 1, "machine.interpreter": interpreter_for(Machine())})
    output = sgcl("run", "demo", *options, cwd=tmp_path, status=2, env=os.environ | {"CUDA_VISIBLE_DEVICES": "0"})
    assert "machine.gpus: 1 needed, but 0 can be used here" in output
    assert not (tmp_path / "results/demo/corpus").exists()
