"""Reversible text comes back as it was, through either subword model, and has no needless unknown subword."""

import functools
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses import MosesTokenizer
from sentencepiece import SentencePieceProcessor

from sgcl import bundle
from sgcl.config.files.loading import load_experiment
from sgcl.config.text import Bpe, Text
from sgcl.corpus.pairs import TYPOGRAPHIC_SPACES, Pair, composed, plain_spaced, read_pairs, single_spaced, write_pairs
from sgcl.corpus.reading import read_lines
from sgcl.corpus.subwords import sentencepiece_model
from sgcl.corpus.subwords.segmentation import in_parts, plain_text_writer, segmenter
from sgcl.corpus.subwords.unknown_subwords import as_model_reads
from sgcl.corpus.subwords.vocabulary import read_dictionary
from sgcl.corpus.text_form import TextForm
from sgcl.corpus.tokenization.markers import CONTROL_SYMBOLS
from sgcl.corpus.tokenization.text_revisions import revision
from sgcl.corpus.tokenization.tokenizer import count_reversible_words, detokenizer, tokenizer
from sgcl.errors import UserError
from sgcl.metrics.round_trip import round_trip
from sgcl.results import layout
from sgcl.steps.text import binarize, learn_bpe, segment_set

MOSES, REVERSIBLE, PIECES = Text(reversible=False), Text(), Text(pieces=True)
AS_RELEASED = Text(no_break_spaces=False, compose_accents=False)
MODELS = ["subword-nmt", "sentencepiece"]
AWKWARD = [
    *("@@", "@", "@-@", "<unk>", "</s>", "</w>", "<0x41>", "￭", "␣", "␛", "␛41", "▁", "▅", "DOTMULTI", "\0", "\x7f"),
    *(" ", " ", "\t", "\u2028", "\ufeff", "\ufffd", "\u0301", "\u200d", "👨‍👩‍👧", "❤️", "🇫🇷", "...", ".", ",", "'", "-"),
    *("\u00a0", "\u202f", "\u3000", "␛C2␛A0"),
    *("a", "Mr", "1", "é", "我们", "。", "の", "ไทย", "ང་", "한"),
]
ANY_TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=12).map("".join)
cached_tokenizer, cached_segmenter = functools.cache(tokenizer), functools.cache(segmenter)


def text_for(model, text=REVERSIBLE):
    return text.model_copy(update={"pieces": model.suffix == ".model"})


def trained(folder, sentences, text, settings):
    """The subword model and the dictionary that the steps make of `sentences`."""
    tokenize, model = cached_tokenizer("en", text), folder / Path(layout.codes(settings.model, "source")).name
    text = text_for(model, text)
    write_pairs(folder / "words", (Pair(1, words, words) for words in map(tokenize, sentences)))
    learn_bpe.main(folder / "words", text, settings, 1, model, folder / "target")
    segment = segmenter(model, text)
    subwords = (" ".join(segment(pair.source)) for pair in read_pairs(folder / "words"))
    write_pairs(folder / "subwords", (Pair(1, one, one) for one in subwords))
    binarize.main(folder / "subwords", text, settings, 1, folder / "binarized", [model, model])
    return model, folder / "binarized/dict.source.txt"


@pytest.fixture(scope="module", params=MODELS)
def awkward_model(request, tmp_path_factory):
    sentences = [f"{left}{right} {left}" for left in AWKWARD[::2] for right in AWKWARD[1::2]] * 2
    sentences.append(f"a{TYPOGRAPHIC_SPACES}a")
    settings = Bpe(merges=300, model=request.param)
    model, dictionary = trained(tmp_path_factory.mktemp("bpe"), sentences, REVERSIBLE, settings)
    return model, read_dictionary(dictionary)


@functools.cache
def cached_processor(model):
    return SentencePieceProcessor(model_file=str(model))


@functools.cache
def cached_cutter(language, text, model):
    return TextForm(source=language, target=language, text=text, max_subwords=9).cutter("source", model, None)


