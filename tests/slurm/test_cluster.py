"""The workflow on a real SLURM controller and node. Its two GPUs are stand-ins, and the models run on the CPU."""

import json
import os
import re
import signal
import subprocess
from collections import Counter
from contextlib import contextmanager

import psutil

from sgcl.plan.resources import needs_by_rule
from sgcl.runtime import locks
from sgcl.workflow.slurm.resubmission import checkpoint_steps
from tests.forked import selection
from tests.running import SGCL, TINY, command, settings, sgcl, table, wait_for

SITE = {"slurm_account": "translation", "slurm_partition": "cpu", "gpu_partition": "gpu", "gpu_model": "standin"}
SMALL = TINY | {"data.synthetic": "{train: 100, valid: 4, test: 4}"}


def jobs_of(folder):
    """What SLURM knows of the jobs that were submitted from a folder, oldest first."""
    rows = command("scontrol", "--oneliner", "show", "job").splitlines()
    jobs = [dict(re.findall(r"(?:^| )([\w/]+)=(\S*)", row)) for row in rows]
    for job in jobs:
        job["rule"], _, job["wildcards"] = job.get("Comment", "").removeprefix("rule_").partition("_wildcards_")
    return sorted((job for job in jobs if f"{folder}/" in job.get("StdOut", "")), key=lambda job: int(job["JobId"]))


def trainings(folder, system):
    return [job for job in jobs_of(folder) if job["rule"].startswith("train_") and system in job["wildcards"]]


@contextmanager
def driver_in(folder, *words):
    with (folder / "output.txt").open("w") as output:
        driver = subprocess.Popen([SGCL, "run", *map(str, words)], cwd=folder, stdout=output, stderr=output)
    try:
        yield driver
    finally:
        if driver.poll() is None:
            driver.terminate()
        driver.wait()


def test_the_demo_survives_a_cancel_a_preemption_and_a_time_limit(tmp_path, profile, stand_in):
    site = profile(SITE | {"time_limit_minutes": 90})
    machine = {"machine.gpus": 2, "machine.interpreter": stand_in, "machine.text_threads": 2}
    results = tmp_path / "results/demo"
    with driver_in(tmp_path, "demo", "--profile", site, *settings(machine)) as driver:
        waiting = {"vanilla", "fixed", "dynamic"}

        def half_way():
            assert driver.poll() is None, (tmp_path / "output.txt").read_text()[-5000:]
            steps = {system: checkpoint_steps(results / f"checkpoints/{system}/seed-1").values() for system in waiting}
            return next((system for system in waiting if max(steps[system], default=0) >= 240), None)

        while waiting:
            waiting.remove(system := wait_for(half_way, minutes=20))
            # Held still, so that it cannot finish before SLURM acts, however fast this machine is.
            os.kill(int(locks.running(results)[f"train {system} seed-1"].split()[1]), signal.SIGSTOP)
            [job] = trainings(tmp_path, system)
            if system == "vanilla":
                command("scancel", job["JobId"])
            elif system == "fixed":
                command("sbatch", "--partition=urgent", "--gpus=2", "--mem=100", "--output=/dev/null", "--wrap=true")
            else:
                command("scontrol", "update", f"JobId={job['JobId']}", "TimeLimit=1")
        assert driver.wait() == 0, (tmp_path / "output.txt").read_text()[-5000:]

    rows = table(results / "summary.tsv")
    assert [row["system"] for row in rows] == ["vanilla", "fixed", "dynamic", "mert"]
    assert all(float(row["bleu"]) > 15 for row in rows)
    for system, ending in {"vanilla": "CANCELLED", "fixed": "PREEMPTED", "dynamic": "TIMEOUT"}.items():
        first, second = trainings(tmp_path, system)
        assert (first["JobState"], second["JobState"]) == (ending, "COMPLETED")
        assert first["MinMemoryNode"] == second["MinMemoryNode"]
        resumed = re.search(r"going on from step (\d+)", (results / f"logs/train/{system}/seed-1.log").read_text())
        assert int(resumed[1]) >= 240
        assert [int(row["step"]) for row in table(results / f"models/{system}/seed-1/log.tsv")] == [*range(1, 501)]

    jobs = jobs_of(tmp_path)
    # tests/unit/test_jobs.py says what each rule should ask for. Here it is what SLURM got.
    chosen = selection("demo", *settings(machine), cwd=tmp_path)
    needs = needs_by_rule(chosen.plan.experiment)
    assert {job["rule"] for job in jobs} == {job.rule for job in chosen.jobs if not needs[job.rule].is_local}
    notes = [json.loads(line) for line in (tmp_path / "notes.jsonl").read_text().splitlines()]
    starts = Counter(note["SLURM_JOB_ID"] for note in notes)
    devices = {note["SLURM_JOB_ID"]: note["CUDA_VISIBLE_DEVICES"] for note in notes}
    for job in jobs:
        gpus = needs[job["rule"]].gpus
        assert job.get("TresPerJob") == (f"gres:gpu:standin:{gpus}" if gpus else None), job
        assert (job["Partition"], job["Account"]) == ("gpu" if gpus else "cpu", "translation"), job
        assert job["NumCPUs"] == str(needs[job["rule"]].threads), job
        assert job["NumNodes"] == "1" and job["MinMemoryNode"] != "0" and job["Requeue"] == "1", job
        # The partition `cpu` allows less than the profile.
        assert "00:00:00" < job["TimeLimit"] <= ("01:30:00" if gpus else "01:00:00"), job
        if gpus:
            searches = len(table(results / "mert/seed-1/rounds.tsv")) if job["rule"] == "tune_weights" else 1
            assert starts[job["JobId"]] == searches and len(devices[job["JobId"]].split(",")) == gpus


