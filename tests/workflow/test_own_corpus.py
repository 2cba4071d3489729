"""A user's own files, awkward as they come, from `sgcl init` to the table."""

import gzip
import json
import os
import re
import shutil

import pytest

from sgcl.corpus.pairs import read_pairs
from tests import running
from tests.running import TINY, WARM, settings, table
from tests.warm import planned_rules, sgcl

AWKWARD = ["@@", "a@@ b", "x ||| y", "R&amp;D", "<unk> </s>", 'said "no', "NA", "null", "=1+1", "$(id) {name}"]
INNER_BREAKS = ["one\rtwo", "one\u2028two", "one\x85two", "one\x0ctwo", "one\ttwo"]
ANIMALS = {"dog": "Hund", "cat": "Katze", "bird": "Vogel", "horse": "Pferd", "fish": "Fisch"}
PAIRS = [
    *(
        (f"The {animal} has letter {n}.", f"{tier} hat Buchstaben {n}.")
        for animal, tier in ANIMALS.items()
        for n in "abcdefghi"
    ),
    *((f"Read {text} {n}", text) for n, text in zip("klmnopqrst", AWKWARD, strict=True)),
    *((f"Count {text} {n}", f"Zähle eins zwei {n}") for n, text in zip("abcde", INNER_BREAKS, strict=True)),
    ("No translation.", ""),
    ("word " * 300, "Wort " * 300),
    ("The last line.", "Die letzte Zeile."),
]
NEWS = ["The dog runs.", "", "The cat sleeps. " * 12, "N/B", "@@ ||| <unk> !?"]
SMALL = TINY | {"systems": "[fixed, mert]", "cleaning.max_subwords": 40, "data.hold_out": "{valid: 3}"}
TEST_SET = {"data.test.news": "{source: news.en, target: [news.ref1, news.ref2]}"}


def write_corpus(folder, pairs):
    sources, targets = zip(*pairs, strict=True)
    (folder / "train.en").write_bytes(("\ufeff" + "\r\n".join(sources)).encode())
    (folder / "train.de").write_bytes(gzip.compress("\n".join([*targets, ""]).encode()))


def planned(folder, *targets, changes=()):
    return planned_rules("mein Versuch.yaml", *targets, *settings(SMALL | TEST_SET | dict(changes)), cwd=folder)


def run(folder, *words, changes=(), command=sgcl, **options):
    return command("run", "mein Versuch.yaml", *words, *settings(SMALL | dict(changes)), cwd=folder, **options)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, warm_python):
    """The vanilla is trained before the test set `news` is added."""
    folder = tmp_path_factory.mktemp("own") / "мой 语料 {x} 'a' \"b\""
    folder.mkdir()
    write_corpus(folder, PAIRS)
    for name in ("news.en", "news.ref1", "news.ref2"):
        (folder / name).write_text("".join(f"{line}\n" for line in NEWS))
    sgcl("init", "mein Versuch.yaml", cwd=folder)
    run(folder, "vanilla", "--cores", 1, changes=WARM, command=running.sgcl)
    return folder, run(folder, "summary.tsv", "--cores", 1, changes=TEST_SET | WARM)


@pytest.fixture
def results(finished):
    return finished[0] / "results/mein-Versuch"


@pytest.fixture
def moved(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "elsewhere")


def test_every_pair_keeps_its_line_and_its_text(results):
    expected = {line: tuple(re.sub(r"\s", " ", side) for side in pair) for line, pair in enumerate(PAIRS, 1)}
    held_out = {pair.line for name in ("valid", "held-out") for pair in read_pairs(results / f"corpus/{name}.pairs")}
    recovered = list(read_pairs(results / "recovery/seed-1/translations.pairs"))
    assert {pair.line: (pair.source, *pair.more_references) for pair in recovered} == {
        line: pair for line, pair in expected.items() if line not in {*held_out, len(PAIRS) - 2, len(PAIRS) - 1}
    }
    ranked = table(results / "rankings/recovery/seed-1/subsets.tsv")
    assert [int(row["line"]) for row in ranked] == [pair.line for pair in recovered]
    counts = {row["step"]: int(row["pairs"]) for row in table(results / "cleaning.tsv") if row["pairs"] != "0"}
    assert counts == {"read": len(PAIRS), "held_out": len(held_out), "empty": 1, "length": 1, "kept": len(recovered)}


def test_a_test_set_keeps_its_empty_and_over_long_lines(finished, results):
    assert "news.en, line 3, are longer than 40 subwords" in finished[1]
    rows = [row for row in table(results / "summary.tsv") if row["test_set"] == "news"]
    assert [row["system"] for row in rows] == ["vanilla", "fixed", "ensemble", "mert"]
    for row in rows:
        lines = (results / row["translation"]).read_text().split("\n")[:-1]
        assert [bool(line) for line in lines] == [bool(line) for line in NEWS]
        assert "nrefs:2" in row["signature"]


