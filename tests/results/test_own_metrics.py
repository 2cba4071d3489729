"""Users' own metrics in the tables, the report and the ranking, with stand-ins for the models."""

import sys

import numpy as np
import pytest
import sacrebleu
from scipy import stats

from sgcl.corpus.pairs import read_pairs
from sgcl.metrics.significance import paired_bootstrap_of_means
from tests.results.project import Project
from tests.running import ROOT, command, table

SHARE = """
for line in sys.stdin:
    source, translation, reference = line.rstrip("\\n").split("\\t")
    assert source.endswith(" a") and reference.endswith(" b")
    print(len(translation) / len(reference))
"""


def write_program(project, code):
    (program := project.folder / "metric.py").write_text(f"#!{sys.executable}\nimport sys\n{code}")
    program.chmod(0o755)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("metrics"))
    project.edit({"seeds": [1, 2]})
    project.run()
    project.work()
    write_program(project, SHARE)
    project.edit({"evaluation.own_metrics": {"Share": "metric.py"}})
    assert not [label for label in project.pending() if label.startswith(("train", "translate"))]
    project.run("all")
    return project


@pytest.fixture
def project(finished, tmp_path):
    (copy := finished.copy(tmp_path / "copy")).folder.joinpath("metric.py").chmod(0o755)
    return copy


def test_means_stand_in_every_table(finished):
    rows, references = table(finished.results / "summary.tsv"), (finished.folder / "news.b").read_text().splitlines()
    assert list(rows[0])[9:11] == ["share", "p_share"]
    for row in rows:
        lines = (finished.results / row["translation"]).read_text().splitlines()
        expected = np.mean([len(line) / len(reference) for line, reference in zip(lines, references, strict=True)])
        assert float(row["share"]) == pytest.approx(expected, abs=1e-4)
        assert bool(row["p_share"]) == (row["system"] != "vanilla")
    mean = np.mean([float(row["share"]) for row in rows if row["system"] == "fixed"])
    assert float(table(finished.results / "comparison.tsv")[1]["share_mean"]) == pytest.approx(mean, abs=1e-4)
    assert "p (share)" in (finished.results / "report.html").read_text()
    assert f"{mean:.4g}"[:4] in finished.sgcl("table", finished.results)


def test_it_can_rank_the_training_pairs(project):
    project.edit({"recovery.metric": "share", "seeds": [1]})
    project.run("all")
    assert not [line for line in project.work() if line.startswith("decode")]
    pairs = read_pairs(project.results / "recovery/seed-1/translations.pairs")
    expected = {pair.line: len(pair.target) / len(pair.more_references[0]) for pair in pairs}
    ranked = table(project.results / "rankings/recovery/seed-1/subsets.tsv")
    assert {int(row["line"]): float(row["score"]) for row in ranked} == pytest.approx(expected)
    assert max(ranked, key=lambda row: float(row["score"]))["subset"] == "1"
    assert "your metric" in (project.results / "report.html").read_text()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print(1)", "printed 1 scores for 6 lines"),
        ("for line in sys.stdin: print('0,5')", "line 1 of its output: '0,5'"),
        ("for line in sys.stdin: print('nan')", "not a finite number"),
        ("sys.exit(3)", "ended with status 3"),
    ],
)
def test_a_faulty_program_is_named(project, code, message):
    write_program(project, code)
    assert message in project.run(status=1)


def test_faulty_settings_are_refused(project):
    assert "Did you mean 'share'?" in project.run("--set", "recovery.metric=shar", status=2)
    assert "this name is taken" in project.run("--set", "evaluation.own_metrics.bleu=metric.py", status=2)
    (project.folder / "metric.py").chmod(0o644)
    assert "chmod +x" in project.run(status=2)


def test_the_bootstrap_agrees_with_the_t_test_on_normal_scores():
    rng = np.random.default_rng(0)
    baseline = rng.normal(size=500)
    for shift in (0, 0.05, 0.1, 0.5):
        system = baseline + rng.normal(shift, size=500)
        expected = stats.ttest_rel(baseline, system).pvalue
        assert paired_bootstrap_of_means(baseline, system) == pytest.approx(expected, abs=0.04)
    assert paired_bootstrap_of_means(baseline, baseline) == 1


def test_the_comet_example_prints_scores_alone(tmp_path):
    """COMET's model is too large for a test, so chrF stands in for it behind the same interface."""
    (tmp_path / "torch.py").write_text("class cuda:\n    is_available = bool\n")
    (tmp_path / "comet.py").write_text(
        "import sacrebleu, types\n"
        "download_model = str\n"
        "def load_from_checkpoint(name):\n"
        "    print('chatter')\n"
        "    score = lambda one: sacrebleu.sentence_chrf(one['mt'], [one['ref']]).score / 100\n"
        "    predict = lambda samples, **options: types.SimpleNamespace(scores=list(map(score, samples)))\n"
        "    return types.SimpleNamespace(predict=predict)\n"
    )
    words = ["sh", "-c", '"$@" 2>/dev/null', "sh", sys.executable, ROOT / "config/examples/score_with_comet.py"]
    printed = command(*words, input="a\tein Haus\tein Häuschen\nb\t\tnichts\n", env={"PYTHONPATH": str(tmp_path)})
    assert printed.split() == [f"{sacrebleu.sentence_chrf('ein Haus', ['ein Häuschen']).score:.4f}", "0.0000"]
