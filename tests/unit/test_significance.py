import json
import logging
import math
import random
import subprocess
import sys

import pytest
import sacrebleu

from sgcl.metrics.scorer import Scorer
from sgcl.metrics.significance import paired_bootstrap, sign_test

SCORER = Scorer("en")
WORDS = [f"w{number}" for number in range(30)]


def outputs(seed, sentences, baseline_errors=0.25, system_errors=0.2):
    """A baseline, a system and references. Each output garbles or drops its share of the words."""
    rng = random.Random(seed)
    truth = [rng.choices(WORDS, k=rng.randint(3, 12)) for _ in range(sentences)]

    def garbled(words, share):
        return " ".join(rng.choice([*WORDS[:2], ""]) if rng.random() < share else word for word in words)

    return (
        [garbled(words, baseline_errors) for words in truth],
        [garbled(words, system_errors) for words in truth],
        [(" ".join(words),) for words in truth],
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_sign_test_equals_rescoring_the_corpus_for_each_swap(seed):
    baseline, system, references = outputs(seed, sentences=25)
    bleu = sacrebleu.BLEU(references=[[text for (text,) in references]])
    before = bleu.corpus_score(baseline, None).score
    after = [bleu.corpus_score([*baseline[:i], system[i], *baseline[i + 1 :]], None).score for i in range(25)]
    rises, falls = sum(score > before for score in after), sum(score < before for score in after)
    tail = sum(math.comb(rises + falls, k) for k in range(min(rises, falls) + 1)) / 2 ** (rises + falls)
    assert sign_test(SCORER, baseline, system, references) == pytest.approx(min(1, 2 * tail))


def test_the_sign_test_drops_ties_and_is_two_sided():
    references = [("a b c d e",)] * 20
    worse, better = ["a b c d x"] * 20, ["a b c d e"] * 6 + ["a b c d y"] * 14
    assert sign_test(SCORER, worse, better, references) == pytest.approx(2 / 2**6)
    assert sign_test(SCORER, better, worse, references) == pytest.approx(2 / 2**6)


def test_the_bootstrap_equals_the_sacrebleu_command(tmp_path, monkeypatch):
    baseline, system, references = outputs(seed=0, sentences=80, baseline_errors=0.2, system_errors=0.2)
    files = {"reference": [text for (text,) in references], "baseline": baseline, "system": system}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    arguments = ["reference", "--input", "baseline", "system", "--paired-bs", "--format", "json"]
    printed = subprocess.check_output([sys.executable, "-m", "sacrebleu", *arguments], cwd=tmp_path)
    expected = json.loads(printed)[1]["BLEU"]["p_value"]
    # Equally good systems keep p off its floor of 0.001, where any resampling would agree.
    assert expected > 0.002
    for seed in ("12345", "7", "none"):
        monkeypatch.setenv("SACREBLEU_SEED", seed)
        assert paired_bootstrap(SCORER, baseline, system, references) == expected


@pytest.mark.parametrize("test", [sign_test, paired_bootstrap])
def test_a_clear_gain_is_significant_and_nothing_is_logged(test, caplog, capsys):
    with caplog.at_level(logging.INFO):
        assert test(SCORER, *outputs(seed=0, sentences=80, baseline_errors=0.5, system_errors=0.1)) < 0.01
    assert not caplog.records
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("test", [sign_test, paired_bootstrap])
def test_no_difference_is_never_significant(test):
    baseline, _, references = outputs(seed=0, sentences=30)
    assert test(SCORER, baseline, baseline, references) == 1
    assert test(SCORER, [""] * 30, ["only wrong words here"] * 30, references) == 1
