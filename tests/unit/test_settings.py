"""Experiment files, and the refusal of bad ones."""

import subprocess
import sys

import pytest

from sgcl import bundle
from sgcl.config.files.loading import load_experiment
from sgcl.errors import UserError
from tests.running import ROOT, SNAKEMAKE, command, sgcl

DATA = "data:\n  source: en\n  target: de\n  train: {source: train.en, target: train.de}\n"


@pytest.fixture
def load(tmp_path):
    for name in ("train.en", "train.de"):
        (tmp_path / name).write_text("text\n")

    def load(text, overrides=()):
        (tmp_path / "my corpus.yaml").write_bytes(text.encode())
        return load_experiment([tmp_path / "my corpus.yaml"], list(overrides))

    return load


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DATA + "trainig: {steps: 5}", "line 5: trainig: unknown key. Did you mean 'training'?"),
        (DATA + "training:\n  steps: 50\n  Warmup: 5", "line 7: training.Warmup: unknown key. Did you mean 'warmup'?"),
        (DATA + "training: {steps: many}", "line 5: training.steps: Input should be a valid integer"),
        (DATA + "training: {steps: 100, warmup: 200}", "training.warmup: 200 steps exceed `training.steps` (100)"),
        (DATA + "training: {warmup: 0}", "training.warmup: 0 is neither a number of steps from 1 up"),
        (DATA + "curriculum: {fixed: {phases: [40%, 40%, 40%]}}", "curriculum.fixed.phases: the phases take 24001"),
        (DATA + "curriculum: {fixed: {phases: [10, 10, 10, 19990]}}", "exceeds `training.steps` (20000)"),
        (DATA + "curriculum: {fixed: {phases: [10, 10, 10, 10]}}", "Leave out the last length"),
        (DATA + "curriculum: {fixed: {phases: [10, 10]}}", "4 subsets need 3 or 4 lengths, not 2"),
        (DATA + "curriculum: {dynamic: {cap: 50%}}", "curriculum.dynamic.cap: 3 phases of up to 10000 steps"),
        (DATA + "systems: [vanilla, dinamic]", "systems.1: unknown system 'dinamic'. Did you mean 'dynamic'?"),
        (DATA + "recovery: {engine: ctranslate}", "Did you mean 'ctranslate2'?"),
        (DATA + "model: {width: 100}", "model.heads: 8 heads do not divide"),
        (DATA + "cleaning: {drop_overlap: [vallid]}", "there is no set 'vallid'. Did you mean 'valid'?"),
        (DATA + "seeds: [1, 1]", "a seed is listed twice"),
        (DATA + "name: ../up", "name: '../up' cannot name a file"),
        (DATA + "  test: {valid: {source: train.en, target: train.de}}", "line 5: data.test.valid: this name is taken"),
        (DATA.replace("train.de", "trian.de"), "trian.de. Did you mean 'train.de'?"),
        (DATA.replace("train.de", "download:x"), "`data.downloads` has no 'x'"),
        (DATA.replace("train.de", "train.en"), "line 4: data.train.0.target: is the same file as the source"),
        (DATA.replace("en\n  target: de", "de\n  target: en"), "line 4: data.train.0: by their names the sides are"),
        (DATA + "training: {warmup: 4.000}", "line 5: 4.000 may mean 4 or 4000"),
        (DATA + "results: $NO_SUCH_VARIABLE/runs", "line 5: results: $NO_SUCH_VARIABLE is not defined"),
        (DATA + "machine: {cache: ~nobody_here/sgcl}", "machine.cache: ~nobody_here is not defined"),
        (DATA + "seeds: 1\nseeds: 2", "line 6: not valid YAML"),
        (DATA + "\tseeds: 1", "line 5: not valid YAML"),
        (
            DATA + "extends: multi30k_cpu",
            "line 5: extends: 'multi30k_cpu' is neither a file nor a preset. Did you mean",
        ),
        (DATA + "extends: my corpus.yaml", "`extends` leads back to this file"),
        ("extends: low-resource", "data: is required"),
        ("", "made of `key: value` lines"),
    ],
)
def test_a_bad_setting_is_refused_by_name(load, text, expected):
    with pytest.raises(UserError) as refusal:
        load(text)
    assert expected in str(refusal.value) and "my corpus.yaml" in str(refusal.value)


