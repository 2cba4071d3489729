"""What a run says of its cleaning, and of the lines that it quotes."""

import hashlib
import json

import pytest

from tests.results.project import Project
from tests.running import table

TRAIN = {"source": "train.a", "target": "train.b"}


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path)


def states(project):
    return {row["step"]: (int(row["pairs"]), row["state"]) for row in table(project.results / "cleaning.tsv")}


def test_the_table_tells_a_rule_that_is_off_from_one_that_found_nothing(project):
    project.run("vanilla")
    found = states(project)
    assert (found["read"], found["copies"], found["kept"]) == ((24, ""), (0, "on"), (24, ""))
    assert {found[rule] for rule in ("held_out", "markup", "addresses", "language")} == {(0, "off")}
    project.work()
    project.edit({"cleaning.addresses": True, "cleaning.copies": False})
    project.run("vanilla")
    assert states(project) == found | {"addresses": (0, "on"), "copies": (0, "off")} and not project.work()


def test_a_table_without_the_states_stays_fresh_and_is_read(project):
    project.run("bpe", "split")
    path, stored = project.results / "cleaning.tsv", project.results / "records/segment/train.json"
    path.write_text("".join(f"{row.rpartition(chr(9))[0]}\n" for row in path.read_text().splitlines()))
    [record] = (content := json.loads(stored.read_text()))["records"]
    record["outputs"]["cleaning.tsv"] = hashlib.sha256(path.read_bytes()).hexdigest()
    stored.write_text(json.dumps(content))
    assert project.pending("bpe", "split") == []
    assert "Wrote 24 pairs" in project.sgcl("export", "e.yaml", "--format", "tsv")
    project.run("report")
    page = (project.results / "report.html").read_text()
    assert "are off, so no pair was checked by them: placeholders," in page and "Lines count from 1 in train.a." in page


def test_warnings_and_the_report_count_each_line_in_its_own_file(project):
    project.write_text("more")
    for side in "ab":
        lines = [*(project.folder / f"more.{side}").read_text().splitlines(), *["a copy"] * 6]
        lines += [f"{one * 3} {one}{other} more {other * 4} {side}" for one in "klmnop" for other in "qrstuvwxyz"]
        (project.folder / f"more.{side}").write_text("".join(f"{line}\n" for line in lines))
    corpora = [TRAIN, {"source": "more.a", "target": "more.b"}]
    project.edit({"data.train": corpora, "data.test": {}, "data.hold_out.test": 6, "cleaning.strict": True})
    assert "more.a, line 7: 'a copy'" in project.run("all")
    rows = [row for row in table(project.results / "report/tables/sentences-fixed.tsv") if row["side"] == "source"]
    assert "more.a" in {row["corpus"] for row in rows}
    for row in rows:
        assert (project.folder / row["corpus"]).read_text().splitlines()[int(row["line"]) - 1] == row["text"]


def test_a_corpus_that_is_listed_three_times_is_pointed_to_weight(project):
    project.edit({"data.train": [TRAIN, TRAIN, TRAIN | {"name": "again"}]})
    planned = project.run("bpe", "--dry-run")
    assert "train.a 3 times" in planned and "`weight: 3`" in planned
    assert "dropped 48 of 72 pairs (67%). To train on a corpus more often" in project.run("bpe")
    project.edit({"cleaning.duplicates": False})
    assert "weight" not in project.run("bpe")
