"""What `sgcl run --dry-run` and `sgcl doctor` say before a run."""

import re

import pytest

from sgcl import bundle
from sgcl.plan.makespan import Capacity, makespan
from sgcl.plan.stages import by_stage
from tests.forked import selection, sgcl
from tests.running import WARM, settings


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


def test_doctor_downloads_nothing_unasked(tmp_path, warm_python):
    output = sgcl("doctor", "wmt14-en-de", *settings(WARM | {"machine.cache": tmp_path}), cwd=tmp_path, status=...)
    assert re.search("warning +train +it is not downloaded yet", output) and not (tmp_path / "downloads").exists()


def test_doctor_times_the_model_and_scales_with_the_work(tmp_path, warm_python):
    experiment_with(tmp_path, en=b"a short sentence\n" * 500, de=b"ein kurzer Satz\n" * 500)
    options = settings(WARM | {"training.steps": 10**6, "systems": "[vanilla]", "seeds": "[1, 2, 3]"})
    output = sgcl("doctor", "e.yaml", "--cores", 1, *options, cwd=tmp_path)
    whole, step = re.search(r"the run takes about ([\d.,]+) h. A step takes ([\d.]+) s", output).groups()
    assert float(whole.replace(",", "")) * 3600 == pytest.approx(3e6 * float(step), rel=0.1)
    assert "all 500 pairs can be read" in output
