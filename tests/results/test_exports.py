"""The options and choices of `sgcl export`. tests/model has the exports of real models."""

import json
from contextlib import nullcontext

import pytest

from sgcl.cli import main
from sgcl.cli.models import export
from sgcl.export import transformers_folder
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
        self._good, self._loaded = good, None

    def ask(self, method, **given):
        if method in ("convert", "export_for_transformers"):
            given["folder"].mkdir(parents=True, exist_ok=True)
            (given["folder"] / "model.bin").write_text(given["checkpoint"].name)
        elif method == "load_checkpoints":
            self._loaded = given["checkpoints"][0].name
        elif method == "search":
            return [source if self._loaded == self._good else source.split()[0] for source in given["sources"]]
        else:
            self._loaded = (given["folder"] / "model.bin").read_text()
        return ""


@pytest.mark.parametrize(("form", "weights"), [("model", "ctranslate2/model.bin"), ("transformers", "model.bin")])
@pytest.mark.parametrize(("good", "words"), [("average.pt", "as the average of"), ("best-1.pt", "as its best")])
def test_the_checkpoint_that_validates_better_is_exported(
    project, tmp_path, monkeypatch, capsys, form, weights, good, words
):
    for module in (export, transformers_folder):
        monkeypatch.setattr(module, "started_engine", lambda _: nullcontext(StandInEngine(good)))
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
