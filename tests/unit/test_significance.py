import json
import logging
import math
import random
import subprocess
import sys

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest
from scipy.stats import binomtest

from sgcl.metrics import significance
from sgcl.metrics.scorer import Scorer

SCORER = Scorer("en")
WORDS = [f"w{number}" for number in range(30)]


def sign_test(baseline, system, references):
    return significance.sign_test(*(SCORER.statistics(lines, references) for lines in (baseline, system)))


def paired_bootstrap(baseline, system, references):
    return significance.paired_bootstrap(*(SCORER.statistics(lines, references) for lines in (baseline, system)))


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
    assert sign_test(baseline, system, references) == pytest.approx(min(1, 2 * tail))


def test_the_sign_test_drops_ties_and_is_two_sided():
    references = [("a b c d e",)] * 20
    worse, better = ["a b c d x"] * 20, ["a b c d e"] * 6 + ["a b c d y"] * 14
    assert sign_test(worse, better, references) == pytest.approx(2 / 2**6)
    assert sign_test(better, worse, references) == pytest.approx(2 / 2**6)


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
        assert paired_bootstrap(baseline, system, references) == expected


@pytest.mark.parametrize("test", [sign_test, paired_bootstrap])
def test_a_clear_gain_is_significant_and_nothing_is_logged(test, caplog, capsys):
    with caplog.at_level(logging.INFO):
        assert test(*outputs(seed=0, sentences=80, baseline_errors=0.5, system_errors=0.1)) < 0.01
    assert not caplog.records
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("test", [sign_test, paired_bootstrap])
def test_no_difference_is_never_significant(test):
    baseline, _, references = outputs(seed=0, sentences=30)
    assert test(baseline, baseline, references) == 1
    assert test([""] * 30, ["only wrong words here"] * 30, references) == 1


@pytest.mark.parametrize(("rises", "falls"), [(1, 0), (7, 7), (480, 520), (2000, 1500)])
def test_the_sign_test_equals_scipy_on_large_sets(rises, falls):
    good, poor = "a b c d e", "a b c d x"
    baseline, system = [poor] * rises + [good] * falls, [good] * rises + [poor] * falls
    expected = binomtest(rises, rises + falls).pvalue
    assert sign_test(baseline, system, [(good,)] * len(system)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("sentences", [3, 31, 200])
def test_the_bootstrap_draws_sacrebleus_samples(sentences, monkeypatch):
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    baseline, system, references = outputs(sentences, sentences, baseline_errors=0.2)
    metrics, streams = {"BLEU": sacrebleu.BLEU()}, [[text for (text,) in references]]
    _, results = PairedTest([("a", baseline), ("b", system)], metrics, streams, test_type="bs")()
    assert paired_bootstrap(baseline, system, references) == results["BLEU"][1].p_value