def comes_back(sentence, language, text, model, dictionary):
    text = text_for(model, text)
    subwords = cached_segmenter(model, text, dictionary)(cached_tokenizer(language, text)(sentence))
    assert plain_text_writer(language, text)(" ".join(subwords)) == composed(single_spaced(sentence))
    assert not set(subwords) & set(CONTROL_SYMBOLS)
    assert model.suffix == ".txt" or set(subwords) <= dictionary
    if text.pieces:
        whole = cached_processor(model).encode(composed(single_spaced(sentence)), out_type=str)
        assert subwords == whole or "▁" in sentence
        assert cached_cutter(language, text, model)(sentence) == subwords


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", REVERSIBLE),
        ("fr", Text(reversible=True, split_hyphens=True)),
        ("zh", REVERSIBLE),
        ("zh", Text(reversible=True, tokenize=False)),
    ],
)
@given(ANY_TEXT)
def test_any_text_comes_back(awkward_model, language, text, sentence):
    comes_back(sentence, language, text, *awkward_model)


@pytest.mark.parametrize("run", ["x", "龘x", ".", "é-", "\u0301", "🇫", "@", "ก"])
def test_a_very_long_run_comes_back(awkward_model, run):
    comes_back(run * 3000, "en", REVERSIBLE, *awkward_model)


@pytest.fixture(scope="module")
def ntrex_words(shared_data):
    found = []
    for path in sorted((shared_data / "ntrex").glob("*.txt")):
        # Each language's own tokenizer would take a fifth of a second to build.
        language = path.stem if path.stem in ("fra", "zho-CN") else "en"
        found += [(line, cached_tokenizer(language, REVERSIBLE)(line)) for line in read_lines(path)]
    return found


def test_every_line_of_ntrex_comes_back(ntrex_words, awkward_model):
    text = text_for(awkward_model[0])
    segment, plain = cached_segmenter(awkward_model[0], text), plain_text_writer("en", text)
    assert len(ntrex_words) == 21 * 300
    for line, words in ntrex_words:
        assert plain(" ".join(segment(words))) == composed(single_spaced(line))


@pytest.mark.parametrize(
    ("language", "sentence", "words"),
    [
        ("en", 'Mr. Li isn\'t ("here"), at 10:30.', 'Mr. Li isn ￭\'t (￭ "￭ here ￭" ￭) ￭, at 10 ￭:￭ 30 ￭.'),
        ("fr", "L’eau de l'étang", "L ￭’￭ eau de l'￭ étang"),
        ("en", "Ọ̀rẹ́ mi, کتاب‌ها، ශ්‍රී!", "Ọ̀rẹ́ mi ￭, کتاب‌ها ￭، ශ්‍රී ￭!"),
        ("en", "We👨‍👩‍👧 ❤️it", "We ￭👨‍👩‍👧 ❤️￭ it"),
        ("zh", "我们喜欢北京的 café。", "我们 喜欢 北京 的 ␣ café 。"),
        ("en", "我们喜欢北京。", "我们 喜欢 北京 。"),
        ("ja", "私は学生です。はい", "私は学生です 。 はい"),
        ("en", "ང་ད་རིས། ไปโรงเรียน (ไทย)", "ང་ད་རིས ￭། ไปโรงเรียน (￭ ไทย ￭)"),
    ],
)
def test_words_stay_whole_and_punctuation_takes_the_joiners(language, sentence, words):
    assert cached_tokenizer(language, REVERSIBLE)(sentence) == words


def test_the_words_are_those_of_moses(shared_data):
    moses, tokenize = MosesTokenizer("en"), cached_tokenizer("en", REVERSIBLE)
    for line in read_lines(shared_data / "ntrex/eng.txt"):
        assert tokenize(line).replace("￭", "").split() == moses.tokenize(line, escape=False)


def test_words_are_counted_by_their_script():
    assert [count_reversible_words(words) for words in ("a ￭, b", "北京 的 ␣ café", "ไปโรงเรียน ￭!", "")] == [3, 3, 5, 0]


def test_bytes_that_a_model_garbles_leave_one_valid_line():
    assert plain_text_writer("en", REVERSIBLE)("￭a ␛C3@@ ␛A9@@ ␛E2@@ ␣ ␛0A@@ b ␛@@ c￭") == "a é b c"
    assert plain_text_writer("en", PIECES)("▁a ▁ <0xC3> <0xA9> <0xE2> <0x0A> b <unk> <id:7> ▁c@@ ▁") == "a é b c@@"


