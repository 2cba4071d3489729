"""The criteria that read the text alone, and users' own scores."""

import math
from collections import Counter
from pkgutil import resolve_name

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcl.config.systems.rankings import Ranking
from sgcl.corpus.pairs import Pair, write_pairs
from sgcl.curriculum.criteria import TEXT_CRITERIA, sentences
from sgcl.curriculum.criteria.kneser_ney import KneserNey
from sgcl.curriculum.criteria.norm import vector_norms
from sgcl.curriculum.criteria.sentences import Sentences
from sgcl.errors import UserError
from sgcl.steps.ranking import read_scores
from tests.running import table

CRITERIA = {name: resolve_name(place) for name, place in TEXT_CRITERIA.items()}
SYMBOLS = ["</s>", "a", "b", "c", "a@@", "never"]


def encoded(texts):
    rows = [[*map(SYMBOLS.index, text.split()), 0] for text in texts]
    ends_word = np.array([not symbol.endswith("@@") for symbol in SYMBOLS])
    return Sentences(np.concatenate(rows).astype(np.uint16), np.array(list(map(len, rows)), np.int32), ends_word)


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(sentences, "_BLOCK", 2)


def test_length_and_rarity_count_words_and_not_subwords():
    # Of eight words, four are `a`, two `ab`, one `b` and one `c`.
    text = encoded(["a a@@ b", "a a b", "", "c a@@ b a"])
    assert CRITERIA["length"](text).tolist() == [2, 3, 0, 3]
    assert CRITERIA["rarity"](text) / math.log(2) == pytest.approx([1 + 2, 1 + 1 + 3, 0, 3 + 2 + 1])


def test_norm_sums_the_norms_of_gensims_vectors():
    from gensim.models import Word2Vec

    texts = ["a a@@ b", "a a b", "c"] * 30
    shuffled = [texts[index].split() for index in np.random.RandomState(0).permutation(90)]
    vectors = Word2Vec(shuffled, sg=1, vector_size=100, min_count=1, workers=1, seed=1).wv
    expected = [sum(np.linalg.norm(vectors[token]) for token in text.split()) for text in texts]
    assert CRITERIA["norm"](encoded(texts)) == pytest.approx(expected)
    assert (norms := vector_norms(encoded(texts)))[SYMBOLS.index("never")] == norms.max()


def grams_of(texts, order):
    padded = [["<s>"] * (order - 1) + text.split() + ["</s>"] for text in texts]
    return [tuple(row[start : start + order]) for row in padded for start in range(len(row) - order + 1)]


def kneser_ney(gram, texts, order):
    """Chen and Goodman's recursion, word for word."""
    if not gram:
        return 1 / len(SYMBOLS)
    seen = grams_of(texts, order)
    counts = Counter(seen if len(gram) == order else (one[1:] for one in {one[-len(gram) - 1 :] for one in seen}))
    followers = {one: count for one, count in counts.items() if one[:-1] == gram[:-1]}
    lower = kneser_ney(gram[1:], texts, order)
    if not followers:
        return lower
    return (max(counts[gram] - 0.75, 0) + 0.75 * len(followers) * lower) / sum(followers.values())


TEXTS = st.lists(st.lists(st.sampled_from("abc"), max_size=6).map(" ".join), min_size=1, max_size=6)


@given(TEXTS, TEXTS, st.integers(1, 4))
def test_the_language_model_is_the_textbooks(learnt, scored, order):
    found = KneserNey(encoded(learnt), order).log_probabilities(encoded(scored))
    assert np.exp(found) == pytest.approx([kneser_ney(gram, learnt, order) for gram in grams_of(scored, order)])


def test_the_language_models_probabilities_sum_to_one():
    model = KneserNey(encoded(["a b c", "a b a", "c b"]), 3)
    after = [model.log_probabilities(encoded([f"a b {symbol}"]))[2] for symbol in SYMBOLS]
    assert np.exp(after).sum() == pytest.approx(1)


def test_cross_entropy_is_per_word_and_never_scores_a_sentence_by_itself():
    texts = ["a a@@ b c", "a b"]
    expected = [
        -sum(math.log(kneser_ney(gram, [other], 4)) for gram in grams_of([text], 4)) / words
        for text, other, words in zip(texts, texts[::-1], [4, 3], strict=True)
    ]
    assert CRITERIA["cross-entropy"](encoded(texts)) == pytest.approx(expected)


@pytest.fixture
def scores_from(tmp_path):
    def read(content, lines=(1, 2, 3, 4)):
        """Cleaning has dropped the second pair."""
        write_pairs(tmp_path / "train.pairs", (Pair(line, "a", "b") for line in lines))
        np.save(tmp_path / "lines.npy", np.delete(lines, 1))
        (tmp_path / "mine.txt").write_bytes(content.encode())
        ranking = Ranking(file=str(tmp_path / "mine.txt"))
        read_scores.main(tmp_path / "train.pairs", tmp_path, ranking, tmp_path / "scores.tsv")
        return {int(row["line"]): float(row["score"]) for row in table(tmp_path / "scores.tsv")}

    return read


@pytest.mark.parametrize(
    "content",
    [
        "0.5\n7\n-3\n1e-9\n",
        "\ufeff0.5\r\n7\r\n-3\r\n1e-9",
        'My scores\n\nScore\n"0.5"\n\n −3 \n1E-9\n\n\n',
    ],
)
def test_own_scores_follow_the_input_lines_past_dropped_pairs(scores_from, content):
    assert scores_from(content) == {1: 0.5, 3: -3, 4: 1e-9}


@pytest.mark.parametrize("content", ["1\n2\n3\n4\n", "\n1\n2\n3\n4\n", "score\n1\n2\n3\n4\n"])
def test_scores_for_a_table_with_a_header_count_its_pairs_or_its_lines(scores_from, content):
    assert scores_from(content, lines=(2, 3, 4, 5)) == {2: 1, 4: 3, 5: 4}


def test_a_title_stands_for_the_header_of_a_table_with_empty_rows(scores_from):
    assert scores_from("score\n1\n2\n\n3\n4\n", lines=(2, 3, 5, 6)) == {2: 1, 5: 3, 6: 4}
    # The last score is for an empty row at the table's end, and must not shift the others.
    with pytest.raises(UserError, match="4 in all, but it has 5 below line 1"):
        scores_from("score\n1\n2\n3\n4\n0\n", lines=(2, 3, 4, 5))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n2\n3\n", "4 in all, but it has 3"),
        ("1\n2\n3\n4\n5\n", "4 in all, but it has 5"),
        ("NA\n2\n3\n4\n", "line 1: 'NA' is not a finite number"),
        ("score\n#N/A\n2\n3\n4\n", "line 2: '#N/A' is not a finite number"),
        ("score\n2\n3\n4\n", "it has 3 below line 1, which was taken for a title"),
        ("1\n2\nnan\n4\n", "mine.txt, line 3: 'nan' is not a finite number"),
        ("1\n2\n\n4\n", "mine.txt, line 3"),
        ("0,5\n2\n3\n4\n", "line 1: '0,5'.*a point for decimals"),
        ("1\t0.5\n2\t1\n3\t1\n4\t1\n", "Give one column"),
    ],
)
def test_faulty_scores_are_refused(scores_from, content, message):
    with pytest.raises(UserError, match=message):
        scores_from(content)
