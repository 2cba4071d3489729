"""The options and choices of `sgcl export`. tests/model has the exports of real models."""

import json
import re
from contextlib import nullcontext

import pytest

from sgcl.cli import main
from sgcl.cli.models import export
from sgcl.export import transformers_folder
from sgcl.runtime.checksums import sha256_of
from sgcl.runtime.model_process import ModelProcess
from sgcl.translate.finished_run import FinishedRun
from tests.results.project import Project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("exports"))
    project.run("bpe", "split")
    return project


@pytest.mark.parametrize(("options", "pairs"), [([], 22), (["--drop", "0"], 24), (["--drop", "25%"], 18)])
def test_filtered_drops_the_share_that_is_asked_for(project, tmp_path, options, pairs):
    project.sgcl("export", "e.yaml", "--format", "filtered", *options, "--out", tmp_path / "out")
    assert len((tmp_path / "out/train.en").read_text().splitlines()) == pairs


@pytest.mark.parametrize(
    ("form", "share", "message"),
    [
        ("filtered", "1", "at least 0 and below 100%"),
        ("filtered", "some", "such as 10% or 0.1"),
        ("tsv", "0", "--drop needs `--format filtered`"),
    ],
)
def test_a_share_that_cannot_be_dropped_is_refused(project, form, share, message):
    assert message in project.sgcl("export", "e.yaml", "--format", form, "--drop", share, status=2)


class StandInEngine:
    """The checkpoint `good` copies its sources, which are like the references. Any other keeps one subword."""

    def __init__(self, good):
        self._good, self._loaded, self._is_raw = good, None, False

    def ask(self, method, **given):
        self._is_raw = self._is_raw or method == "load_transformers"
        if method in ("convert", "export_for_transformers"):
            given["folder"].mkdir(parents=True, exist_ok=True)
            (given["folder"] / "model.bin").write_text(given["checkpoint"].name)
        elif method == "load_checkpoints":
            self._loaded = given["checkpoints"][0].name
        elif method == "search":
            found = [source if self._loaded == self._good else source.split()[0] for source in given["sources"]]
            return found if self._is_raw else [[(subwords, -1)] for subwords in found]
        else:
            self._loaded = (given["folder"] / "model.bin").read_text()
        return ""


@pytest.mark.parametrize(("form", "weights"), [("model", "ctranslate2/model.bin"), ("transformers", "model.bin")])
@pytest.mark.parametrize(("good", "words"), [("average.pt", "as the average of"), ("best-1.pt", "as its best")])
def test_the_checkpoint_that_validates_better_is_exported(
    project, tmp_path, monkeypatch, capsys, form, weights, good, words
):
    monkeypatch.setattr(ModelProcess, "here", lambda _: nullcontext(StandInEngine(good)))
    monkeypatch.setattr(transformers_folder, "_obstacles", lambda _: [])
    options = [str(project.results), "--format", form, "--out", str(out := tmp_path / "out")]
    assert export.main(main._parsers()[1]["export"].parse_args(options)) == 0
    printed = capsys.readouterr().out
    assert (out / weights).read_text() == good and f"Exported vanilla, seed 1, {words}" in printed
    [bleu] = (line.split()[1] for line in printed.splitlines() if line.startswith("news"))
    assert float(bleu) > 50
    if form == "model":
        assert json.loads((out / "model.json").read_text())["scores"]["news"]["bleu"] == float(bleu)
        assert (out / "fairseq/model.pt").exists() and not (out / "trials").exists()
    else:
        assert f"| {bleu} " in (out / "README.md").read_text()


@pytest.mark.parametrize("command", [["export", "--format", "tsv"], ["export"], ["translate"]])
@pytest.mark.parametrize(("changes", "message"), [({"data.target": "fr"}, "other languages"), ({}, "another training")])
def test_another_experiment_of_the_same_name_is_refused(project, tmp_path, command, changes, message):
    other = Project.create(tmp_path)
    other.write_text("train", version=1)
    other.edit(changes)
    assert message in project.sgcl(command[0], tmp_path / "e.yaml", *command[1:], status=2)


def test_no_pairs_are_exported_that_the_experiment_no_longer_gives(project, tmp_path):
    project = project.copy(tmp_path / "copy")
    project.edit({"data.test": {}, "data.hold_out.test": 3, "audit.language": False, "audit.cut": 0.999})
    project.run("split", "audit")
    said = project.sgcl("export", "e.yaml", "--format", "cleaned")
    written, *left_out = (int(number) for number in re.findall(r"^(?:Wrote| ) (\d+)", said, re.MULTILINE))
    assert "are in a validation or test set" in said and written + sum(left_out) == 24
    assert len((project.results / "exports/cleaned/train.en").read_text().splitlines()) == written
    assert "is stale" in project.sgcl("export", "e.yaml", "--format", "cleaned", "--set", "audit.cut=0.9", status=2)
    (corpus := project.folder / "train.a").write_text(f"edited {corpus.read_text()}")
    for form in ("cleaned", "filtered", "tsv", "subsets", "opustrainer"):
        assert "is stale" in project.sgcl("export", "e.yaml", "--format", form, status=2)


def test_the_default_model_stays_when_the_corpus_is_edited(project, tmp_path):
    def chosen():
        return FinishedRun(project.results, project.folder / "cache").choose(None, None).system

    project = project.copy(tmp_path / "copy")
    project.run()
    # The trainings' own validations tie, which would give the first of these.
    first, second = "fixed", "vanilla"
    record = project.results / "records/summarize/validation.json"
    table, before = project.results / "validation.tsv", sha256_of(project.results / "validation.tsv")
    table.write_text(f"system\tseed\tbleu\n{first}\t1\t1\n{second}\t1\t2\n")
    record.write_text(record.read_text().replace(before, sha256_of(table)))
    assert chosen() == second
    project.write_text("train", version=1)
    project.run("data")
    assert chosen() == second
    table.unlink()
    assert chosen() == first
