"""Sweeps, systems with their own budget, and the table over several folders, with stand-ins for the models."""

import csv
import json

import pytest
import sacrebleu

from tests.results.project import Project
from tests.running import table

RATE, RATES = "training.learning_rate", [0.001, 0.002, 0.004]


def with_sweep(project, sweep):
    project.edit({"sweep": sweep})
    return project


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = with_sweep(Project.create(tmp_path_factory.mktemp("sweep")), {RATE: RATES})
    project.edit({"seeds": [1, 2]})
    return project, project.run(), trainings(project)


@pytest.fixture
def project(finished, tmp_path):
    return finished[0].copy(tmp_path / "copy")


def trainings(project):
    return [line.split()[1] for line in project.work() if line.startswith("train") and line.endswith(" 20")]


def chosen(project):
    return {row["system"]: row[RATE] for row in table(project.results / "sweep.tsv") if row["chosen"] == "1"}


def identity(project, model):
    folder = json.loads((project.results / model / "training.json").read_text())["checkpoints"]
    return json.loads((project.results / folder / "identity.json").read_text())


def test_validation_picks_each_systems_point_and_further_seeds_run_only_there(finished):
    project, output, trained = finished
    assert len(trained) == len(set(trained)) == 2 * (3 + 1)
    rows, references = table(project.results / "sweep.tsv"), (project.folder / "valid.b").read_text().splitlines()
    for system in ("vanilla", "fixed"):
        *trials, later = (row for row in rows if row["system"] == system)
        assert [(row["seed"], float(row[RATE])) for row in trials] == [("1", rate) for rate in RATES]
        for row in [*trials, later]:
            lines = (project.results / row["model"].replace("models", "translations") / "valid.txt").read_text()
            bleu = sacrebleu.corpus_bleu(lines.splitlines(), [references]).score
            assert float(row["valid_bleu"]) == pytest.approx(bleu, abs=0.006)
            assert identity(project, row["model"])["training"]["learning_rate"] == float(row[RATE])
        [best] = (row for row in trials if row["chosen"] == "1")
        assert float(best["valid_bleu"]) == max(float(row["valid_bleu"]) for row in trials)
        assert (later["seed"], later[RATE]) == ("2", best[RATE])
        assert identity(project, f"models/{system}/seed-1") == identity(project, best["model"])
        assert best["at_edge"] == RATE * (best is not trials[1])
        assert (f"choose {system}: the best value of `{RATE}`" in output) == bool(best["at_edge"])
    assert not list(project.results.glob("translations/*@*/*/news.txt")) and not project.pending()


def test_another_test_set_changes_no_choice(project):
    project.write_text("news", version=1)
    assert not [job for job in project.pending() if job.startswith(("train", "choose"))]


def test_a_new_value_trains_only_that_value_unless_it_wins(project):
    before, rates, outcomes = chosen(project), [*RATES], set()
    for rate in (0.003, 0.005, 0.006):
        with_sweep(project, {RATE: (rates := [*rates, rate])}).run()
        now, trained = chosen(project), trainings(project)
        # A new vanilla is another guide, so all trials of `fixed` are new too.
        expected = 2 + len(rates) + 1 if now["vanilla"] != before["vanilla"] else 2 + (now != before)
        assert len(trained) == expected
        outcomes.add(now == before)
        before = now
    assert True in outcomes
    with_sweep(project, {RATE: RATES}).run()
    assert not project.work(), "the first sweep's models and decodings are found again"


def test_a_swept_number_of_subsets_decides_the_ranking(tmp_path):
    project = with_sweep(Project.create(tmp_path), {"curriculum.subsets": [2, 3], "model.decoder_layers": [None]})
    project.run("all")
    assert len(trainings(project)) == 3
    _, best = (row for row in table(project.results / "sweep.tsv") if row["chosen"] == "1")
    count = int(best["curriculum.subsets"])
    assert best["model.decoder_layers"] == "null"
    assert identity(project, "models/fixed/seed-1") == identity(project, best["model"])
    assert len(identity(project, best["model"])["curriculum"]["fixed"]["phases"]) == count - 1
    assert f"'recovery-{count}-subsets'" in project.sgcl("export", "e.yaml", "--format", "tsv")
    page = (project.results / "report.html").read_text()
    assert "Validation BLEU by curriculum.subsets" in page and 'id="hardest"' in page


def test_pruning_a_sweep_leaves_the_early_guide_possible(project):
    project.sgcl("prune", "e.yaml", "--replaced")
    project.edit({"recovery.guide": "vanilla-50"})
    project.run("decode")
    assert not trainings(project)


def test_a_system_with_its_own_budget_keeps_it_and_the_tables_say_so(tmp_path):
    project = Project.create(tmp_path)
    long = {"criterion": "none", "restarts": False, "training": {"steps": 40}, "model": {"layers": 7}}
    project.edit({"own_systems": {"long": long}, "systems": ["vanilla"]})
    assert "long was not trained like the vanilla: model.layers=7, training.steps=40" in project.run()
    assert json.loads((project.results / "models/long/seed-1/training.json").read_text())["steps"] == 40
    for name in ("summary", "validation", "comparison"):
        rows = table(project.results / f"{name}.tsv")
        assert [row["own_settings"] for row in rows] == ["", "model.layers=7, training.steps=40"]


def test_the_table_tells_apart_own_systems_of_one_name(tmp_path):
    project = Project.create(tmp_path)
    project.edit({"own_systems": {"own": {"criterion": "length", "schedule": "filter"}}, "systems": ["vanilla"]})
    project.run()
    project.run("evaluate", "--set", "name=half", "--set", "own_systems.own.drop=50%")
    assert project.sgcl("table", "results", "--format", "tsv").startswith("results\town_systems.own.drop\ttest_set")


def test_one_table_over_folders_names_the_settings_that_differ(project):
    project.run("evaluate", "--set", "name=second_run", "--set", "sweep={}", "--set", "model.layers=2")
    rows = list(csv.DictReader(project.sgcl("table", "results", "--format", "tsv").splitlines(), delimiter="\t"))
    assert list(rows[0])[:4] == ["results", "model.layers", RATE, "test_set"]
    assert [(row["results"], row["model.layers"], row[RATE]) for row in rows] == [
        *[("e", "6", f"best of {RATES}")] * 2,
        *[("second_run", "2", "0.0005")] * 2,
    ]
    for row in rows:
        stored = table(project.folder / "results" / row["results"] / "summary.tsv")
        scores = [float(one["bleu"]) for one in stored if one["system"] == row["system"]]
        assert float(row["bleu_mean"]) == pytest.approx(sum(scores) / 2, abs=0.006)
    assert r"second\_run & 2 &" in project.sgcl("table", "results/e", "results/second_run", "--format", "latex")
    assert "is no results folder" in project.sgcl("table", "cache", status=2)

    project.write_text("news", version=1)
    project.run()
    text = project.sgcl("table", "results")
    assert "second_run lacks fresh test scores" not in text and "'news' holds other sentences" in text
