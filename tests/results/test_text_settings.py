"""What a run says about its text before it trains, and what a corrected step does to stored results."""

import json

import pytest

from tests.results.project import Project
from tests.running import table

FRENCH = [f"L’eau de l’usine n°{number} coûte 10:30 et word{number % 7} aussi." for number in range(12)]


@pytest.fixture
def french(tmp_path):
    project = Project.create(tmp_path)
    (tmp_path / "valid.b").write_text("".join(f"{line}\n" for line in FRENCH[:6]))
    project.edit({"data.target": "fra", "text": {}})
    return project


def test_a_lossy_round_trip_is_named_before_the_training_and_reversible_text_mends_it(french):
    output = french.run("vanilla")
    [row] = table(french.results / "round_trip.tsv")
    warning = f"a perfect model would score only {int(float(row['bleu']))}."
    assert output.index(warning) < output.index("[train vanilla") and "`text.reversible: true`" in output
    french.edit({"text.reversible": True})
    assert "perfect model" not in french.run("data")
    assert float(table(french.results / "round_trip.tsv")[0]["bleu"]) == 100


def test_a_corrected_step_is_announced_and_costs_no_training_if_the_corpus_stays_the_same(french):
    french.run("vanilla")
    assert french.work()
    for path in french.results.glob("records/**/*.json"):
        stored = json.loads(path.read_text())
        stored["records"][0]["job"]["revision"] = 1
        path.write_text(json.dumps(stored))
    assert french.pending("vanilla")[0] == "clean"
    for words in (["--dry-run"], []):
        assert "Text in 'fra' is now tokenized" in french.run("vanilla", *words)
    assert not french.work()
