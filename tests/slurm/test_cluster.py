"""The workflow on a real SLURM controller and two nodes. Their GPUs are stand-ins, and the models run on the CPU."""

import json
import os
import re
import shlex
import signal
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from sgcl.runtime import locks
from sgcl.workflow.slurm.resubmission import checkpoint_steps
from tests.running import SGCL, TINY, command, settings, sgcl, table, wait_for
from tests.running_driver import Driver
from tests.warm import selection

SITE = {"slurm_account": "translation", "slurm_partition": "cpu", "gpu_partition": "gpu", "gpu_model": "stand-in"}
LOCAL = {"build_environment", "download_file", "generate_synthetic", "tokenize_set", "segment_set"}
LOCAL |= {"measure_round_trip", "copy_early_weights", "summarize", "compare_seeds", "count_costs", "write_report"}
LOCAL |= {"choose_point", "tabulate_sweep", "install_transformers", "download_model", "report", "protect_sets"}
SMALL = TINY | {"data.synthetic": "{train: 100, valid: 4, test: 4}"}


@contextmanager
def gpu_partition(state):
    command("scontrol", "update", "PartitionName=gpu", f"State={state}")
    try:
        yield
    finally:
        command("scontrol", "update", "PartitionName=gpu", "State=UP")


@contextmanager
def outage(cluster):
    cluster.do("stop_controller")
    try:
        yield
    finally:
        cluster.do("start_controller")


def test_a_queued_job_keeps_its_settings_and_keeps_other_settings_out(tmp_path, cluster, profile, stand_in):
    experiment = tmp_path / "queued.yaml"
    experiment.write_text("extends: demo\ntraining: {learning_rate: 0.004}\n")
    options = settings(SMALL | {"machine.gpus": 1, "machine.interpreter": stand_in})
    sgcl("run", experiment, "data", *options, cwd=tmp_path)
    words = [experiment, "vanilla", "--profile", profile(SITE | {"gpu_request": "gres"}), *options]
    with gpu_partition("DOWN"):
        with Driver(tmp_path, *words) as driver:
            driver.await_words("is pending: PartitionDown")
        [job] = cluster.jobs_of(tmp_path)
        assert job["TresPerNode"] == "gres:gpu:stand-in:1" and "TresPerJob" not in job
        experiment.write_text("extends: demo\ntraining: {learning_rate: 0.001}\n")
        assert f"SLURM job {job['JobId']} (train_vanilla" in sgcl("run", *words, cwd=tmp_path, status=2)
        assert "pending: PartitionDown" in sgcl("status", experiment, *options, cwd=tmp_path)
    wait_for(lambda: cluster.jobs_of(tmp_path)[0]["JobState"] == "COMPLETED")
    [identity] = tmp_path.glob("results/queued/checkpoints/vanilla/seed-1/*/identity.json")
    assert json.loads(identity.read_text())["training"]["learning_rate"] == 0.004

    experiment.write_text("extends: demo\ntraining: {learning_rate: 0.004}\n")
    checkpoints = {path: path.stat().st_mtime_ns for path in identity.parent.iterdir()}
    sgcl("run", *words, cwd=tmp_path)
    assert {path: path.stat().st_mtime_ns for path in identity.parent.iterdir()} == checkpoints
    assert (tmp_path / "results/queued/models/vanilla/seed-1/weights/best-1.pt").exists()


def test_a_failure_that_repeats_without_progress_stops(tmp_path, cluster, profile):
    (tmp_path / "python").write_text("#!/bin/sh\nkill -9 $$\n")
    (tmp_path / "python").chmod(0o755)
    options = settings(SMALL | {"machine.interpreter": tmp_path / "python"})
    sgcl("run", "demo", "data", *options, cwd=tmp_path)
    output = sgcl("run", "demo", "vanilla", "--profile", profile({}), *options, cwd=tmp_path, status=1)
    assert "failed 3 times in a row without a new checkpoint" in output
    memory = [int(job["MinMemoryNode"].removesuffix("M")) for job in cluster.jobs_of(tmp_path)]
    assert len(memory) == 3 and memory[0] < memory[1] < memory[2]
    assert re.search("Rerun it with: .* --profile /", sgcl("status", "demo", *options, cwd=tmp_path))


