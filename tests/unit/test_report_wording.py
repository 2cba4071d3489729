"""The report's answer, its marked differences, and its look-up of pairs."""

import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcl.corpus.pairs import Pair, write_pairs
from sgcl.report.answer import answer
from sgcl.report.samples import last_line, pairs_at
from sgcl.report.sections.sentences import with_differences_marked


@pytest.mark.parametrize(
    ("scores", "headline", "details"),
    [
        ({}, "No system has translated", []),
        ({"vanilla": [30]}, "vanilla scores 30.00 BLEU.", []),
        (
            {"vanilla": [30], "fixed": [31], "mert": [35]},
            "fixed leads, 1.00 BLEU above the vanilla. With one seed, it is unknown",
            ["+4.00 against the best single system", "nothing about curricula", "Without a control"],
        ),
        ({"vanilla": [30], "fixed": [29], "mert": [35]}, "no training beats the vanilla. The closest is fixed", []),
        # The differences are 0.9, 1.0 and 1.1, so the interval is 1 ± 4.303 × 0.1 / √3.
        ({"vanilla": [30, 31, 32], "fixed": [30.9, 32, 33.1]}, "3 seeds, that is beyond seed", ["+0.75 to +1.25"]),
        ({"vanilla": [30, 31, 32], "fixed": [33, 31, 32]}, "3 seeds, that is within seed noise", []),
        ({"vanilla": [0], "fixed": [0]}, "fixed ties with it", []),
        ({"vanilla": [30], "fixed": [29, 40]}, "The closest is fixed, 1.00 BLEU below", []),
        (
            {"vanilla": [30, 34], "fixed": [31, 35.2], "norm": [32]},
            "among the systems with several seeds, fixed leads, 1.10 BLEU above the vanilla. Over 2 seeds",
            ["fixed scores 33.10 BLEU and the vanilla 32.00", "norm does better, at +2.00 BLEU (one seed)"],
        ),
        ({"vanilla": [30, 34], "fixed": [29, 33.2], "norm": [32]}, "several seeds, no training beats", ["norm does"]),
        ({"vanilla": [30, 34], "fixed": [31, 35.2], "norm": [31]}, "On news, fixed leads", ["one seed are not"]),
        ({"vanilla": [30], "fixed": [31], "random-order": [32]}, "random-order leads", ["is a control"]),
        (
            {"vanilla": [30, 30], "fixed": [32, 32.1], "random-order": [32.2, 31.5]},
            "fixed leads, 2.05 BLEU above the vanilla. Over 2 seeds, that is beyond",
            ["fixed differs from the control random-order by +0.20 BLEU (2 seeds, within seed noise)"],
        ),
        # Alone, each of these differences has p = 0.03.
        (
            {"vanilla": [30] * 5, "fixed": [30.5, 30.2, 30.9, 30.1, 30.8], "random-order": [30] * 5, "norm": [30] * 5},
            "Over 5 seeds, that is within",
            ["the control random-order by +0.50 BLEU (5 seeds, within seed noise)"],
        ),
    ],
)
def test_the_answer_claims_no_more_than_the_scores_show(scores, headline, details):
    rows = [
        {"system": system, "seed": seed, "test_set": "news", "bleu": bleu, "p_sign": 0.001, "p_bootstrap": 0.001}
        for system, by_seed in scores.items()
        for seed, bleu in enumerate(by_seed)
    ]
    found = answer(pd.DataFrame(rows), controls=["random-order"])
    assert headline in found.headline.replace("`", "")
    assert [text for text in details if text not in " ".join(found.details).replace("`", "")] == []


@pytest.mark.parametrize(
    "sides",
    [
        ("A [man] rides a horse[.]", "A [young woman] rides a horse[!]"),
        ("我喜欢[猫]。", "我[很]喜欢[狗]。"),
        ("", "[a]"),
    ],
)
def test_the_words_that_differ_are_marked(sides):
    marked = with_differences_marked(*(re.sub(r"[][]", "", side) for side in sides))
    assert tuple("".join(f"[{text}]" if mark else text for text, mark in spans) for spans in marked) == sides


@given(st.dictionaries(st.integers(1, 120), st.text("a 好1", max_size=30), min_size=1))
def test_bisection_finds_just_the_pairs_that_are_there(tmp_path_factory, texts):
    path, pairs = tmp_path_factory.getbasetemp() / "some.pairs", {n: Pair(n, texts[n], "b") for n in sorted(texts)}
    write_pairs(path, pairs.values())
    assert pairs_at(path, range(123)) == pairs and last_line(path) == max(texts)
