"""Each shortcut in the text steps gives exactly what the library that it spares would."""

import contextlib
import functools
import io
import random
from collections import Counter

import pytest
from sacremoses import MosesDetokenizer, MosesTokenizer
from subword_nmt.learn_bpe import learn_bpe

from sgcl.corpus.reading import read_lines
from sgcl.corpus.subwords.subword_nmt_model import learn_codes
from sgcl.corpus.tokenization.moses import Detokenizer, Tokenizer
from sgcl.errors import UserError

LANGUAGES = ["en", "de", "fr", "it", "cs", "fi", "ga", "ja", "ko", "hi"]
PIECES = [
    *("a", "s", "l", "Bob", "é", "Ü", "7", "12", "٣", "²", "中", "は", "한", "कि", "𝒜", "Mr", "No", "z.B", "ssa"),
    *(".", ".", "..", ",", ",", "'", "'", "`", '"', "„", "“", "-", "@-@", "?", ":", "$", "(", ")", "%", "\\", "_"),
    *("Prof", "bzw", "Ph.D", "Art", "дом", "Ärger", "qqq", "%s"),
    *("&amp;", "&quot;", "<skipped>", "DOT", "MULTI", "\0", "\x01", "\x1f", "\xa0", "\u200b", "\n", "\t"),
]


@functools.cache
def awkward_sentences():
    chance = random.Random(1)
    pieces = PIECES + [" "] * (len(PIECES) // 2)
    return ["".join(chance.choices(pieces, k=chance.randrange(14))) for _ in range(1500)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_awkward_text_is_split_and_joined_as_moses_does(language):
    split_hyphens = language in ("de", "fr", "ja")
    ours, moses = Tokenizer(language, split_hyphens), MosesTokenizer(language)
    joiner, moses_joiner = Detokenizer(language), MosesDetokenizer(language)
    for sentence in awkward_sentences():
        words = moses.tokenize(sentence, aggressive_dash_splits=split_hyphens, escape=False)
        assert ours.words(sentence) == words, sentence
        for given in (words, sentence.split()):
            assert joiner.sentence(given) == moses_joiner.detokenize(given, unescape=False), given


@pytest.mark.parametrize("language", ["en", "de"])
def test_news_is_split_and_joined_as_moses_does(shared_data, language):
    ours, moses = Tokenizer(language, split_hyphens=True), MosesTokenizer(language)
    joiner, moses_joiner = Detokenizer(language), MosesDetokenizer(language)
    for sentence in read_lines(shared_data / f"wmt/plain/newstest2014.{language}"):
        words = moses.tokenize(sentence, aggressive_dash_splits=True, escape=False)
        assert ours.words(sentence) == words
        assert joiner.sentence(words) == moses_joiner.detokenize(words, unescape=False)


def codes_of_subword_nmt(counts, merges):
    codes = io.StringIO()
    with contextlib.redirect_stderr(io.StringIO()):
        learn_bpe([f"{word} {count}" for word, count in counts.items()], codes, merges, is_dict=True)
    return codes.getvalue()


@pytest.mark.parametrize("letters", ["a", "ab", "aab", "abc\\é𝒜<"])
def test_merges_are_those_of_subword_nmt_through_ties_and_runs_of_one_letter(letters):
    chance = random.Random(1)
    for _ in range(30):
        words = ["".join(chance.choices(letters, k=chance.randint(1, 12))) for _ in range(chance.randint(10, 80))]
        assert learn_codes(Counter(words), 150) == codes_of_subword_nmt(Counter(words), 150)


@pytest.mark.parametrize("counts", [{}, {"a": 9, "b": 9}, {"abc": 1}])
def test_text_without_a_repeated_pair_has_no_merges(counts):
    with pytest.raises(UserError, match="nothing to merge"):
        learn_codes(Counter(counts), 10)
