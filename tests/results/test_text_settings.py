"""What a run says about its text before it trains, and what survives of it."""

import pytest

from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.segmentation import plain_text_writer
from tests.results.project import Project
from tests.running import table

FRENCH = [f"L’eau de l’usine n°{number} coûte 10:30 et word{number % 7} aussi." for number in range(12)]


@pytest.fixture
def french(tmp_path):
    project = Project.create(tmp_path)
    (tmp_path / "valid.b").write_text("".join(f"{line}\n" for line in FRENCH[:6]))
    project.edit({"data.target": "fra", "text": {"reversible": False}})
    return project


def test_a_lossy_round_trip_is_named_before_the_training_and_reversible_text_mends_it(french):
    output = french.run("vanilla")
    [row] = table(french.results / "round_trip.tsv")
    warning = f"a perfect model would score only {int(float(row['bleu']))}."
    assert output.index(warning) < output.index("[train vanilla") and "`text.reversible: true`" in output
    french.edit({"text.reversible": True})
    assert "perfect model" not in french.run("data")
    assert float(table(french.results / "round_trip.tsv")[0]["bleu"]) == 100


def test_no_break_spaces_are_learnt_and_an_export_has_the_inputs_own_lines(tmp_path):
    project = Project.create(tmp_path)
    own = ["Note\u00a0: 12\u202f% de plus.", " Un cafe\u0301,  vite\u202f! "]
    for name, more in {"train.a": ["Note: 12% more.", "A coffee, quick!"], "train.b": own}.items():
        with (tmp_path / name).open("a") as file:
            file.writelines(f"{line}\n" for line in more)
    (tmp_path / "valid.b").write_text("Oui\u00a0: non\u202f?\n" * 6)
    project.edit({"data.target": "fr", "text": {}})
    project.run("data", "split")
    *_, first, second = read_pairs(project.results / "bpe/train.pairs")
    plain = plain_text_writer("fr", Text())
    assert [plain(first.target), plain(second.target)] == [own[0], "Un café, vite\u202f!"]
    assert table(project.results / "round_trip.tsv")[0]["exact"] == "1.0"
    project.sgcl("export", "e.yaml", "--format", "filtered", "--drop", "0", "--out", "out")
    assert (tmp_path / "out/train.fr").read_bytes() == (tmp_path / "train.b").read_bytes()
    project.edit({"text.reversible": False})
    project.run("round_trip.tsv")
    assert table(project.results / "round_trip.tsv")[0]["exact"] == "0.0"
