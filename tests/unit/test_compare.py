"""`sgcl compare` against sacreBLEU, and a sign test worked out by brute force."""

import gzip
import json
import math
import random

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from tests.running import sgcl


def write_systems(folder):
    chance, words = random.Random(3), [f"{case}{number}" for case in "wW" for number in range(40)]
    truth = [chance.choices(words, k=chance.randint(5, 12)) for _ in range(40)]
    texts = {}
    for name, noise in {"ref1": 0, "ref2": 0.2, "base": 0.3, "new": 0.25}.items():
        texts[name] = [" ".join(chance.choice(words) if chance.random() < noise else w for w in one) for one in truth]
    texts["new"][5] = texts["ref2"][7] = ""
    for name, lines in texts.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return texts


def test_scores_and_tests_agree_with_independent_ones(tmp_path):
    texts = write_systems(tmp_path)
    (tmp_path / "saved.gz").write_bytes(gzip.compress(("\ufeff" + "\r\n".join(texts["new"])).encode()))
    words = ["compare", "--ref", "ref1", "--ref", "ref2", "base", "new", "saved.gz", "base", "--json"]
    base, new, saved, again = json.loads(sgcl(*words, cwd=tmp_path))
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


def test_text_that_would_score_too_low_gets_a_warning_and_chinese_its_tokenizer(tmp_path):
    reference, translation = "今天的天气非常好，我们去公园散步。", "今天的天气很好，我们去公园散步。"
    (tmp_path / "ref").write_text(reference)
    (tmp_path / "hyp").write_text(translation)
    (tmp_path / "split").write_text("cafe\u0301")
    warnings = sgcl("compare", "--ref", "ref", "hyp", "split", cwd=tmp_path)
    assert "--lang zh" in warnings and "split, line 1: accents are stored apart" in warnings
    output = sgcl("compare", "--ref", "ref", "--lang", "zh", "hyp", "ref", cwd=tmp_path)
    bleu = sacrebleu.corpus_bleu([translation], [[reference]], tokenize="zh").score
    assert "warning" not in output and f" {bleu:.2f} " in output and f"+{100 - bleu:.2f}" in output


def test_unequal_files_get_no_score(tmp_path):
    write_systems(tmp_path)
    (tmp_path / "long").write_text((tmp_path / "new").read_text() + "\n")
    output = sgcl("compare", "--ref", "ref1", "base", "long", cwd=tmp_path, status=2)
    assert output == "error: long has 41 lines, but ref1 has 40. The extra ones at the end are empty.\n"
