import csv
import logging
import math

import pytest
import sacrebleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_char import TokenizerChar
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

from sgcl.metrics.recovery import recovery_scorer
from sgcl.metrics.scorer import Scorer, bleu_from_statistics

HYPOTHESES = ["The cat sat on the mat.", "", "A dog runs, and barks!", "Nobody wrote this", "two Men walk"]
FIRST = ["The cat sat on a mat.", "It rains.", "A dog runs and barks.", "", "Two men walk home."]
SECOND = ["On the mat sat the cat.", "Rain falls.", "A dog runs, barking!", "", "Two men are walking."]


def recovery_of_pair(*settings, **more):
    scores = recovery_scorer(*settings, **more)
    return lambda hypothesis, reference: scores([hypothesis], [reference])[0]


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("streams", [[FIRST], [FIRST, SECOND], [FIRST, [*SECOND[:4], None]]])
def test_corpus_scores_equal_sacrebleu(streams, lowercase):
    scorer = Scorer("en", lowercase)
    references = [tuple(text for text in texts if text is not None) for texts in zip(*streams, strict=True)]
    bleu = sacrebleu.BLEU(lowercase=lowercase).corpus_score(HYPOTHESES, streams).score
    chrf = sacrebleu.CHRF(lowercase=lowercase).corpus_score(HYPOTHESES, streams).score
    assert scorer.bleu(HYPOTHESES, references) == bleu
    assert scorer.chrf(HYPOTHESES, references) == chrf


def test_statistics_count_clipped_ngrams_against_the_closest_reference():
    shared = ("a b c d e", "a a b")
    rows = Scorer("en").statistics(["a a a b", "", "a b c d e", "x"], [shared, shared, shared, ("x y",)])
    assert rows.tolist() == [
        [4, 3, 3, 2, 1, 0, 4, 3, 2, 1],
        [0, 3, 0, 0, 0, 0, 0, 0, 0, 0],
        [5, 5, 5, 4, 3, 2, 5, 4, 3, 2],
        [1, 2, 1, 0, 0, 0, 1, 0, 0, 0],
    ]
    expected = 100 * math.exp(1 - 13 / 10) * (9 / 10 * 6 / 7 * 4 / 5 * 2 / 3) ** 0.25
    assert bleu_from_statistics(rows.sum(axis=0)) == pytest.approx(expected)


@pytest.mark.parametrize("hypotheses, references", [([], []), ([""], [("",)]), ([""], [("Some words",)])])
def test_nothing_scores_zero(hypotheses, references):
    assert Scorer("en").bleu(hypotheses, references) == 0
    assert Scorer("en").chrf(hypotheses, references) == 0


@pytest.mark.parametrize("references", [[("a",)], ["a", "b"], [("a",), ()]])
@pytest.mark.parametrize("metric", [Scorer.bleu, Scorer.chrf])
def test_misaligned_references_are_refused(metric, references):
    with pytest.raises(ValueError, match="references"):
        metric(Scorer("en"), ["a", "b"], references)


@pytest.mark.parametrize(
    "tokenizer, languages",
    [
        ("13a", ["de", "en-GB", "ko", "zu"]),
        ("zh", ["zh", "ZH", "zh-CN", "zh_Hans", "zho_Hant", "cmn", "yue"]),
        ("char", ["ja", "jpn_Jpan", "th", "lo", "km", "my", "bo"]),
    ],
)
def test_the_language_picks_the_tokenizer(tokenizer, languages):
    for language in languages:
        assert f"|tok:{tokenizer}|" in Scorer(language).signature(1)


def test_chinese_is_scored_by_character():
    hypothesis, reference = "我们今天去学校看书。", "我们明天去学校看书。"
    expected = 100 * (9 / 10 * 7 / 9 * 5 / 8 * 4 / 7) ** 0.25
    assert Scorer("zh-CN").bleu([hypothesis], [(reference,)]) == pytest.approx(expected)


