"""The preset `auto` with real fairseq. Its steps follow this machine's speed, so no test names their number."""

import json
from collections import Counter

import pytest

from sgcl.corpus.pairs import read_pairs
from tests.running import WARM, settings, table, translated
from tests.warm import sgcl

VANILLA = "models/vanilla/seed-1"
EXPERIMENT = {
    "extends": "auto",
    "data": {"source": "synsrc", "target": "syntgt", "synthetic": {"train": 300, "valid": 10, "test": 5}},
    "training": {"minutes": 0.02, "tokens_per_step": 200},
}


def run(folder, file, *words):
    return sgcl("run", file, "vanilla", *words, "--cores", 1, *settings(WARM), cwd=folder)


def read(path):
    return json.loads(path.read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory, warm_python):
    folder = tmp_path_factory.mktemp("auto")
    (folder / "e.yaml").write_text(json.dumps(EXPERIMENT))
    assert "Chosen for" in run(folder, "e.yaml")
    return folder


def test_timing_the_steps_leaves_no_trace_in_the_training(folder):
    sgcl("run", "e.yaml", "report", *settings(WARM), cwd=folder)
    assert "Chosen for" not in run(folder, "results/e/report/experiment.yaml", "--results", "typed")
    timed, typed = (folder / place / "e" / VANILLA for place in ("results", "typed"))
    assert read(timed / "manifest.json")["identity"] == read(typed / "manifest.json")["identity"]
    for name in ("log.tsv", "validations.tsv"):
        assert table(timed / name) == table(typed / name)
    assert list(table(timed / "validations.tsv")[0]) == ["step", "phase", "bleu", "chrf"]
    assert not list((folder / "results/e").glob(".timing*"))


def test_its_model_exports_to_ctranslate2_and_transformers(folder):
    sgcl("export", "e.yaml", "--out", "converted", *settings(WARM), cwd=folder)
    assert translated(folder / "converted", text="one line\n").count("\n") == 1
    sgcl("export", "e.yaml", "--format", "transformers", "--out", "hub", *settings(WARM), cwd=folder)
    assert (folder / "hub/model.safetensors").exists()


def test_mert_does_not_tune_on_validation_lines_that_were_trained_on(folder):
    train, valid = (list(read_pairs(folder / f"results/e/corpus/{name}.pairs")) for name in ("train", "valid"))
    data = {"source": "synsrc", "target": "syntgt", "train": {"file": "train.tsv"}, "valid": {"file": "valid.tsv"}}
    for name, pairs in (("train", train), ("valid", train[:4] + valid)):
        (folder / f"{name}.tsv").write_text("".join(f"{pair.source}\t{pair.target}\n" for pair in pairs))
    leaky = {"data": data | {"hold_out": {"test": 5}}, "cleaning": {"keep_overlap": ["valid"]}, "systems": ["mert"]}
    (folder / "leaky.yaml").write_text(json.dumps(EXPERIMENT | leaky))
    run(folder, "leaky.yaml", "mert/seed-1/weights.json")
    pool = (folder / "results/leaky/mert/seed-1/pool.nbest").read_text().splitlines()
    candidates = list(Counter(line.split()[0] for line in pool).values())
    assert candidates[:4] == [1] * 4 and min(candidates[4:]) > 1


def test_for_a_pretrained_model_it_chooses_only_the_lengths(folder):
    (folder / "tuned.yaml").write_text(f"extends: e.yaml\nmodel: {{start_from: results/e/{VANILLA}}}")
    run(folder, "tuned.yaml")
    model = folder / "results/tuned" / VANILLA
    values, training = read(model / "auto.json")["values"], read(model / "manifest.json")["trained_with"]["training"]
    assert values.keys() == {"training.steps", "training.validate_every"}
    assert (training["steps"], training["learning_rate"]) == (values["training.steps"], 5e-5)