def test_settings_are_read_as_people_type_them(load):
    text = DATA.replace(": de", ": no").replace(": en", ": EN") + (
        "training: {learning_rate: 5e-4, steps: 2_000, warmup: 10 %}\nseeds: 3\nsystems: Fixed\nmodel:\n"
    )
    experiment = load("\ufeff" + text.replace("\n", "\r\n"))
    assert experiment == load(text)
    assert (experiment.data.source, experiment.data.target) == ("en", "no")
    assert experiment.training.learning_rate == 0.0005 and experiment.training.with_shares_in_steps().warmup == 200
    assert (experiment.seeds, experiment.systems) == ([3], ["vanilla", "fixed"])


def test_an_override_merges_as_a_file_does_and_paths_may_hold_variables(load, monkeypatch, tmp_path):
    monkeypatch.setenv("SCRATCH", str(tmp_path / "fast"))
    text = DATA + "extends: multi30k-cpu\nresults: ${SCRATCH}/runs\nmachine:\n"
    experiment = load(text, [("model", {"layers": 3}), ("machine.gpus", 1)])
    assert (experiment.model.layers, experiment.model.width, experiment.machine.gpus) == (3, 128, 1)
    assert experiment.results == str(tmp_path / "fast/runs")


def test_extends_replaces_data_and_name_and_merges_the_rest(load, tmp_path):
    experiment = load(DATA + "extends: multi30k-cpu\ntraining: {steps: 175}", [("model.layers", 3)])
    assert experiment.name == "my-corpus" and not experiment.data.downloads and experiment.data.valid is None
    assert experiment.data.train[0].source == str(tmp_path / "train.en")
    assert (experiment.model.layers, experiment.model.width) == (3, 128)
    assert experiment.training.with_shares_in_steps().warmup == 20


@pytest.mark.parametrize("name", ["wmt14-en-de", "wmt17-zh-en"])
def test_the_wmt_presets_have_the_papers_settings(name):
    experiment = load_experiment([bundle.presets()[name]], [])
    training = experiment.training.with_shares_in_steps()
    assert (training.steps, training.tokens_per_step, training.warmup) == (300_000, 128_000, 16_000)
    assert (training.learning_rate, training.label_smoothing, experiment.model.dropout) == (5e-4, 0.1, 0.2)
    assert experiment.recipes.of("fixed").schedule.non_default_values() == {"fixed": {"phases": [30_000] * 3}}
    assert experiment.systems == ["vanilla", "fixed", "dynamic"] and experiment.bpe.merges == 32_000


def test_both_entries_refuse_without_a_traceback_or_a_results_folder(tmp_path):
    assert "Did you mean 'steps'?" in sgcl("run", "demo", "--set", "training.step=5", status=2, cwd=tmp_path)
    assert "Did you mean 'vanilla'?" in sgcl("run", "demo", "vanila", status=2, cwd=tmp_path)
    flags = ["--snakefile", ROOT / "Snakefile", "--cores", 1, "--config", "miror=data"]
    assert "Did you mean 'mirror'?" in command(SNAKEMAKE, *flags, status=2, cwd=tmp_path)
    assert not (tmp_path / "results").exists()


def test_help_imports_nothing_slow():
    code = "import sys, sgcl.cli.main; print({'numpy', 'pydantic', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert "multi30k-cpu" in sgcl("run", "--help")


def test_score_prints_the_papers_figures_and_refuses_unequal_files(shared_data, tmp_path):
    rows = [row.split("\t") for row in (shared_data / "paper-bleu.tsv").read_text().splitlines()[1:]]
    (tmp_path / "hyp").write_text("\ufeff" + "\r\n".join(row[1] for row in rows))
    (tmp_path / "ref").write_text("".join(f"{row[2]}\n" for row in rows))
    scores = sgcl("score", "--hyp", "hyp", "--ref", "ref", cwd=tmp_path).split()
    assert [f"{float(score):.2f}" for score in scores] == [row[0] for row in rows] == ["77.01", "8.61"]
    (tmp_path / "ref").write_text("one line\n")
    assert "hyp has 2 lines, ref has 1 line" in sgcl("score", "--hyp", "hyp", "--ref", "ref", cwd=tmp_path, status=2)
