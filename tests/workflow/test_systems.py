"""Naming systems and guides, and a tiny experiment that uses each kind through the real workflow."""

import json
import re
import shutil

import pytest
import sacrebleu
from sentencepiece import SentencePieceTrainer

from sgcl import bundle
from sgcl.config.loading import load_experiment
from sgcl.corpus.pairs import read_pairs
from sgcl.errors import UserError
from tests.running import TINY, WARM, planned_rules, settings, sgcl, table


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


def test_demo_all_trains_eleven_systems_and_computes_nothing_twice(tmp_path):
    output = sgcl("run", "demo-all", "--dry-run", "--set", "seeds=[1, 2]", cwd=tmp_path)
    jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}
    expected = {"train_vanilla": 2, "train_curriculum": 20, "convert_guide": 2, "score_recovery": 2, "score_text": 4}
    assert {rule: jobs[rule] for rule in expected} == expected
    [inputs] = re.findall(r"input: (.*)\n +output: models/filtered/seed-2/", output)
    assert set(re.findall(r"seed-\d", inputs)) == {"seed-2"}


EXPERIMENT = """
extends: demo
data: {source: synsrc, target: syntgt, synthetic: {train: 200, valid: 8, test: 8}}
seeds: [1, 2]
systems: [restarts-only]
first_seed_only: [restarts-only, early]
own_systems:
  early: {guide: vanilla-50, schedule: competence-time}
"""
GUIDES = """
guides:
  small: {model: {width: 8}, training: {steps: 6}}
  theirs: {fairseq: weights/best-1.pt, codes: codes.txt}
  converted: {ctranslate2: ctranslate2}
  pieces: {ctranslate2: ctranslate2, sentencepiece: pieces.model}
  made-elsewhere: {translations: translations.txt}
also_rank:
  - {guide: small}
  - {guide: theirs}
  - {guide: converted}
  - {guide: pieces}
  - {guide: made-elsewhere, metric: chrf}
  - {criterion: loss}
  - {criterion: cross-entropy}
  - {file: scores.txt, subsets: 5}
  - recovery
"""


def run(folder, *words, **options):
    tiny = settings(TINY | WARM | {"training.learning_rate": 0.03})
    return sgcl("run", "mine.yaml", *words, "--cores", 1, *tiny, cwd=folder, **options)


@pytest.fixture(scope="module")
def results(tmp_path_factory, warm_python):
    """The first seed's vanilla then comes back as a user's own model."""
    folder = tmp_path_factory.mktemp("systems")
    results = folder / "results/mine"
    (folder / "mine.yaml").write_text(EXPERIMENT)
    run(folder, "comparison.tsv", "cost.tsv", "recovery/seed-1/scores.tsv")
    shutil.copytree(results / "models/vanilla/seed-1/weights", folder / "weights")
    shutil.copytree(results / "decoded/seed-1/ctranslate2", folder / "ctranslate2")
    shutil.copy(results / "bpe/codes.source.txt", folder / "codes.txt")
    pairs = list(read_pairs(results / "corpus/train.pairs"))
    sources = (pair.source for pair in pairs)
    SentencePieceTrainer.train(sentence_iterator=sources, model_prefix=folder / "pieces", vocab_size=80, minloglevel=2)
    (folder / "translations.txt").write_text("".join(f"{pair.target[: pair.line % 40]}\r\n" for pair in pairs))
    (folder / "scores.txt").write_text("".join(f"{-pair.line}\n" for pair in pairs))
    (folder / "mine.yaml").write_text(EXPERIMENT + GUIDES)
    run(folder, "agreement.tsv", "noise.tsv")
    return results


def scores(results, ranking):
    return {int(row["line"]): float(row["score"]) for row in table(results / f"rankings/{ranking}/seed-1/subsets.tsv")}