def test_the_signature_names_both_metrics():
    assert Scorer("de").signature(2) == (
        "BLEU|nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|version:2.6.0 "
        "chrF2|nrefs:2|case:mixed|eff:yes|nc:6|nw:0|space:no|version:2.6.0"
    )
    assert Scorer("de", lowercase=True).signature(1).count("nrefs:1|case:lc") == 2


def test_tokenized_text_draws_no_warning(caplog):
    with caplog.at_level(logging.INFO):
        Scorer("en").bleu(["It rains ."] * 200, [("It rains.",)] * 200)
        recovery_of_pair("bleu", "en")("It rains .", "It rains.")
    assert not caplog.records


def test_recovery_reproduces_the_paper(shared_data):
    with (shared_data / "paper-bleu.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    recovery = recovery_of_pair("bleu", "en")
    assert [f"{recovery(row['hypothesis'], row['reference']):.2f}" for row in rows] == ["77.01", "8.61"]


@pytest.mark.parametrize(
    "smoothing, precisions",
    [
        ("add-k", [3 / 4, 2 / 4, 1 / 3, 1 / 2]),
        ("exp", [3 / 4, 1 / 3, 0.5 / 2, 0.25 / 1]),
        ("floor", [3 / 4, 1 / 3, 0.1 / 2, 0.1 / 1]),
        ("none", [0]),
    ],
)
def test_recovery_smoothing(smoothing, precisions):
    recovery = recovery_of_pair("bleu", "en", smoothing=smoothing)
    assert recovery("a b x d", "a b c d") == pytest.approx(100 * math.prod(precisions) ** 0.25)
    assert recovery("Yes", "Yes") == pytest.approx(100)


@pytest.mark.parametrize("metric", ["bleu", "chrf", "ter"])
@pytest.mark.parametrize(
    "language, reference, close, far",
    [
        ("en", "The cat sat on the mat.", "The cat sat on a mat.", "A dog ran to the gate!"),
        ("zh", "我们明天去学校看书。", "我们今天去学校看书。", "他明年要买一辆新车。"),
        ("ja", "これはわたしのねこです", "これはわたしのいぬです", "あしたはあめがふります"),
        ("th", "ฉันชอบกินข้าวผัด", "ฉันชอบกินข้าวต้ม", "วันนี้อากาศร้อน"),
    ],
)
def test_higher_is_better_recovered(metric, language, reference, close, far):
    recovery = recovery_of_pair(metric, language)
    assert recovery(reference, reference) == 100
    assert 100 > recovery(close, reference) > 40 > recovery(far, reference)
    assert recovery("", reference) == 0
    assert recovery(close, "") == 0


@pytest.mark.parametrize(
    "language, hypothesis, reference, expected",
    [
        ("en", "a b x d", "a b c d", 75),
        ("en", "c d a b", "a b c d", 75),
        ("en", "a b c!", "a b c.", 75),
        ("en", "w x y z", "a b", -100),
        ("zh", "我们今天去学校看书。", "我们明天去学校看书。", 90),
    ],
)
def test_ter_recovery_counts_edits(language, hypothesis, reference, expected):
    assert recovery_of_pair("ter", language)(hypothesis, reference) == pytest.approx(expected)


def test_chrf_recovery_equals_sacrebleu():
    expected = sacrebleu.sentence_chrf(HYPOTHESES[0], [FIRST[0]]).score
    assert recovery_of_pair("chrf", "en")(HYPOTHESES[0], FIRST[0]) == expected


@pytest.mark.parametrize("metric", ["bleu", "chrf", "ter"])
def test_recovery_ignores_case_only_when_asked(metric):
    assert recovery_of_pair(metric, "en")("two Men walk", "Two men walk") < 100
    assert recovery_of_pair(metric, "en", lowercase=True)("two Men walk", "Two men walk") == 100


def test_sacrebleu_does_not_remember_a_whole_corpus():
    for tokenizer in (Tokenizer13a, TokenizerRegexp, TokenizerZh, TokenizerChar, TercomTokenizer):
        assert tokenizer.__call__.cache_info().maxsize <= 2**16