def test_a_faulty_test_set_stops_the_run_before_the_corpus_is_prepared(tmp_path, cluster, profile):
    for name, text in {"a": "one\ntwo\n", "b": "eins\nzwei\n", "short": "eins\n"}.items():
        (tmp_path / name).write_text(text)
    data = "{source: en, target: de, train: {source: a, target: b}, test: {news: {source: a, target: short}}}"
    (tmp_path / "mine.yaml").write_text(f"extends: demo\ndata: {data}\n")
    # The order lies in the graph, so it holds with options for Snakemake too.
    output = sgcl("run", "mine.yaml", "--profile", profile({}), "--", "--printshellcmds", cwd=tmp_path, status=1)
    assert "error in read news" in output
    assert {job["wildcards"] for job in cluster.jobs_of(tmp_path)} == {"read_news", "read_train"}


def test_a_wrong_site_is_named_by_doctor_and_refused_before_any_job(tmp_path, cluster, profile, stand_in):
    assert "controller answers" in sgcl("doctor", "--profile", profile(SITE), cwd=tmp_path)
    options = settings({"machine.gpus": 1, "machine.interpreter": stand_in})
    slips = {"Did you mean 'gpu'?": {"gpu_partition": "gpus"}, "Invalid feature": {"gpu_constraint": "quick"}}
    for words, slip in slips.items():
        for name, status in (("doctor", 1), ("run", 2)):
            assert words in sgcl(name, "demo", "--profile", profile(SITE | slip), *options, cwd=tmp_path, status=status)
    assert not cluster.jobs_of(tmp_path)


def test_a_training_on_two_nodes_has_the_batches_of_one(tmp_path, cluster, profile):
    options = settings(SMALL | {"training.batch_tokens": 100, "model.dropout": 0})
    sgcl("run", "demo", "vanilla", "--results", "one", *options, cwd=tmp_path)
    options += ["--set", "machine.nodes=2"]
    sgcl("run", "demo", "data", *options, cwd=tmp_path)
    assert "several nodes need SLURM" in sgcl("run", "demo", "vanilla", *options, cwd=tmp_path, status=2)
    sgcl("run", "demo", "vanilla", "--profile", profile({}), *options, cwd=tmp_path)
    [job] = cluster.jobs_of(tmp_path)
    assert (job["NodeList"], job["JobState"]) == ("first,second", "COMPLETED")
    log = (tmp_path / "results/demo/logs/train/vanilla/seed-1.log").read_text()
    assert "on 2 nodes" in log and "as rank 1" in log
    one, two = (table(tmp_path / name / "demo/models/vanilla/seed-1/log.tsv") for name in ("one", "results"))
    assert [row["tokens"] for row in two] == [row["tokens"] for row in one] and len(one) == 30
    assert [float(row["loss"]) for row in two] == pytest.approx([float(row["loss"]) for row in one], abs=0.02)


def test_drivers_of_a_minute_each_carry_a_sweep_and_an_audit_to_the_end(tmp_path, cluster, profile, stand_in):
    """The command is that of docs/guides/cluster.md."""
    experiment = {"systems": "[vanilla, cleaned]", "sweep": "{training.learning_rate: [3e-3, 6e-3]}"}
    options = settings(SMALL | experiment | {"machine.gpus": 1, "machine.interpreter": stand_in})
    run = shlex.join(map(str, [SGCL, "run", "demo", "--profile", profile(SITE), *options]))
    array = ["--array=1-30%1", "--time=1", "--mem=4G", "--job-name=driver", "--output=run.log", "--open-mode=append"]
    (log := tmp_path / "run.log").touch()
    with gpu_partition("DOWN"):
        command("sbatch", *array, "--wrap", f"{run}; scancel $SLURM_ARRAY_JOB_ID", cwd=tmp_path)
        wait_for(lambda: "is adopted" in log.read_text() or not command("squeue", "-h", "--name=driver"), 10, 2)
    wait_for(lambda: not command("squeue", "--noheader", "--name=driver"), minutes=30, seconds=2)
    assert all(words in log.read_text() for words in ("is adopted", "DUE TO TIME LIMIT", "The sweep chose")), log
    assert [row["system"] for row in table(tmp_path / "results/demo/summary.tsv")] == ["vanilla", "cleaned"]
    jobs = cluster.jobs_of(tmp_path)
    assert {job["JobState"] for job in jobs} == {"COMPLETED"} and "audit_corpus" in {job["rule"] for job in jobs}


