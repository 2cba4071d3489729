"""Tokenizing, BPE and their inverses."""

import html
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcl.config.text import PART_BREAK, Text
from sgcl.corpus.cleaning.misalignment import find_slips
from sgcl.corpus.reading import read_lines
from sgcl.corpus.subwords.segmentation import in_parts, join_subwords
from sgcl.corpus.subwords.subword_nmt_model import learn_codes, segmenter
from sgcl.corpus.tokenization.markers import CONTROL_SYMBOLS
from sgcl.corpus.tokenization.tokenizer import detokenizer, tokenizer
from sgcl.nmt.decoding.searching import translate
from sgcl.runtime.parallel import map_chunks

Moses = partial(Text, reversible=False)
AWKWARD = ["@@", "a@@", "@@@", "@@a", "@", "<unk>", "</s>", "<pad>", "a<s>", "|||", "&amp;", "NA", "</w>", "x" * 250]


def program(name, *words, text):
    done = subprocess.run([Path(sys.executable).with_name(name), *words], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def segment(tmp_path_factory):
    codes = tmp_path_factory.mktemp("bpe") / "codes"
    codes.write_text(learn_codes(Counter(dict.fromkeys(AWKWARD, 5)), 100))
    return segmenter(codes)


@given(st.lists(st.sampled_from(AWKWARD) | st.text("@a<s>/", min_size=1, max_size=8), max_size=8))
def test_any_words_come_back_from_their_subwords(segment, words):
    subwords = segment(" ".join(words))
    assert join_subwords(" ".join(subwords)) == words
    assert not set(subwords) & set(CONTROL_SYMBOLS)


def test_words_and_subwords_are_those_of_the_commands(shared_data, tmp_path):
    lines = list(read_lines(shared_data / "multi30k/val.de.gz"))
    words = list(map(tokenizer("de", Moses(split_hyphens=True)), lines))
    escaped = program("sacremoses", "-q", "-l", "de", "tokenize", "-a", text="\n".join(lines))
    assert words == html.unescape(escaped).splitlines()
    codes = tmp_path / "codes"
    codes.write_text(learn_codes(Counter(" ".join(words).split()), 500))
    assert codes.read_text() == program("subword-nmt", "learn-bpe", "-s", "500", text="\n".join(words))
    theirs = program("subword-nmt", "apply-bpe", "-c", codes, text="\n".join(words)).splitlines()
    assert [" ".join(subwords) for subwords in map(segmenter(codes), words)] == theirs


@pytest.mark.parametrize(
    ("language", "settings", "sentence"),
    [
        ("en", Moses(), 'She said, "It isn\'t R & D (yet)."'),
        ("de", Moses(split_hyphens=True), "Ein T-Shirt, z.B. in Grün."),
        ("zh", Moses(), "我有3个iPhone 12，他说：“你好！”"),
        ("zh-CN", Moses(normalize_punctuation=True), "汤姆住在New York。"),
        ("ja", Moses(), "私は学生です。"),
        ("hi", Moses(), "मैं स्कूल जाता हूँ"),
        ("en", Moses(tokenize=False), "it 's &amp; stays , as is ."),
    ],
)
def test_detokenizing_restores_the_sentence(language, settings, sentence):
    assert detokenizer(language, settings)(tokenizer(language, settings)(sentence).split()) == sentence


def test_chinese_is_segmented_and_entities_are_left_alone():
    assert tokenizer("zh", Moses())("我们喜欢北京。") == "我们 喜欢 北京 。"
    assert tokenizer("en", Moses(lowercase=True))("Mr. X <b> & |") == "mr. x < b > & |"
    assert detokenizer("en", Moses())(["a", "&amp;", "b"]) == "a &amp; b"


@pytest.mark.parametrize("language", ["zh", "en"])
def test_one_enormous_word_loses_no_character(segment, language):
    word = "龘x" * 50_000
    assert "".join(join_subwords(" ".join(segment(tokenizer(language, Moses())(word))))) == word


@given(st.lists(st.lists(st.sampled_from(["a", "b@@", ".", "c"]), max_size=30), max_size=10), st.integers(1, 12))
def test_each_source_gets_one_translation_in_order_however_long(sentences, longest):
    def copying_search(sources):
        assert all(0 < len(source) <= longest for source in sources)
        return [[source] for source in sources]

    found = translate(copying_search, [in_parts(sentence, longest, Moses()) for sentence in sentences], batch_tokens=20)
    assert [candidate.split() for [candidate] in found] == sentences


def test_a_long_sentence_is_cut_at_a_full_stop_or_else_between_words():
    parts = in_parts(["a", ".", "b", "c", "d@@", "e@@", "f", "g"], 4, Moses())
    assert parts.split(PART_BREAK) == ["a .", "b c", "d@@ e@@ f g"]
    parts = in_parts(["a", "￭.", "b", "好", "。", "好@@", "c"], 4, Moses(reversible=True))
    assert parts.split(PART_BREAK) == ["a ￭.", "b 好 。", "好@@ c"]


def test_the_parallel_map_keeps_the_order_and_reads_little_ahead():
    read = []
    results = map_chunks(sum, (read.append(number) or number for number in range(1000)), processes=2, size=10)
    assert next(results) == 45 and len(read) <= 100
    assert list(results) == [sum(range(start, start + 10)) for start in range(10, 1000, 10)]


@pytest.mark.parametrize(
    "files",
    [("multi30k/train.en.gz", "multi30k/train.de.gz"), ("wmt/plain/newstest2017.zh", "wmt/plain/newstest2017.en")],
)
def test_sides_that_slip_by_a_line_are_found_and_aligned_ones_are_not(shared_data, files):
    source, target = (np.array([len(line) for line in read_lines(shared_data / name)]) for name in files)
    assert not find_slips(np.column_stack([source, target]))
    slipped = np.insert(np.delete(target, 1700), 1200, 40)
    [slip] = find_slips(np.column_stack([source, slipped]))
    assert slip.offset == 1 and (slip.first, slip.last) == pytest.approx((1200, 1700), abs=10)
