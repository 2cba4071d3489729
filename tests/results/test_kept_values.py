"""A folder keeps its values when a release changes a preset or a default, and follows the user otherwise."""

import json
import logging

import pytest

from sgcl import bundle
from sgcl.errors import UserError
from sgcl.plan.planning import make_plan, plan_of_folder
from sgcl.results.provenance import store_provenance

PRESET = "bpe: {merges: 500}\nmodel: {width: 64}\nsweep: {model.dropout: [0, 0.1]}\n"
DATA = "data: {source: en, target: de, train: {file: a.tsv}}\n"


@pytest.fixture
def user(tmp_path, monkeypatch, caplog):
    """Plans `e.yaml` with the given text, under a preset that the test may change, and notes the run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bundle, "presets", lambda: {name: tmp_path / f"{name}.preset" for name in ("small", "large")})
    for name, text in {"small.preset": PRESET, "large.preset": "model: {width: 256}", "a.tsv": "a\tb\n"}.items():
        (tmp_path / name).write_text(text)
    caplog.set_level(logging.INFO, "sgcl")

    def run(text="", extends="small", **overrides):
        (tmp_path / "e.yaml").write_text(f"extends: {extends}\n{DATA}{text}")
        caplog.clear()
        plan = make_plan([tmp_path / "e.yaml"], list(overrides.items()))
        store_provenance(plan.folder, plan.experiment, plan.checksums, plan.origins, plan.setters, {})
        return plan.experiment

    return run


@pytest.fixture
def as_made(tmp_path):
    """Changes what the folder says, as if a release with other defaults had made it."""

    def change(how):
        provenance = json.loads((path := tmp_path / "results/e/provenance.json").read_text())
        how(provenance)
        path.write_text(json.dumps(provenance))

    return change


def test_a_folder_tells_who_set_each_value(user, tmp_path):
    user("training: {steps: 9000}\nevaluation:\nown_systems: {mine: {criterion: length}}", seeds=[3])
    set_by = json.loads((tmp_path / "results/e/provenance.json").read_text())["setters"]["set_by"]
    keys = {
        "user": ["training.steps", "seeds", "data.train.0.file", "own_systems.mine.criterion"],
        "preset": ["bpe.merges", "sweep.model.dropout"],
        "default": ["training.keep_best", "evaluation.beam", "data.train.0.encoding", "own_systems.mine.schedule"],
    }
    assert {origin: [key for key in some if set_by[key] == origin] for origin, some in keys.items()} == keys


def test_a_changed_preset_changes_nothing_until_the_user_takes_its_value(user, tmp_path, caplog):
    made = user("guides: {brief: {model: {layers: 1}}}")
    (tmp_path / "small.preset").write_text(
        "model: {width: 32}\nnoise: null\nsweep: {training.steps: [5, 6]}\nseeds: [1, 2]"
    )
    for _ in range(2):
        assert user("guides: {brief: {model: {layers: 1}}}") == made
        assert "`model.width: 64` (now 32)" in caplog.text and "write it into the experiment's file" in caplog.text
    taken = user("model: {width: 32}")
    assert (taken.model.width, taken.bpe.merges) == (32, 500) and "model.width" not in caplog.text
    assert user().model.width == 32


def test_a_changed_default_is_kept_at_any_depth(user, as_made):
    user()
    as_made(lambda stored: stored["settings"]["training"].update(keep_best=3))
    as_made(lambda stored: stored["settings"]["data"]["train"][0].update(encoding="cp1252"))
    kept = user("seeds: [1, 2]\ntraining:")
    assert (kept.training.keep_best, kept.data.train[0].encoding, kept.seeds) == (3, "cp1252", [1, 2])


def test_what_the_user_removes_returns_to_its_preset_or_default(user, caplog, tmp_path):
    plain = user()
    text = (
        "bpe: {merges: 9, model: sentencepiece}\nown_systems: {mine: {criterion: length}}\nsweep: {model.dropout: null}"
    )
    changed = user(text, **{"training.keep_best": 1})
    assert changed.text.pieces and "mine" in changed.systems and not changed.sweep
    assert user() == plain and "keeps" not in caplog.text
    plan = plan_of_folder(tmp_path / "results/e", [("evaluation.beam", 1)])
    store_provenance(plan.folder, plan.experiment, plan.checksums, plan.origins, plan.setters, {})
    assert user() == plain


def test_another_preset_is_the_users_own_change(user, caplog):
    user()
    other = user(extends="large")
    assert (other.model.width, other.bpe.merges, other.sweep) == (256, 8000, {}) and "keeps" not in caplog.text


def test_a_folder_that_does_not_tell_keeps_all_that_the_user_does_not_set(user, as_made, tmp_path):
    user("training: {steps: 9000, keep_best: 2}\nmachine: {threads: 3}")
    as_made(lambda stored: stored.pop("setters"))
    (tmp_path / "small.preset").write_text("model: {width: 32}")
    for _ in range(2):
        kept = user("training: {steps: 7000}")
        assert (kept.training.steps, kept.training.keep_best, kept.model.width, kept.machine.threads) == (
            7000,
            2,
            64,
            1,
        )


def test_no_program_or_trust_is_taken_from_a_folder(user, as_made):
    plain = user()
    as_made(lambda stored: stored["settings"]["evaluation"].update(own_metrics={"theirs": "metric.sh"}))
    as_made(lambda stored: stored["settings"].update(guides={"theirs": {"fairseq": "/their.pt", "trusted": True}}))
    assert user() == plain


def test_a_kept_value_that_contradicts_the_user_is_named(user, as_made):
    user()
    as_made(lambda stored: stored["settings"]["model"].update(heads=16))
    with pytest.raises(UserError, match=r"(?s)16 heads do not divide.*`model.heads: 16` \(now 8\)"):
        user("model: {width: 24}")
