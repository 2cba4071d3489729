"""When the preset `auto` chooses, who shares its choice, and what `evaluation.metric` steers."""

import json

import pytest
import sacrebleu

from tests.results.project import SETTINGS, Project
from tests.running import table

VANILLA = "models/vanilla/seed-1"
# Such a machine with such rules would choose another vocabulary, recipe and number of steps.
ELSEWHERE = {"speed": 3e10, "revised_rules": True}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("auto"))
    settings = {key: SETTINGS[key] for key in ("data", "text", "recovery", "machine")}
    (project.folder / "e.yaml").write_text(json.dumps({"extends": "auto", "training": {"minutes": 1}, **settings}))
    return project, project.run("vanilla"), project.work()


@pytest.fixture
def project(finished, tmp_path):
    return finished[0].copy(tmp_path / "copy")


def trained_with(project, model=VANILLA):
    identity = json.loads((project.results / model / "manifest.json").read_text())["trained_with"]
    return {f"{name}.{key}": value for name in ("model", "training") for key, value in identity[name].items()}


def kinds(work):
    return {line.split()[0] for line in work}


def test_it_trains_the_vanilla_alone_with_the_values_that_it_prints(finished):
    project, output, work = finished
    assert kinds(work) == {"time", "train"} and [path.name for path in project.results.glob("models/*")] == ["vanilla"]
    values = trained_with(project)
    # Once as the training begins, and once at the end.
    assert output.count("Chosen for 24 pairs and 60 s") >= 2 and "A larger budget would pay" in output
    assert all(f"{key.partition('.')[2]}: {values[key]}" in output for key in ("model.width", "training.steps"))


def test_another_machine_and_release_retrain_nothing_and_give_further_trainings_the_same_values(project):
    before = trained_with(project)
    project.edit({"machine.threads": 2})
    assert not project.pending("vanilla")
    project.edit({"machine.threads": 1, "seeds": [1, 2], "systems": ["fixed"], "first_seed_only": ["fixed"]})
    project.edit({"guides.small.model.layers": 1, "recovery.guide": "small"})
    project.edit({"own_systems.wide": {"criterion": "none", "model": {"width": 512}, "training": {"steps": 50}}})
    project.delete("auto", "store/auto", "binarized", "bpe", "store/bpe")
    project.run("summary.tsv", **ELSEWHERE)
    assert "time" not in kinds(project.work()) and not (project.results / "replaced/models").exists()
    for model in (VANILLA, "models/vanilla/seed-2", "models/fixed/seed-1"):
        assert trained_with(project, model) == before
    assert trained_with(project, "models/guide-small/seed-1") == before | {"model.layers": 1}
    wide = trained_with(project, "models/wide/seed-2")
    assert {key for key in wide if wide[key] != before[key]} == {
        *("model.width", "training.steps", "training.warmup", "training.validate_every")
    }
    differing = {row["system"]: row["own_settings"] for row in table(project.results / "summary.tsv")}
    assert differing == {"vanilla": "", "fixed": "", "wide": "model.width=512, training.steps=50"}


def test_a_killed_training_goes_on_with_its_choice_on_another_machine(finished, project):
    project.delete("auto/*.json", "models", "store/models", "checkpoints", "records/train")
    project.run("vanilla", kill_at="step-20.pt", status=...)
    assert [line.split()[-1] for line in project.work() if line.startswith("train")] == ["10"]
    project.run("vanilla", **ELSEWHERE)
    [resumed] = project.work()
    assert resumed.endswith(" 20") and project.weights() == finished[0].weights()


def test_a_new_budget_makes_a_new_choice_and_going_back_finds_the_old_one(project):
    before = trained_with(project)
    project.edit({"training.minutes": 2})
    assert "training.minutes (1.0 -> 2.0)" in project.sgcl("status", "e.yaml")
    project.run("vanilla", **ELSEWHERE)
    assert kinds(project.work()) == {"time", "train"} and trained_with(project)["training.clip_norm"] == 3
    project.edit({"training.minutes": 1})
    project.run("vanilla", **ELSEWHERE)
    assert not project.work() and trained_with(project) == before


def test_a_given_value_wins_even_where_it_is_the_default_and_a_new_corpus_makes_a_new_choice(project):
    steps = trained_with(project)["training.steps"]
    project.edit({"model.width": 512, "bpe.merges": 12})
    project.run("vanilla")
    assert "time 512" in project.work() and trained_with(project)["training.steps"] < steps / 4
    assert "bpe.merges" not in json.loads((project.results / VANILLA / "auto.json").read_text())["values"]
    project.write_text("train", version=1)
    project.run("vanilla")
    assert kinds(project.work()) == {"time", "train"}


def test_given_merges_win_even_where_they_are_the_default(project):
    project.edit({"bpe.merges": 8000})
    assert "learn_bpe" in project.pending("vanilla")


def test_the_reports_experiment_repeats_the_training_on_any_machine(project):
    project.run("report")
    assert "Chosen for 24 pairs" in (project.results / "report.html").read_text()
    project.sgcl("run", project.results / "report/experiment.yaml", "vanilla", "--results", "again", **ELSEWHERE)
    assert kinds(project.work()) == {"train"}
    again, first = (
        results / VANILLA / "weights/best-1.pt" for results in (project.folder / "again/e", project.results)
    )
    assert again.read_text() == first.read_text()


def test_the_metric_steers_a_sweep_and_the_checkpoint_and_repeats_no_training(project):
    before, rates = trained_with(project), [0.001, 0.002, 0.003]
    project.edit({"sweep": {"training.learning_rate": rates}})
    references, translations = (project.folder / "valid.b").read_text().splitlines(), []
    for metric, score in (("bleu", sacrebleu.corpus_bleu), ("chrf", sacrebleu.corpus_chrf)):
        project.edit({"evaluation.metric": metric})
        project.run("sweep.tsv")
        assert kinds(project.work()) - {"decode"} == ({"train"} if metric == "bleu" else set())
        rows = table(project.results / "sweep.tsv")
        files = [project.results / row["model"].replace("models", "translations") / "valid.txt" for row in rows]
        translations.append([file.read_text().splitlines() for file in files])
        scores = [score(lines, [references]).score for lines in translations[-1]]
        assert [float(row[f"valid_{metric}"]) for row in rows] == pytest.approx(scores, abs=0.006)
        assert trained_with(project) == before | {"training.learning_rate": rates[scores.index(max(scores))]}
    assert translations[0] != translations[1], "the stand-in's best checkpoint by chrF is another"
    project.run("report")
    assert "Validation chrF by training.learning_rate" in (project.results / "report.html").read_text()