def test_a_queued_job_keeps_its_settings_and_keeps_a_second_driver_out(tmp_path, profile, stand_in):
    experiment = tmp_path / "queued.yaml"
    experiment.write_text("extends: demo\ntraining: {learning_rate: 0.004}\n")
    options = settings(SMALL | {"machine.gpus": 1, "machine.interpreter": stand_in})
    sgcl("run", experiment, "data", *options, cwd=tmp_path)
    words = [experiment, "vanilla", "--profile", profile(SITE | {"gpu_request": "gres"}), *options]
    command("scontrol", "update", "PartitionName=gpu", "State=DOWN")
    try:
        with driver_in(tmp_path, *words) as driver:
            [job] = wait_for(lambda: jobs_of(tmp_path))
            for process in [*psutil.Process(driver.pid).children(), driver]:
                process.kill()
        wait_for(lambda: not locks.running(tmp_path / "results/queued"))
        assert job["TresPerNode"] == "gres:gpu:standin:1" and "TresPerJob" not in job
        experiment.write_text("extends: demo\ntraining: {learning_rate: 0.001}\n")
        assert f"SLURM job {job['JobId']} (train_vanilla" in sgcl("run", *words, cwd=tmp_path, status=2)
        assert "pending: PartitionDown" in sgcl("status", experiment, *options, cwd=tmp_path)
    finally:
        command("scontrol", "update", "PartitionName=gpu", "State=UP")
    wait_for(lambda: jobs_of(tmp_path)[0]["JobState"] == "COMPLETED")
    [identity] = tmp_path.glob("results/queued/checkpoints/vanilla/seed-1/*/identity.json")
    assert json.loads(identity.read_text())["training"]["learning_rate"] == 0.004

    experiment.write_text("extends: demo\ntraining: {learning_rate: 0.004}\n")
    checkpoints = {path: path.stat().st_mtime_ns for path in identity.parent.iterdir()}
    sgcl("run", *words, cwd=tmp_path)
    assert {path: path.stat().st_mtime_ns for path in identity.parent.iterdir()} == checkpoints
    assert (tmp_path / "results/queued/models/vanilla/seed-1/weights/best-1.pt").exists()


def test_a_failure_that_repeats_without_progress_stops(tmp_path, profile):
    (tmp_path / "python").write_text("#!/bin/sh\nkill -9 $$\n")
    (tmp_path / "python").chmod(0o755)
    options = settings(SMALL | {"machine.interpreter": tmp_path / "python"})
    sgcl("run", "demo", "data", *options, cwd=tmp_path)
    output = sgcl("run", "demo", "vanilla", "--profile", profile({}), *options, cwd=tmp_path, status=1)
    assert "failed 3 times in a row without a new checkpoint" in output
    memory = [int(job["MinMemoryNode"].removesuffix("M")) for job in jobs_of(tmp_path)]
    assert len(memory) == 3 and memory[0] < memory[1] < memory[2]
    assert re.search("Rerun it with: .* --profile /", sgcl("status", "demo", *options, cwd=tmp_path))


def test_a_faulty_test_set_stops_the_run_before_the_corpus_is_touched(tmp_path, profile):
    for name, text in {"a": "one\ntwo\n", "b": "eins\nzwei\n", "short": "eins\n"}.items():
        (tmp_path / name).write_text(text)
    data = "{source: en, target: de, train: {source: a, target: b}, test: {news: {source: a, target: short}}}"
    (tmp_path / "mine.yaml").write_text(f"extends: demo\ndata: {data}\n")
    assert "error in read news" in sgcl("run", "mine.yaml", "--profile", profile({}), cwd=tmp_path, status=1)
    assert [job["wildcards"] for job in jobs_of(tmp_path)] == ["read_news"]


def test_a_wrong_site_is_named_by_doctor_and_refused_before_any_job(tmp_path, profile, stand_in):
    assert "controller answers" in sgcl("doctor", "--profile", profile(SITE), cwd=tmp_path)
    site = profile(SITE | {"gpu_partition": "gpus", "slurm_account": "translations"})
    options = ["--profile", site, *settings({"machine.gpus": 1, "machine.interpreter": stand_in})]
    for name, status in (("doctor", 1), ("run", 2)):
        output = sgcl(name, "demo", *options, cwd=tmp_path, status=status)
        assert "Did you mean 'gpu'?" in output and "Did you mean 'translation'?" in output
    assert not jobs_of(tmp_path)
