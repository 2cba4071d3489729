"""The statistics that sgcl counts itself, against sacreBLEU's."""

import random
import sys
from itertools import product

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF

from sgcl.corpus.reading import read_lines
from sgcl.metrics.ngrams import clipped_matches
from sgcl.metrics.recovery import recovery_scorer
from sgcl.metrics.scorer import reference_streams
from sgcl.metrics.statistics import BleuStatistics, ChrfStatistics
from sgcl.metrics.tokens import words_of_13a

# So few pieces repeat often, which is where matches are clipped.
PIECES = [
    *("a", "a", "A", "b", "İ", "Σ", "ß", "7", "12", "٣", "中", "文", "は", "𝒜", "\ud800", "\0", "\x01", "\x1f"),
    *(".", ",", "-", "'", "“", "$", "(", "&amp;", "&quot;", "<skipped>", "\xa0", "\u200b", "\u3000", "\n", "\t"),
    *[" "] * 15,
]


def awkward_lists(seed, sentences=300):
    """Up to three references and four candidates for each sentence, all made by dropping pieces from one text."""
    rng, hypotheses, references = random.Random(seed), [], []
    for _ in range(sentences):
        pieces = rng.choices(rng.sample(PIECES, rng.choice([4, len(PIECES)])), k=rng.randrange(30))
        texts = ["".join(piece for piece in pieces if rng.random() < 0.85) for _ in range(7)]
        hypotheses += (candidates := texts[3 : rng.randint(4, 7)])
        references += [tuple(texts[: rng.randint(1, 3)])] * len(candidates)
    return hypotheses, references


def rows_of_sacrebleu(metric, hypotheses, references):
    return metric._extract_corpus_statistics(hypotheses, reference_streams(references))


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("tokenizer", ["13a", "none", "intl", "zh", "char"])
def test_bleu_on_awkward_text(tokenizer, lowercase):
    given = awkward_lists(f"{tokenizer}{lowercase}")
    expected = rows_of_sacrebleu(BLEU(lowercase, force=True, tokenize=tokenizer), *given)
    assert BleuStatistics(tokenizer, "en", lowercase)(*given).tolist() == expected


@pytest.mark.parametrize("lowercase", [False, True])
def test_chrf_on_awkward_text(lowercase):
    given = awkward_lists(lowercase)
    assert ChrfStatistics("en", lowercase)(*given).tolist() == rows_of_sacrebleu(CHRF(lowercase=lowercase), *given)


@pytest.mark.parametrize(("name", "tokenizer"), [("newstest2014.de", "13a"), ("newstest2017.zh", "zh")])
def test_news_in_several_batches(shared_data, name, tokenizer):
    lines = list(read_lines(shared_data / "wmt/plain" / name))[:800]
    given = (
        [one[: len(one) // 2] + other[40:] for one, other in zip(lines, reversed(lines), strict=True)],
        [*zip(lines)],
    )
    assert BleuStatistics(tokenizer, "en", False)(*given).tolist() == rows_of_sacrebleu(
        BLEU(tokenize=tokenizer), *given
    )
    assert ChrfStatistics("en", False)(*given).tolist() == rows_of_sacrebleu(CHRF(), *given)


@pytest.mark.parametrize(
    "texts",
    [
        ["".join(pieces) for length in range(7) for pieces in product("a7.-(", repeat=length)],
        [f"a{character}b 7{character}7 .{character}," for character in map(chr, range(0x3100))],
        [*("a" * length + end for length in range(5, 11) for end in ("", "b", "\0", "é")), "&amp;lt; &amp;quot; &gt;"],
        [" ".join(map("".join, product(["ab", "abcdefgh", "ü" * 4, "x"], repeat=length))) for length in (1, 3, 5, 5)],
    ],
    ids=["points, dashes and digits", "each character", "around eight bytes", "many long words"],
)
def test_tokens_are_those_of_13a(texts):
    expected = [line.split() for line in map(BLEU().tokenizer, texts)]
    numbers, lengths = words_of_13a(texts)
    assert lengths.tolist() == list(map(len, expected))
    pairs = set(zip(numbers.tolist(), (token for line in expected for token in line), strict=True))
    assert len(pairs) == len(dict(pairs)) == len({token for _, token in pairs})


def test_no_white_space_lies_beyond_the_ideographic_space():
    assert len("".join(map(chr, range(0x3001, sys.maxunicode + 1))).split()) == 1


def test_numbers_too_large_to_pack_give_the_same_matches():
    rng = np.random.default_rng(0)
    texts = rng.integers(2, 5, 400), np.full(8, 50), np.arange(8) % 2
    matches = clipped_matches(*texts, references=4, orders=4)
    assert matches.all() and (clipped_matches(texts[0] << 53, *texts[1:], references=4, orders=4) == matches).all()


@pytest.mark.parametrize("smoothing", ["add-k", "exp", "floor", "none"])
@pytest.mark.parametrize(("language", "tokenize", "lowercase"), [("de", "13a", False), ("zh", "zh", True)])
def test_recovery_equals_sentence_score(smoothing, language, tokenize, lowercase):
    hypotheses, references = awkward_lists(smoothing, sentences=150)
    firsts = [texts[0] for texts in references]
    theirs = BLEU(lowercase, tokenize=tokenize, smooth_method=smoothing, effective_order=True)
    expected = [
        min(100, theirs.sentence_score(one, [first]).score) for one, first in zip(hypotheses, firsts, strict=True)
    ]
    assert recovery_scorer("bleu", language, lowercase, smoothing)(hypotheses, firsts) == expected
