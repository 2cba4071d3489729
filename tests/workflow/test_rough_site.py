"""`sgcl run` under real Snakemake and its SLURM plugin. Scripts stand in for SLURM, and the tests run the jobs."""

import json
import os
import signal

import pytest
from ruamel.yaml import YAML

from sgcl import bundle
from tests import warm
from tests.running import WARM_PYTHON, settings
from tests.running_driver import Driver
from tests.stand_in_site import StandInSite

SMALL = settings({"data.synthetic": "{train: 50, valid: 4, test: 4}", "machine.text_threads": 1, "bpe.merges": 50})


@pytest.fixture
def site(tmp_path, monkeypatch):
    profile = YAML().load(bundle.PROFILES / "slurm/config.yaml")
    profile["default-resources"].update(slurm_qos="normal", gpu_partition="gpu", gpu_model="a100-80gb")
    profile["default-resources"].update(gpu_account="for-gpus", gpu_qos="high", gpu_constraint="ib&(a|b)")
    profile["slurm-init-seconds-before-status-checks"] = 1
    site = StandInSite(tmp_path / "site", monkeypatch)
    YAML().dump(profile, site.folder / "config.yaml")
    site.fail("sacct", "sacct: error: Problem talking to the database: Connection refused")
    return site


def driver_in(folder, *words):
    return Driver(folder, "demo", *words, "--profile", "site", *SMALL)


def test_a_run_goes_on_through_a_refusal_an_outage_a_vanished_job_and_a_killed_driver(site, tmp_path):
    results, target = tmp_path / "results/demo", "tokenized/train.pairs"
    warm.sgcl("run", "demo", "corpus/train.pairs", *SMALL, cwd=tmp_path)
    site.fail("sbatch", "sbatch: error: QOSMaxSubmitJobPerUserLimit")
    with driver_in(tmp_path, target) as driver:
        driver.await_words("for now: QOSMaxSubmitJobPerUserLimit")
        site.fail("squeue", "Unable to contact slurm controller")
        site.mend("sbatch")
        driver.await_words("`squeue` failed: Unable to contact slurm controller")
        site.forget(1)
        site.mend("squeue")
        driver.await_words("(SLURM job 1 left the queue without a result)")
        driver.await_words("(SLURM job 2) is pending: Priority")
    other = ["--profile", "site", *SMALL, "--set", "cleaning.max_words=5"]
    assert "so it cannot adopt them" in warm.sgcl("run", "demo", target, *other, cwd=tmp_path, status=2)
    assert "SLURM job 2 (" in warm.sgcl("run", "demo", target, *SMALL, cwd=tmp_path, status=2)
    with driver_in(tmp_path, target) as driver:
        driver.await_words("is adopted as SLURM job 2")
        site.run(2, results)
        driver.await_words("Results: ")
        assert driver.process.wait() == 0
    assert site.queue == {2: "COMPLETED"} and (results / target).exists()


def test_each_rule_is_tried_first_and_a_lasting_refusal_is_shown_in_the_sites_words(site, tmp_path):
    warm.sgcl("run", "demo", "data", *SMALL, cwd=tmp_path)
    site.fail("sbatch", "sbatch: error: This project has used up its hours")
    options = settings({"machine.gpus": 2, "machine.interpreter": WARM_PYTHON})
    with driver_in(tmp_path, "vanilla", *options) as driver:
        driver.await_words("error in train vanilla seed-1: SLURM refuses the job: This project has used up its hours")
        assert driver.process.wait() == 1
    trial, *requests = (call.split() for call in site.calls("sbatch"))
    assert trial[0] == "--test-only" and len(requests) == 3 and requests[0] == requests[2]
    for words in (trial, requests[0]):
        assert {"for-gpus", "--qos=high", "ib&(a|b)", "--gpus=a100-80gb:2"} <= set(words)
    [training] = tmp_path.glob("results/demo/.jobs/runs/*/jobs/train/vanilla/seed-1.json")
    assert json.loads(training.read_text())["engines_to_try"] == ["ctranslate2-float16"]
    assert "used up its hours" in warm.sgcl("status", "demo", *SMALL, *options, cwd=tmp_path)


def test_ctrl_c_cancels_the_jobs(site, tmp_path):
    warm.sgcl("run", "demo", "corpus/train.pairs", *SMALL, cwd=tmp_path)
    with driver_in(tmp_path, "tokenized/train.pairs") as driver:
        driver.await_words("(SLURM job 1) is pending")
        os.killpg(driver.process.pid, signal.SIGINT)
        assert driver.process.wait(timeout=120)
    assert site.queue == {1: "CANCELLED"} and "To go on: sgcl run demo" in driver.output


def test_sigterm_leaves_the_jobs_for_the_next_driver(site, tmp_path):
    warm.sgcl("run", "demo", "corpus/train.pairs", *SMALL, cwd=tmp_path)
    with driver_in(tmp_path, "tokenized/train.pairs") as driver:
        driver.await_words("(SLURM job 1) is pending")
        driver.process.terminate()
        assert driver.process.wait(timeout=120) == 143
    assert site.queue == {1: "PENDING"} and "SLURM still has 1 job of this run" in driver.output
