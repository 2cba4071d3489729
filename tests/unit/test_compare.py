"""`sgcl compare` and `sgcl score` against sacreBLEU, and a sign test worked out by brute force."""

import gzip
import json
import logging
import math
import os
import random
import sys

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from sgcl.cli.main import main


@pytest.fixture
def sgcl(tmp_path, monkeypatch, capsys):
    """The command, in this process: starting Python anew would take most of the time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    logger = logging.getLogger("sgcl")
    monkeypatch.setattr(logger, "level", logger.level)

    def run(*words, status=0):
        monkeypatch.setattr(logger, "handlers", [])
        monkeypatch.setattr(sys, "argv", ["sgcl", *words])
        assert main() == status
        return "".join(capsys.readouterr())

    return run


def write_systems(folder):
    rng, words = random.Random(3), [f"{case}{number}" for case in "wW" for number in range(40)]
    truth = [rng.choices(words, k=rng.randint(5, 12)) for _ in range(20)]
    texts = {}
    for name, noise in {"ref1": 0, "ref2": 0.2, "base": 0.3, "new": 0.25}.items():
        texts[name] = [" ".join(rng.choice(words) if rng.random() < noise else w for w in one) for one in truth]
    texts["new"][5] = texts["ref2"][7] = ""
    for name, lines in texts.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return texts


def test_scores_and_tests_agree_with_independent_ones(tmp_path, sgcl):
    texts = write_systems(tmp_path)
    (tmp_path / "saved.gz").write_bytes(gzip.compress(("\ufeff" + "\r\n".join(texts["new"])).encode()))
    words = ["compare", "--ref", "ref1", "--ref", "ref2", "base", "new", "saved.gz", "base", "--json"]
    base, new, saved, again = json.loads(sgcl(*words))
    metrics = {"BLEU": sacrebleu.BLEU(), "chrF2": sacrebleu.CHRF()}
    systems = [(name, texts[name]) for name in ("base", "new")]
    _, theirs = PairedTest(systems, metrics, [texts["ref1"], texts["ref2"]], test_type="bs", n_samples=1000)()
    for row, bleu, chrf in zip([base, new], theirs["BLEU"], theirs["chrF2"], strict=True):
        assert (row["bleu"], row["chrf"]) == pytest.approx((bleu.score, chrf.score))
        assert row["p_bootstrap"] == bleu.p_value
    assert saved == new | {"translation": "saved.gz"}
    assert (base["p_sign"], again["p_sign"], again["p_bootstrap"]) == (None, 1, 1)

    metric = sacrebleu.BLEU(references=[texts["ref1"], texts["ref2"]])
    swaps = ([*texts["base"][:n], line, *texts["base"][n + 1 :]] for n, line in enumerate(texts["new"]))
    changes = [metric.corpus_score(lines, None).score - base["bleu"] for lines in swaps]
    rises, falls = sum(change > 1e-9 for change in changes), sum(change < -1e-9 for change in changes)
    tail = sum(math.comb(rises + falls, count) for count in range(min(rises, falls) + 1))
    assert new["p_sign"] == pytest.approx(2 * tail / 2 ** (rises + falls))


@pytest.mark.parametrize(
    ("reference", "translation", "tokenizer"),
    [
        ("今天的天气非常好，我们去公园散步。", "今天的天气很好，我们去公园散步。", "zh"),
        ("これはわたしの猫です。", "これはわたしの犬です。", "char"),
        ("ང་ཁྱིམ་ནང་འགྱོ་དོ།", "ཁོ་ཁྱིམ་ནང་འགྱོ་དོ།", "char"),
        ("今天 的 天气 非常 好 。", "今天 的 天气 非常 冷 。", "13a"),
    ],
)
def test_the_references_show_whether_text_has_spaces(tmp_path, sgcl, reference, translation, tokenizer):
    (tmp_path / "ref").write_text(reference)
    (tmp_path / "hyp").write_text(translation)
    [row] = json.loads(sgcl("compare", "--ref", "ref", "hyp", "--json"))
    assert row["bleu"] == pytest.approx(sacrebleu.corpus_bleu([translation], [[reference]], tokenize=tokenizer).score)
    assert f"|tok:{tokenizer}|" in row["signature"]
    expected = sacrebleu.sentence_bleu(translation, [reference], "add-k", tokenize=tokenizer).score
    assert sgcl("score", "--ref", "ref", "--hyp", "hyp") == f"{expected:.4f}\n"


@pytest.mark.parametrize(("ref", "hyp"), [("whole", "split"), ("split", "whole")])
def test_accents_that_are_stored_apart_score_as_composed_ones(tmp_path, sgcl, ref, hyp):
    (tmp_path / "whole").write_text("Le café est déjà prêt.")
    (tmp_path / "split").write_text("Le cafe\u0301 est de\u0301ja\u0300 pre\u0302t.")
    [row, _] = json.loads(sgcl("compare", "--json", "--ref", ref, hyp, ref))
    assert (row["bleu"], row["chrf"]) == (pytest.approx(100), 100)
    for metric in ("bleu", "chrf", "ter"):
        assert sgcl("score", "--ref", ref, "--hyp", hyp, "--metric", metric) == "100.0000\n"


@pytest.mark.parametrize(
    ("words", "content", "message"),
    [
        (["compare", "big.gz"], b"\n" * 200_000, "line 100001: the file is longer than the limit"),
        (["compare", "big.gz"], b"a" * 100_001, "line 1: the line is longer than the limit"),
        (["score", "--hyp", "big.gz"], b"\n" * 1_100_000, "more empty lines in a row than the limit"),
        (["score", "--metric", "ter", "--hyp", "big.gz"], b"a\n" + b"a " * 1001, "line 2 has 1,001 tokens"),
    ],
    ids=["lines", "characters", "empty lines", "ter"],
)
def test_input_past_a_limit_is_refused(tmp_path, sgcl, words, content, message):
    (tmp_path / "big.gz").write_bytes(gzip.compress(content))
    assert message in sgcl(*words, "--ref", "big.gz", status=2)


def test_unequal_files_get_no_score_unless_the_surplus_is_empty(tmp_path, sgcl):
    write_systems(tmp_path)
    (tmp_path / "long").write_text((tmp_path / "new").read_text() + "\n")
    assert "long" in sgcl("compare", "--ref", "ref1", "base", "long")
    assert sgcl("score", "--ref", "ref1", "--hyp", "long") == sgcl("score", "--ref", "ref1", "--hyp", "new")
    (tmp_path / "long").write_text((tmp_path / "new").read_text() + "\nMore\n")
    output = sgcl("compare", "--ref", "ref1", "base", "long", status=2)
    assert output.endswith("unequal length: ref1 has 20 lines, base has 20 lines, long has 22 lines.\n")