@pytest.mark.parametrize("text", [MOSES, REVERSIBLE])
def test_a_subword_that_training_never_saw_is_cut_further(tmp_path, text):
    model, dictionary = trained(tmp_path, ["abc abc abd abd", "ax bx"], text, Bpe(merges=3))
    write_pairs(tmp_path / "test", [Pair(1, "abx", "")])
    for given_dictionary, subwords in ((None, "ab@@ x"), (dictionary, "a@@ b@@ x")):
        segment_set.main(tmp_path / "test", model, text, 250, tmp_path / "cut", given_dictionary)
        assert next(read_pairs(tmp_path / "cut")).source == subwords


def test_a_model_reads_a_character_in_the_form_that_it_knows():
    known = {"a@@", "b@@", "x", "<unk>"}
    assert as_model_reads(["ab@@", "x@@", "a", "yz"], known) == ["a@@", "b@@", "x", "a@@", "yz"]
    assert as_model_reads(["ab@@"] * 400, known) == ["ab@@"] * 400


@pytest.mark.parametrize("name", MODELS)
def test_known_characters_are_known_in_any_position(tmp_path, name):
    model, path = trained(tmp_path, ["abc abc abd abd", "ax bx ,"], REVERSIBLE, Bpe(model=name))
    segment, tokenize = segmenter(model, text_for(model), read_dictionary(path)), cached_tokenizer("en", REVERSIBLE)
    words = [first + second + third for first in "abcdx," for second in "abcdx," for third in ("", *"abcdx,")]
    assert set(segment(tokenize(" ".join(words)))) <= read_dictionary(path)


def test_sentencepiece_cuts_a_piece_that_training_never_saw(tmp_path):
    model, _ = trained(tmp_path, ["abc abc abd abd", "ax bx"], REVERSIBLE, Bpe(model="sentencepiece"))
    assert "▁ab" in map(SentencePieceProcessor(model_file=str(model)).id_to_piece, range(270))
    assert segmenter(model, PIECES)("abx abc") == ["▁", "a", "b", "x", "▁abc"]


def test_long_sentences_of_pieces_break_after_a_sentence_or_else_a_word():
    assert in_parts("▁a . ▁b c d ▁e f g h".split(), 4, PIECES) == "▁a .  ▁b c d  ▁e f g h"  # noqa: SIM905


@pytest.mark.parametrize("merges", [1, 200, 10**10])
def test_the_subwords_are_the_pieces_of_sentencepiece(shared_data, tmp_path, merges):
    lines = list(read_lines(shared_data / "ntrex/deu.txt"))[:50]
    model, _ = trained(tmp_path, lines, REVERSIBLE, Bpe(merges=merges, model="sentencepiece"))
    theirs, segment = SentencePieceProcessor(model_file=str(model)), segmenter(model, PIECES)
    if merges < 1000:
        assert len(theirs) == 257 + len(set(" ".join(map(plain_spaced, lines)))) + merges
        assert sentencepiece_model.count_merges(model) == merges
    for line in map(plain_spaced, lines):
        assert segment(cached_tokenizer("en", REVERSIBLE)(line)) == theirs.encode(line, out_type=str)


def test_sentencepiece_keeps_the_commonest_words_of_too_many(monkeypatch):
    monkeypatch.setattr(sentencepiece_model, "MOST_CHARACTERS", 5)
    model = SentencePieceProcessor(model_proto=sentencepiece_model.learn_model(["ab ab ab cd cd ef"], 10))
    assert model.encode("ab cd e", out_type=str) == ["▁ab", "▁cd", "▁", "<0x65>"]


def test_a_damaged_model_and_an_empty_corpus_are_refused(tmp_path):
    (tmp_path / "model").write_bytes(sentencepiece_model.learn_model(["ab ab"], 10)[:100])
    with pytest.raises(UserError, match="is damaged"):
        segmenter(tmp_path / "model", PIECES)
    with pytest.raises(UserError, match="no text"):
        sentencepiece_model.learn_model([""], 10)


