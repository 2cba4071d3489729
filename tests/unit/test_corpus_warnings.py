"""What reading and cleaning tell the user about a corpus."""

import pytest

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.pairs import Pair, write_pairs
from sgcl.corpus.prepared_text import preparation_warnings, undone
from sgcl.corpus.reading import read_lines
from sgcl.steps.text import clean_corpus


@pytest.mark.parametrize(
    ("text", "setting", "step", "restored"),
    [
        ("It&apos;s R&D; &#91;really&#93;", "`undo: escaping`", "escaping", "It's R&D; [really]"),
        ("un@@ believ@@ able", "`undo: subwords`", "subwords", "unbelievable"),
        ("▁so ▁un believ able", "`undo: subwords`", "subwords", "so unbelievable"),
        ("Well , it works .", "`text.tokenize: false`", "", "Well , it works ."),
    ],
)
def test_prepared_text_gets_a_warning_whose_setting_mends_it(text, setting, step, restored):
    pair = Pair(7, "Plain text.", text)
    [warning] = preparation_warnings([pair], expects_tokenized=False)
    assert warning.startswith("line 7:") and setting in warning
    assert undone(pair, [step]) == Pair(7, "Plain text.", restored)
    assert not list(preparation_warnings([undone(pair, [step])], expects_tokenized=True))


def test_raw_news_gets_no_warning(shared_data):
    for path in (shared_data / "ntrex").glob("*.txt"):
        pairs = [Pair(1, line, line) for line in read_lines(path)]
        assert not list(preparation_warnings(pairs, expects_tokenized=False)), path.name


def test_cleaning_shows_what_it_drops_much_of_and_the_faults_that_it_keeps(tmp_path, caplog):
    sides = [("A cat.", "Eine Katze.")] * 3 + [("<url>a</url>", "b"), ("A dog.", "__NULL__")]
    write_pairs(corpus := tmp_path / "train.pairs", (Pair(line, *pair) for line, pair in enumerate(sides, 1)))
    clean_corpus.main(corpus, [], [], ["en", "de"], Text(tokenize=False), Cleaning(), 1, tmp_path / "a", tmp_path / "b")
    markup, placeholders, duplicates = caplog.messages
    assert "`cleaning.markup: true`" in markup and "line 4: '<url>a</url>'" in markup
    assert "`cleaning.placeholders: true`" in placeholders and "line 5" in placeholders
    assert "`duplicates` dropped 2 of 5 pairs (40%)" in duplicates and "line 2: 'A cat.'" in duplicates


@pytest.mark.parametrize(("removes", "is_segmented"), [(False, True), (True, True), (False, False)])
def test_segmented_chinese_gets_a_warning_until_its_spaces_are_removed(tmp_path, caplog, removes, is_segmented):
    sentence = " ".join(["我们", "今天", "去", "学校"]) if is_segmented else "新闻 我们今天去学校"
    write_pairs(corpus := tmp_path / "train.pairs", [Pair(1, sentence, "we go to school")])
    text = Text(remove_chinese_spaces=removes)
    clean_corpus.main(corpus, [], [], ["zho", "en"], text, Cleaning(), 1, tmp_path / "a", tmp_path / "b")
    assert ("`text.remove_chinese_spaces: true`" in caplog.text) == (is_segmented and not removes)
