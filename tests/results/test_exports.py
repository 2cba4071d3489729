"""The options and choices of `sgcl export`. tests/model has the exports of real models."""

import json
import re

import pytest

from sgcl.cli import main
from sgcl.cli.models import export
from sgcl.export import transformers_folder
from sgcl.nmt.decoding import ct2_engine
from sgcl.runtime.atomic import read_json
from sgcl.runtime.checksums import sha256_of
from sgcl.runtime.model_process import ModelProcess
from sgcl.runtime.tables import read_table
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


@pytest.fixture
def export_with(monkeypatch):
    """The checkpoint `good` copies its sources, which are like the references. Any other keeps one subword."""

    def convert(checkpoint, folder, decoding=None):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.bin").write_text(checkpoint.name)

    def export_with(good, *options):
        def beam_search(folder, *_, **__):
            kept = None if (folder / "model.bin").read_text() == good else 1
            return lambda sources: [[source[:kept]] for source in sources]

        monkeypatch.setattr(ct2_engine, "beam_search", beam_search)
        assert export.main(main._parsers()[1]["export"].parse_args(list(map(str, options)))) == 0

    monkeypatch.setattr(ct2_engine, "convert", convert)
    monkeypatch.setattr(ModelProcess, "ask", lambda *_, checkpoint, folder, **__: convert(checkpoint, folder) or "")
    monkeypatch.setattr(transformers_folder, "_obstacles", lambda _: [])
    return export_with


@pytest.mark.parametrize(("form", "weights"), [("model", "ctranslate2/model.bin"), ("transformers", "model.bin")])
@pytest.mark.parametrize(("good", "words"), [("average.pt", "as the average of"), ("best-1.pt", "as its best")])
def test_the_checkpoint_that_validates_better_is_exported(
    project, tmp_path, export_with, capsys, form, weights, good, words
):
    export_with(good, project.results, "--format", form, "--out", out := tmp_path / "out")
    printed = capsys.readouterr().out
    assert (out / weights).read_text() == good and f"Exported vanilla, seed 1, {words}" in printed
    [bleu] = (line.split()[1] for line in printed.splitlines() if line.startswith("news"))
    assert float(bleu) > 50
    if form == "model":
        assert json.loads((out / "model.json").read_text())["scores"]["news"]["bleu"] == float(bleu)
        assert (out / "fairseq/model.pt").exists()
    else:
        assert f"| {bleu} " in (out / "README.md").read_text()


def test_a_model_that_was_scored_is_exported_without_decoding(project, tmp_path, export_with):
    def scores_of_export(name, *options):
        export_with("average.pt", project.results, "--system", "vanilla", "--out", tmp_path / name, *options)
        return {name: one["bleu"] for name, one in read_json(tmp_path / name / "model.json")["scores"].items()}

    project = project.copy(tmp_path / "copy")
    project.edit({"evaluation.checkpoints": "average"})
    project.run()
    rows = [*read_table(project.results / "summary.tsv"), *read_table(project.results / "validation.tsv")]
    news, valid = (float(row["bleu"]) for row in rows if row["system"] == "vanilla")
    assert scores_of_export("alike") == {"valid": valid, "news": news}
    # The workflow's decoder dropped subwords, and this one does not.
    assert scores_of_export("narrower", "--set", "evaluation.beam=2")["news"] > news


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
