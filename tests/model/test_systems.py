"""A tiny experiment that uses each kind of system and guide."""

import json
import shutil

import pytest
import sacrebleu
from sentencepiece import SentencePieceTrainer

from sgcl.corpus.pairs import read_pairs
from tests.running import TINY, WARM, settings, table
from tests.warm import planned_rules, sgcl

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


OPTIONS = settings(TINY | WARM | {"training.learning_rate": 0.03})


def run(folder, *words, **options):
    return sgcl("run", "mine.yaml", *words, *OPTIONS, cwd=folder, **options)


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
    usages = [json.loads((results / f"records/{job}.json").read_text())["records"][0]["usage"] for job in jobs]
    seconds = sum(max(usage["seconds"], usage["cpu_seconds"]) for usage in usages)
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
    changed = {"read_scores", "split_corpus", "compare_rankings"}
    assert planned_rules("mine.yaml", "agreement.tsv", *OPTIONS, cwd=folder) == changed
    assert "200 in all, but it has 199" in run(folder, "agreement.tsv", status=1)