def test_the_demo_ends_with_the_same_tables_whatever_the_site_does(tmp_path, cluster, profile, stand_in):
    # One node has this feature, so one training runs at a time.
    site = profile(SITE | {"time_limit_minutes": 90, "gpu_constraint": "fast"})
    machine = {"machine.gpus": 2, "machine.interpreter": stand_in, "machine.text_threads": 2}
    results, words = tmp_path / "results/demo", ["demo", "--profile", site, *settings(machine)]
    waiting, endings = {"vanilla", "fixed", "dynamic"}, {}

    def half_way():
        assert driver.process.poll() is None, driver.output
        steps = {system: checkpoint_steps(results / f"checkpoints/{system}/seed-1").values() for system in waiting}
        return next((system for system in waiting if max(steps[system], default=0) >= 240), None)

    def hold_next_training(ending):
        """Held still, it cannot finish before SLURM acts, however fast this machine is."""
        waiting.remove(system := wait_for(half_way, minutes=20))
        os.kill(int(locks.running(results)[f"train {system} seed-1"].split()[1]), signal.SIGSTOP)
        endings[system], [job] = ending, cluster.trainings(tmp_path, system)
        return job["JobId"]

    with ExitStack() as drivers:
        with gpu_partition("DRAIN"):
            driver = drivers.enter_context(Driver(tmp_path, *words))
            driver.await_words("refuses train vanilla seed-1 for now: Batch job submission failed: Required partition")
        command("scancel", hold_next_training("CANCELLED"))

        number = hold_next_training("PREEMPTED")
        driver.kill()
        with outage(cluster):
            driver = drivers.enter_context(Driver(tmp_path, *words))
            driver.await_words("Unable to contact slurm controller")
        driver.await_words(f"is adopted as SLURM job {number}")
        urgent = ["--partition=urgent", "--nodelist=first", "--gpus=2", "--mem=100", "--output=/dev/null"]
        command("sbatch", *urgent, "--wrap=true")

        number = hold_next_training("TIMEOUT")
        with outage(cluster):
            driver.await_words("SLURM does not answer, so")
        driver.await_words("SLURM answers again")
        command("scontrol", "update", f"JobId={number}", "TimeLimit=1")
        assert driver.process.wait() == 0, driver.output

    sgcl("run", "demo", "--results", "undisturbed", cwd=tmp_path)
    assert [row["system"] for row in table(results / "summary.tsv")] == [
        "vanilla",
        "fixed",
        "dynamic",
        "ensemble",
        "mert",
    ]
    for name in ["summary.tsv", "mert/seed-1/weights.json", *(f"models/{system}/seed-1/log.tsv" for system in endings)]:
        assert table(results / name) == table(tmp_path / "undisturbed/demo" / name), name
    for system, ending in endings.items():
        first, second = cluster.trainings(tmp_path, system)
        assert (first["JobState"], second["JobState"]) == (ending, "COMPLETED")
        assert first["MinMemoryNode"] == second["MinMemoryNode"]
        resumed = re.search(r"going on from step (\d+)", (results / f"logs/train/{system}/seed-1.log").read_text())
        assert int(resumed[1]) >= 240

    jobs = cluster.jobs_of(tmp_path)
    # tests/unit/test_jobs.py says what each rule should ask for. Here it is what SLURM got.
    chosen = selection("demo", *settings(machine), cwd=tmp_path)
    needs = {job.rule: job for job in chosen.jobs}
    assert {job["rule"] for job in jobs} == needs.keys() - LOCAL
    notes = [json.loads(line) for line in (tmp_path / "notes.jsonl").read_text().splitlines()]
    starts = Counter(note["SLURM_JOB_ID"] for note in notes)
    devices = {note["SLURM_JOB_ID"]: note["CUDA_VISIBLE_DEVICES"] for note in notes}
    for job in jobs:
        gpus = needs[job["rule"]].gpus
        assert job.get("TresPerJob") == (f"gres:gpu:stand-in:{gpus}" if gpus else None), job
        assert (job["Partition"], job["Account"]) == ("gpu" if gpus else "cpu", "translation"), job
        assert job["NumCPUs"] == str(needs[job["rule"]].threads), job
        assert job["NumNodes"] == "1" and job["MinMemoryNode"] != "0" and job["Requeue"] == "1", job
        # The partition `cpu` allows less than the profile.
        assert "00:00:00" < job["TimeLimit"] <= ("01:30:00" if gpus else "01:00:00"), job
        if gpus:
            assert starts[job["JobId"]] == 1 and len(devices[job["JobId"]].split(",")) == gpus