def test_seeds_are_compared_and_a_system_may_have_the_first_alone(results):
    rows = table(results / "comparison.tsv")
    assert [(row["system"], row["seeds"]) for row in rows] == [("vanilla", "2"), ("restarts-only", "1"), ("early", "1")]
    phases = table(results / "models/restarts-only/seed-1/phases.tsv")
    assert [(row["first_step"], row["pairs_open"]) for row in phases] == [
        (step, "200") for step in ("1", "4", "7", "10")
    ]


def test_a_systems_cost_includes_its_guide(results):
    cost = {row["system"]: row for row in table(results / "cost.tsv") if row["seed"] == "1"}
    record = json.loads((results / "models/vanilla/seed-1/training.json").read_text())
    assert float(cost["vanilla"]["device_seconds"]) == record["device_seconds"] > 0
    assert cost["vanilla"]["target_tokens"] == table(results / "models/vanilla/seed-1/log.tsv")[-1]["tokens"]
    assert cost["vanilla"]["steps_to_vanilla"] in ("15", "30") and float(cost["restarts-only"]["guide_seconds"]) == 0
    jobs = ["decode/vanilla-50/seed-1/shard-1-of-1", "scores/recovery-by-vanilla-50/seed-1"]
    timings = [table(results / f"benchmarks/{job}.tsv")[0] for job in jobs]
    seconds = sum(max(float(timing["s"]), float(timing["cpu_time"])) for timing in timings)
    # Its schedule follows the finished vanilla.
    assert float(cost["early"]["guide_seconds"]) == pytest.approx(record["device_seconds"] + seconds, abs=0.06)


def test_the_same_model_guides_alike_in_each_form(results):
    own = scores(results, "recovery")
    assert len(set(own.values())) > 20
    assert scores(results, "recovery-by-converted") == own != scores(results, "recovery-by-small")
    assert len(scores(results, "recovery-by-theirs").items() & own.items()) >= 196


def test_an_early_or_smaller_guide_is_what_it_says(results):
    [early] = results.glob("checkpoints/vanilla/seed-1/*/early-50.pt")
    assert (results / "guides/vanilla-50/seed-1/weights/best-1.pt").read_bytes() == early.read_bytes()
    [identity] = (json.loads(path.read_text()) for path in results.glob("checkpoints/guide-small/*/*/identity.json"))
    assert (identity["model"]["width"], identity["model"]["layers"], identity["training"]["steps"]) == (8, 1, 6)


def test_a_sentencepiece_guide_reads_pieces_of_the_raw_text(results):
    pieces = [pair.source for pair in read_pairs(results / "guides/pieces/sources.pairs")]
    raw = [pair.source for pair in read_pairs(results / "corpus/train.pairs")]
    assert [text.replace(" ", "").replace("▁", " ").strip() for text in pieces] == raw


def test_files_made_elsewhere_meet_their_own_pairs(results):
    expected = {
        pair.line: sacrebleu.sentence_chrf(pair.target[: pair.line % 40], [pair.target]).score
        for pair in read_pairs(results / "corpus/train.pairs")
    }
    assert scores(results, "recovery-chrf-by-made-elsewhere") == pytest.approx(expected, abs=1e-3)
    subsets = [int(row["subset"]) for row in table(results / "rankings/file-scores-5-subsets/seed-1/subsets.tsv")]
    assert subsets == [subset for subset in (5, 4, 3, 2, 1) for _ in range(40)]
    assert len(table(results / "noise.tsv")) == 11 and len(table(results / "agreement.tsv")) == 55


def test_users_files_count_by_their_content_and_not_their_place(results, tmp_path):
    folder = shutil.copytree(results.parents[1], tmp_path / "moved")
    assert "Nothing to be done" in run(folder, "agreement.tsv", "--dry-run")
    (folder / "scores.txt").write_text("1\n" * 199)
    changed = {"read_scores", "split_ranking", "compare_rankings"}
    assert planned_rules(run(folder, "agreement.tsv", "--dry-run")) == changed
    assert "200 in all, but it has 199" in run(folder, "agreement.tsv", status=1)
