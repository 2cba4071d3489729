"""What `sgcl run --dry-run` and `sgcl doctor` say before a run."""

import json
import re
import shutil

import pytest

from sgcl import bundle
from sgcl.plan.makespan import Capacity, makespan
from sgcl.plan.stages import by_stage
from sgcl.runtime.gpus import reserve_gpus
from sgcl.workflow.doctor.corpora import examine_corpora
from sgcl.workflow.doctor.hours import time_finding
from tests.loopback import serve
from tests.results.project import Project
from tests.running import WARM, settings
from tests.warm import selection, sgcl


@pytest.mark.parametrize("preset", ["demo-all", "multi30k-tuned-curricula", "multi30k-curricula", "wmt17-zh-en"])
def test_a_dry_run_fits_on_a_screen_and_counts_every_job(tmp_path, preset):
    lines = sgcl("run", preset, "-n", cwd=tmp_path).splitlines()
    assert sum(len(line) // 80 + 1 for line in lines) <= 20
    counts = [int(match[1]) for line in lines if (match := re.match(r"  \w+ +(\d+)  it has not run yet", line))]
    listed = sgcl("run", preset, "-n", "--verbose", cwd=tmp_path).splitlines()[1:]
    assert sum(counts) == len(listed) == int(lines[0].split()[0])


def test_a_dry_run_counts_no_training_for_a_chosen_trial(tmp_path):
    # Five systems at three rates, and then with four more seeds.
    assert "That includes 35 trainings: trials of " in sgcl("run", "multi30k-tuned-curricula", "-n", cwd=tmp_path)


def test_every_kind_of_job_has_a_stage(tmp_path):
    more = {"systems": "[fixed, cleaned, mert, distilled]", "mert.features": "[systems, reverse, lexical]"}
    jobs = selection("demo", "all", "dropped", *settings(more), cwd=tmp_path).jobs
    assert len(by_stage(jobs)) == 9


@pytest.mark.parametrize("second", ["b.yaml", next(iter(bundle.presets()))])
def test_a_second_experiment_is_refused_as_such(tmp_path, second):
    assert "is a second experiment" in sgcl("run", "demo", second, cwd=tmp_path, status=2)


def test_the_makespan_follows_dependencies_and_cores(tmp_path):
    chosen = selection("demo", *settings({"seeds": "[1, 2, 3]", "machine.text_threads": 1}), cwd=tmp_path)
    seconds = {job.name: 100 * job.name.startswith("train/") for job in chosen.jobs}
    # Three vanillas, each followed by two curricula.
    assert [makespan(chosen, seconds, Capacity(cores)) for cores in (1, 3, 6)] == [900, 300, 200]
    assert makespan(chosen, seconds, Capacity()) == 200
    assert makespan(chosen, seconds, Capacity(3, slowdown=1.5)) == pytest.approx(450)


def experiment_with(folder, **files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / "e.yaml").write_text("extends: demo\ndata: {source: en, target: de, train: {source: en, target: de}}\n")


@pytest.mark.parametrize(
    ("target", "words"),
    [(b"eins\n", "has 2 lines"), (b"eins\nzw\xf6lf\n", "line 2"), (b"\n\n", "holds no sentence pairs")],
)
def test_doctor_finds_what_the_first_job_would(tmp_path, warm_python, target, words):
    experiment_with(tmp_path, en=b"one\ntwelve\n", de=target)
    output = sgcl("doctor", "e.yaml", *settings(WARM), cwd=tmp_path, status=1)
    assert re.search(f"problem +train .*{words}", output) and re.search("warning +time", output)


def test_doctor_reads_a_mirror_but_downloads_nothing_unasked(tmp_path):
    experiment_with(tmp_path, en=b"one\ntwelve\n", de=b"eins\nzehn\n")
    (mirror := tmp_path / "mirror").mkdir()
    with serve(tmp_path) as server:
        changes = {"data.downloads.en": json.dumps(server.address("en")), "data.train.source": "download:en"}
        options = settings(changes | {"mirror": mirror, "machine.cache": tmp_path / "cache"})
        assert "it is not downloaded yet" in sgcl("doctor", "e.yaml", *options, cwd=tmp_path)
        shutil.copy(tmp_path / "en", mirror)
        assert "all 2 pairs can be read" in sgcl("doctor", "e.yaml", *options, cwd=tmp_path)
    assert not server.requests


def test_doctor_keeps_off_a_gpu_that_a_job_holds(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    chosen = selection("demo", *settings({"machine.gpus": 1, "machine.cache": tmp_path}), cwd=tmp_path)
    assert reserve_gpus(1, tmp_path) == ["0"]
    assert "no GPU is free here" in time_finding(chosen, examine_corpora(chosen), Capacity(2, 1)).text


def test_doctor_times_the_model_and_scales_with_the_work(tmp_path, warm_python):
    experiment_with(tmp_path, en=b"a short sentence\n" * 500, de=b"ein kurzer Satz\n" * 500)
    options = settings(WARM | {"training.steps": 10**6, "systems": "[vanilla]", "seeds": "[1, 2, 3]"})
    output = sgcl("doctor", "e.yaml", "--cores", 1, *options, cwd=tmp_path)
    whole, step = re.search(r"the run takes about ([\d.,]+) h. A step takes ([\d.]+) s", output).groups()
    assert float(whole.replace(",", "")) * 3600 == pytest.approx(3e6 * float(step), rel=0.1)
    assert "all 500 pairs can be read" in output


@pytest.mark.parametrize(
    ("changes", "threads"),
    [({}, 4), ({"machine.text_threads": 2}, 2), ({"machine.threads": 1}, 1), ({"seeds": [1, 2]}, 1)],
)
def test_a_single_model_of_auto_translates_on_the_idle_cores_and_trains_on_one(tmp_path, changes, threads):
    (project := Project.create(tmp_path)).edit({"systems": ["vanilla"], "training.minutes": 1} | changes)
    by_name = {job.name: job.threads for job in project.selection().jobs}
    assert (by_name["train/vanilla/seed-1"], by_name["translate/vanilla/seed-1/news"]) == (1, threads)
