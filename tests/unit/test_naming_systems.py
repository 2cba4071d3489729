"""Naming systems and guides."""

import pytest

from sgcl import bundle
from sgcl.config.files.loading import load_experiment
from sgcl.errors import UserError


def loaded(tmp_path, text, base="demo"):
    for name in ("a.txt", "a.csv", "a-reversed.txt"):
        (tmp_path / name).touch()
    (tmp_path / "mine.yaml").write_text(f"extends: {base}\n{text}\n")
    return load_experiment([tmp_path / "mine.yaml"], [])


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ("{schedule: competence-time, restarts: true}", "restarts: .*warm-up would never end"),
        ("{schedule: competence-norm, regimen: one-pass}", "regimen: .*knows no subsets"),
        ("{schedule: filter, subsets: 3}", "subsets: .*knows no subsets"),
        ("{schedule: dynamic, phases: [5]}", "only the schedule `fixed`"),
        ("{criterion: loss-decline, schedule: filter}", "before any loss has declined"),
        ("{criterion: loss-decline, regimen: one-pass}", "would miss some pairs"),
        ("{criterion: none, schedule: dynamic}", "name the criterion `random`"),
        ("{criterion: null, restarts: false}", "this is the vanilla"),
        ("{criterion: length, metric: chrf}", "belongs to the criterion `recovery`"),
        ("{criterion: file}", "needs a file"),
        ("{file: absent.txt}", "there is no file"),
        ("{criterion: lenght}", "Did you mean 'length'"),
        ("{guide: vanilla-20}", "unknown guide"),
        ("{subsets: 3, phases: [1, 2, 3, 4]}", "3 subsets need 2 or 3 lengths"),
    ],
)
def test_a_senseless_system_is_refused_with_its_line_and_reason(tmp_path, system, message):
    with pytest.raises(UserError, match=rf"mine.yaml, line 3: own_systems\.mine.*{message}"):
        loaded(tmp_path, f"own_systems:\n  mine: {system}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("own_systems: {fixed: {criterion: length}}", "name is taken"),
        ("own_systems: {a: {file: a.txt}, b: {file: a.csv}}", "Rename one"),
        ("own_systems: {a: {file: a.txt, reverse: true}, b: {file: a-reversed.txt}}", "called 'file-a-reversed' too"),
        ("own_systems: {A_b: {criterion: length}, a b: {criterion: rarity}}", "line 2: .*both mean 'a-b'"),
        ("guides: {G: {translations: a.txt}, g: {translations: a.csv}}", "both mean 'g'"),
        ("systems: [random-ordre]", "Did you mean 'random-order'"),
        ("first_seed_only: vanilla", "each seed needs its vanilla"),
        ("also_rank: loss-decline", "no order outside a training"),
        ("guides: {g: {translations: a.txt, fairseq: a.txt}}", "give one of"),
        ("guides: {g: {translations: a.txt}}\nalso_rank: {criterion: loss, guide: g}", "that this experiment trains"),
        ("systems: norm\ncurriculum: {competence_norm: {cap: 9000}}", "might never open"),
        ("noise: {misaligned: 30%}", "data.synthetic.misaligned"),
    ],
)
def test_other_faults_are_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        loaded(tmp_path, text)


def test_a_guides_dictionaries_count_among_its_files(tmp_path):
    for name in ("dict.en.txt", "model.bin", "shared_vocabulary.json"):
        (tmp_path / name).touch()
    experiment = loaded(tmp_path, "guides: {one: {fairseq: a.txt}, two: {ctranslate2: .}}")
    names = [path.name for _, path in experiment.local_files]
    assert names == ["a.txt", "dict.en.txt", "model.bin", "shared_vocabulary.json"]


def test_equal_rankings_are_one_however_they_are_written(tmp_path):
    text = "own_systems:\n  My_Own: {metric: BLEU, subsets: 4, guide: vanilla}"
    experiment = loaded(tmp_path, f"{text}\n  other: {{criterion: Cross Entropy, regimen: One_Pass}}", "demo-all")
    assert experiment.systems[-2:] == ["my-own", "other"]
    names = [ranking.name for ranking in experiment.rankings_of(1)]
    assert names == ["recovery", "rarity", "norm", "cross-entropy", "random", "recovery-reversed"]


def test_the_experiment_on_multi30k_has_the_presets_budget():
    budget, clean, noisy = (
        load_experiment([bundle.presets()[f"multi30k-{name}"]], []) for name in ("cpu", "curricula", "noisy")
    )
    assert (budget.model, budget.training) == (clean.model, clean.training) == (noisy.model, noisy.training)
    assert clean.systems_of(3) == ["vanilla", "fixed", "dynamic", "random-order", "restarts-only"]


@pytest.mark.parametrize(
    ("text", "overrides", "left"),
    [
        ("own_systems: {}", [], []),
        ("own_systems: {k2: null}", [], ["k3"]),
        ("own_systems:", [], ["k2", "k3"]),
        ("own_systems: {k2: {}}", [], ["k2", "k3"]),
        ("", [("own_systems.k3", None)], ["k2"]),
        ("", [("own_systems", {})], []),
    ],
)
def test_an_inherited_system_can_be_removed(tmp_path, text, overrides, left):
    loaded(tmp_path, "own_systems: {k2: {subsets: 2}, k3: {subsets: 3}}")
    (tmp_path / "child.yaml").write_text(f"extends: mine.yaml\n{text}\n")
    systems = load_experiment([tmp_path / "child.yaml"], overrides).own_systems
    assert {name: system.subsets for name, system in systems.items()} == {name: int(name[1]) for name in left}
