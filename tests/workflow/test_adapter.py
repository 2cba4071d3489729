"""Contracts of the adapter with real Snakemake and its SLURM plugin. Scripts stand in for SLURM's commands."""

import json
import shlex
import sys

import pytest

from sgcl.workflow import adapter
from tests.running import command
from tests.stand_in_site import StandInSite

SNAKEFILE = """
import atexit, json
from sgcl.workflow.adapter.workflow import Snakemake, awaited, depending_on_part

snakemake_ = Snakemake(workflow)
seen = {"config": snakemake_.config, "is_driver": snakemake_.is_driver, "directory": snakemake_.has_directory_option}
seen |= {"queued": snakemake_.limits_queued_jobs, "defaults": snakemake_.default_resources, "failures": []}
seen["requests"] = []
atexit.register(lambda: open("seen.json", "w").write(json.dumps(seen, default=str)))
snakemake_.pass_to_jobs("key=for-jobs")
snakemake_.limit_gpus(None if snakemake_.limits_queued_jobs else 1)

def declare(wildcards):
    if "declared" not in seen:
        seen["declared"] = {}
        seen["declared"] = snakemake_.declared_job(declare, wildcards)
        seen["targets"], seen["dry"] = sorted(snakemake_.targets), snakemake_.is_dry_run
    return []

rule all:
    input: "a.done", "b.done"
    localrule: True

rule work:
    input: part=depending_on_part("site", "site/bin"), waits=awaited("Snakefile"), none=[], settings=declare
    output: mark="{job}.done"
    log: "logs/{job}.log"
    params: step="the step"
    resources: gpu=1, mem_mb=100, runtime=10
    shell:
        "mkdir gpu; echo {wildcards.job} {resources.mem_mb} {resources.site} >> notes;"
        " sleep 0.2; rmdir gpu; touch {output}"

snakemake_.note_needs()
seen["rules"] = snakemake_.target_rules
snakemake_.update_resources(lambda gpus, nodes: {"site": f"for-{gpus}", "slurm_partition": "p", "place": None})
snakemake_.grow_resource("mem_mb", 0.5, 170)

def next_attempt(job):
    seen["failures"].append(job)
    return count + 1 if (count := seen["failures"].count(job)) < 3 and job == "a" else None

def submit(submission):
    seen["requests"].append([submission.job, submission.comment, submission.options])
    submission.fail(f"{submission.job} is over.")

onstart:
    snakemake_.let_scheduler_rest()
    seen.update(executor=snakemake_.executor, pending=sorted(snakemake_.pending_jobs))
    seen["submitted"] = {job: asked.get("slurm_partition") for job, asked in snakemake_.slurm.submitted_jobs.items()}
    seen.update(limiter=workflow.scheduler.job_rate_limiter)
    if snakemake_.executor == "slurm":
        snakemake_.slurm.job_name = "earlier-name"
        seen.update(rerouted=snakemake_.slurm.has_rerouted_jobs, threads=snakemake_.slurm.most_threads)
        seen.update(poll=snakemake_.slurm.poll_seconds)
        seen.update(qos=snakemake_.slurm.forced_qos, keeps=snakemake_.slurm.keeps_logs)
        snakemake_.grow_resource("runtime", 0, 7, "work")
        snakemake_.slurm.after_failure(next_attempt)
        snakemake_.slurm.submit_through(submit, lambda: None)
        seen["trials"] = snakemake_.slurm.trial_options
    else:
        locks = lambda: len(os.listdir(".snakemake/locks")) if os.path.exists(".snakemake/locks") else 0
        seen["locks"] = [locks(), snakemake_.unlock() or locks()]

onerror:
    seen["failed"] = snakemake_.failed_jobs
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    StandInSite(tmp_path / "site", monkeypatch)

    def snakemake(*words, status=0):
        words = [sys.executable, "-m", adapter.__name__, *words, "--scheduler", "greedy"]
        output = command(*words, cwd=tmp_path, status=status, timeout=300)
        return json.loads((tmp_path / "seen.json").read_text()), output

    return snakemake


def test_targets_gpus_resources_and_locks_on_one_machine(run, tmp_path):
    seen, _ = run("all", "--cores", 2, "--config", "key=1", "--default-resources", "place=all")
    assert (seen["config"], seen["is_driver"], seen["directory"], seen["queued"]) == ({"key": 1}, True, False, False)
    assert (seen["targets"], seen["executor"], seen["pending"]) == (["all"], "local", ["a", "b"])
    assert seen["rules"] == {"all": ["a.done", "b.done"]} and not seen["dry"]
    assert seen["declared"] == {
        **{"name": "a", "rule": "work", "step": "the step", "priority": 0, "forced": False, "threads": 1, "gpus": 1},
        **{"inputs": {"part": "site/bin"}, "after": ["Snakefile"], "outputs": {"mark": "a.done"}},
    }
    assert seen["defaults"]["place"] == "all" and seen["limiter"] is None
    assert seen["locks"][0] > 0 == seen["locks"][1]
    # Two jobs at once would both make the folder `gpu`.
    assert sorted((tmp_path / "notes").read_text().splitlines()) == ["a 100 for-1", "b 100 for-1"]

    seen, _ = run("b.done", "--cores", 1, "--forcerun", "b.done", "--set-resources", "work:mem_mb=50")
    assert seen["declared"]["forced"] and seen["pending"] == ["b"]
    assert (tmp_path / "notes").read_text().splitlines()[2:] == ["b 50 for-1"]


def test_attempts_endings_and_requests_under_the_slurm_plugin(run, tmp_path):
    quick = ["--slurm-init-seconds-before-status-checks", 1, "--seconds-between-status-checks", 1, "--latency-wait", 0]
    seen, output = run("--executor", "slurm", "--jobs", 2, "--max-threads", 3, "--keep-going", *quick, status=1)
    assert (seen["executor"], seen["queued"], seen["rerouted"], seen["threads"]) == ("slurm", True, False, 3)
    assert seen["submitted"] == {"a": "p", "b": "p"} and "a is over" in output
    assert sorted(seen["failures"]) == ["a", "a", "a", "b"] and seen["failed"] == ["a", "b"]
    assert (seen["poll"], seen["qos"], seen["keeps"]) == (1, None, False)
    requests = [request for request in seen["requests"] if request[0] == "a"]
    assert all(comment == "rule_work_wildcards_a" for _, comment, _ in requests)
    options = [shlex.split(options) for _, _, options in requests]
    assert [words[words.index("--mem") + 1] for words in options] == ["100", "150", "170"]
    assert all("key=for-jobs" in words[-1] and words[-1].startswith("--wrap=") for words in options)
    for words in [*options, shlex.split(seen["trials"]["work"])]:
        assert words[words.index("-t") + 1] == "7" and {"earlier-name", "--gpus=1"} <= set(words)