def test_only_presets_of_a_publication_lack_reversible_text_and_all_drop_leaks():
    corpus = [("data", {"source": "en", "target": "de", "synthetic": {}})]
    for name, file in bundle.presets().items():
        if name != "fine-tune":
            experiment = load_experiment([file], corpus * name.startswith(("starter", "low", "auto")))
            assert experiment.text.reversible != (name == "multi30k" or name.startswith("wmt")), name
            assert experiment.cleaning.leaks


@pytest.mark.parametrize("text", [REVERSIBLE, Text(lowercase=True, tokenize=False)])
def test_a_model_reads_a_plain_space_for_a_kind_that_it_never_saw(tmp_path, text):
    model, path = trained(tmp_path, ["ab\u00a0ab ab"], text, Bpe())
    segment, tokenize = segmenter(model, text, read_dictionary(path)), tokenizer("en", text)
    assert segment(tokenize("ab\u202fab\u00a0ab")) == ["ab", "ab", "␛C2␛A0", "ab"]


def test_a_released_model_gets_a_plain_space():
    assert tokenizer("fr", AS_RELEASED)("«\u00a0Oui\u202f!") == "« Oui !"


def test_sentencepiece_has_reversible_text():
    demo, sentencepiece = [bundle.presets()["demo"]], ("bpe.model", "sentencepiece")
    assert load_experiment(demo, [sentencepiece]).text == PIECES
    with pytest.raises(UserError, match="cannot be false with"):
        load_experiment(demo, [sentencepiece, ("text.reversible", False)])


def test_lower_casing_follows_the_language_except_in_an_old_model():
    text = Text(tokenize=False, lowercase=True)
    assert tokenizer("tr", text)("İstanbul çok Işıklı") == "istanbul çok ışıklı"
    assert (
        tokenizer("tr", text.model_copy(update={"revision": 1}))("İstanbul çok Işıklı") == "i\u0307stanbul çok işıklı"
    )
    assert tokenizer("en", text)("I") == "i"
    assert [revision("tr", text), revision("az-Latn", text), revision("tr", MOSES), revision("en", text)] == [
        2,
        2,
        1,
        1,
    ]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("learnt", "expected"), [("café", "café"), ("cafe\u0301", "cafe\u0301")])
def test_an_input_is_composed_unless_the_model_learnt_its_accents_apart(tmp_path, name, learnt, expected):
    model, _ = trained(tmp_path, [f"{learnt} {learnt}"], AS_RELEASED, Bpe(model=name))
    form = TextForm(source="fr", target="fr", text=text_for(model, AS_RELEASED), max_subwords=9)
    assert form.cutter("source", model, None)("cafe\u0301") == ["▁" * (name == "sentencepiece") + expected]


def test_spaces_in_chinese_are_removed_on_request():
    text = Text(remove_chinese_spaces=True, reversible=False)
    assert tokenizer("zh", text)("我 们 喜 欢 New York 。") == "我们 喜欢 New York 。"
    assert tokenizer("zh", MOSES)("我 们") == "我 们"
    assert detokenizer("zh", text)(["喜欢", "New", "York", "。"]) == "喜欢New York。"


def test_a_lossy_round_trip_is_reported_with_its_cure():
    lossy = ["L’eau de l’étang est froide aujourd’hui."]
    assert round_trip(lossy, "fr", REVERSIBLE) == (pytest.approx(100), 1, None)
    assert round_trip(lossy, "fr", MOSES).warning.endswith("Set `text.reversible: true`.")
    normalized = Text(reversible=True, normalize_punctuation=True)
    assert round_trip(lossy, "fr", normalized).warning.endswith("Set `text.normalize_punctuation: false`.")
    assert round_trip(["Il fait beau, dit-il."], "fr", MOSES).warning is None
    assert round_trip(["Oui"], "fr", MOSES).warning is None
    assert "100% of the validation set with wrong spaces" in round_trip(["རྫོང་ཁ་འདི་ལེགས་ཤོམ་ཨིན།"], "dz", MOSES).warning