def test_adding_a_test_set_retrains_nothing_and_keeps_the_held_out_one(finished, results):
    assert "[train vanilla seed-1] was done before" in finished[1] and "[train vanilla seed-1] 30" not in finished[1]
    assert "The test set 'held-out' stays" in finished[1]
    assert {row["test_set"] for row in table(results / "summary.tsv")} == {"held-out", "news"}


def test_a_move_a_touch_and_a_rebuilt_environment_rerun_nothing_but_a_changed_corpus_retrains(moved):
    os.utime(moved / "train.en")
    (moved / "results/mein-Versuch/fetched/environment.txt").unlink()
    run(moved, "fetch", changes=TEST_SET)
    assert planned(moved, "summary.tsv", changes={"machine.cache": moved / "an empty cache"}) == set()
    write_corpus(moved, [("The dog has number O.", PAIRS[0][1]), *PAIRS[1:]])
    assert {"read_corpus", "train_vanilla", "train_curriculum"} <= planned(moved, "summary.tsv")


def test_a_changed_corpus_retrains_after_a_copy_that_loses_the_file_times(moved):
    write_corpus(moved, [("The dog has number O.", PAIRS[0][1]), *PAIRS[1:]])
    run(moved, "data", changes=TEST_SET)
    for name in ("models", "benchmarks/train"):
        for path in (moved / "results/mein-Versuch" / name).rglob("*"):
            os.utime(path)
    assert planned(moved, "vanilla") == {"train_vanilla"}


def test_a_replaced_model_still_translates_without_its_checkpoints_and_its_corpus(moved):
    results, text = moved / "results/mein-Versuch", "".join(f"{line}\n" for line in NEWS)
    expected = (results / "translations/vanilla/seed-1/news.txt").read_text()
    shutil.rmtree(results / "checkpoints")
    run(moved, "vanilla", changes=TEST_SET | WARM | {"bpe.merges": 20, "text.lowercase": True})
    [replaced] = results.glob("replaced/models/vanilla/seed-1/*")
    assert running.translated(replaced, *settings(WARM | {"evaluation.beam": 2}), text=text) == expected


def test_a_run_from_another_folder_does_not_start_anew(moved):
    output = sgcl("run", moved / "mein Versuch.yaml", *settings(SMALL), cwd=moved.parent, status=2)
    assert f"has results in {moved / 'results'}" in output and not (moved.parent / "results").exists()


def test_adding_a_system_trains_only_that_one(moved):
    output = run(
        moved, "summary.tsv", "--dry-run", "--verbose", changes=TEST_SET | {"systems": "[fixed, dynamic, mert]"}
    )
    trained = [line for line in output.splitlines() if line.startswith("  train ")]
    assert len(trained) == 1 and "train dynamic" in trained[0]
    assert "it has more inputs than before" in output and "(default -> " not in output


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("news.ref2", b"one\ntwo\n", ["news.ref2", "has 2", "has 5"]),
        ("train.en", "Fine.\nCafé.\n".encode("latin-1"), ["train.en", "line 2", "encoding"]),
    ],
)
def test_a_faulty_file_stops_the_run_before_any_training(moved, name, content, message):
    shutil.rmtree(moved / "results")
    (moved / name).write_bytes(content)
    error = run(moved, "--cores", 1, changes=TEST_SET, status=1, command=running.sgcl).partition("\nerror in read")[2]
    assert all(words in error for words in message), error
    assert not (moved / "results/mein-Versuch/checkpoints").exists()


def test_the_data_stage_from_english_to_chinese_on_a_zipped_tmx_file(shared_data, tmp_path):
    [memory] = (shared_data / "tico19").glob("*.zip")
    data = {"source": "en", "target": "zh", "train": {"file": str(memory)}, "hold_out": {"valid": 50, "test": 50}}
    (tmp_path / "tico.yaml").write_text(json.dumps({"extends": "low-resource", "data": data}))
    sgcl("run", "tico.yaml", "data", "--cores", 1, *settings({"bpe.merges": 200}), cwd=tmp_path)
    counts = {row["step"]: int(row["pairs"]) for row in table(tmp_path / "results/tico/cleaning.tsv")}
    assert counts["read"] == 3071 and counts["kept"] > 2900
    assert [row["in_training"] for row in table(tmp_path / "results/tico/overlap.tsv")] == ["0", "0"]
    assert any(
        "冠状病毒" in pair.target.split() for pair in read_pairs(tmp_path / "results/tico/tokenized/train.pairs")
    )
