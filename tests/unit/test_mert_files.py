"""Lists and weights as decoders and people write them."""

import gzip
import math
import os

import numpy as np
import pytest

from sgcl.errors import UserError
from sgcl.mert import Lists, read_lists, read_weights, write_weights
from sgcl.mert.kbest.fields import read_columns
from sgcl.mert.kbest.list_files import read_into, write_lists
from sgcl.mert.kbest.packed_texts import PackedTexts
from sgcl.mert.kbest.weight_files import in_form_of

LABELS = ["LM0", "TM0", "TM0"]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("0 ||| {} ||| LM0= -1 TM0= 2 3e-1 ||| -4", LABELS),
        ("0 ||| {} ||| LM0=-1 TM0=2 0.3 ||| -4 ||| 0-0 1-1 ||| 0=0", LABELS),
        ("0||| {}  ||| lm: -1 tm: 2 .3 ||| -4", ["lm", "tm", "tm"]),
        ("0 ||| {} ||| -1 2 0.3", ["", "", ""]),
        ("0\t|||\t{}\t|||\t-1\t2\t0.3\t|||\t-4", ["", "", ""]),
        ("0 ||| {} ||| 0-0 1-1 ||| WordScores= -1 -2 ||| LM0= -1 TM0= 2 0.3 ||| -4", LABELS),
        ("0 ||| {} ||| 0.9,0.1 1e-05,1 ||| LM0= -1 TM0= 2 0.3 ||| -4", LABELS),
        ("0 ||| {} ||| 5gram= -1 TM0= 2 0.3 ||| -4", ["5gram", "TM0", "TM0"]),
    ],
    ids=["Moses", "more fields", "old Moses", "Z-MERT", "tabs", "word scores", "soft alignment", "odd label"],
)
@pytest.mark.parametrize("texts", [["a b", "", "x ||| y", "|||", "12"], ["x ||| 7", "12"], ["", "a"]])
def test_each_dialect_keeps_text_as_text(saved, line, labels, texts):
    lists = read_lists(saved("".join(f"{line.format(text)}\n" for text in texts)))
    assert (lists.texts, lists.labels) == (texts, labels)
    assert lists.features.tolist() == [[-1, 2, 0.3]] * len(texts)


def test_line_ends_a_mark_a_title_empty_rows_and_compression_change_nothing(saved):
    rows = ["0 ||| a\u2028b ||| F0= 1 ||| 1", "1 ||| ü ||| F0= 2 ||| 2"]
    assert read_lists(saved("0 ||| a ||| 1\r\n \r\n 0\t|||  b\xa0 c\t|0-1| |||\t2\r\n")).texts == ["a", "b\xa0c"]
    for content in ["\ufeff" + "\r\n".join(rows), "My lists\n\n" + "\n\n".join(rows) + "\n\n"]:
        for path in (saved(content), saved(gzip.compress(content.encode()), "lists.gz")):
            lists = read_lists(path)
            assert lists.texts == ["a b", "ü"] and lists.features.tolist() == [[1], [2]]


def test_several_lists_are_pooled_by_sentence(saved):
    paths = [saved(f"1 ||| {name}1 ||| 1\n0 ||| {name}0 ||| 2\n", name) for name in "ab"]
    assert read_lists(paths).texts == ["a0", "b0", "a1", "b1"]


def test_fairseqs_scores_become_natural_logarithms(saved):
    output = (
        "2024-01-01 | INFO | fairseq_cli.generate | loading\n"
        "S-1\tzwei\nT-1\ttwo\nH-1\t-1.0\ttw@@ o\nD-1\t-1.0\ttwo\nP-1\t-0.5 -2.0 -0.5\n"
        "S-0\teins\nH-0\t-2.0\t\nD-0\t-2.0\t\nP-0\t-2.0\nGenerate test with beam=1: BLEU4 = 0.00\n"
    )
    lists = read_lists(saved(output))
    assert (lists.texts, lists.labels) == (["", "two"], ["PerWord0", "Total0"])
    assert lists.features == pytest.approx(math.log(2) * np.array([[-2, -2], [-1, -3]]))


@pytest.mark.parametrize(
    ("rest", "references", "complaint"),
    [
        ("2 ||| b ||| F0= 1 2 ||| 0", None, "line 2: this is sentence 2, but sentence 1 is missing"),
        ("1 ||| b ||| F0= 1 ||| 0", 2, r"line 2: the features change from 2 \(F0\) to 1"),
        ("1 ||| b ||| F0= 1 nan ||| 0", 2, "line 2: 'nan' is not a finite number"),
        ("1 ||| b ||| F0= 1 2,5 ||| 0", 2, "line 2: '2,5' is not a finite number"),
        ("1 ||| b ||| F0= 1 2 ||| 0", 1, "line 2: sentence 1 has no reference"),
        ("1 ||| b ||| F0= 1 2 ||| 0", 3, "line 2: sentence 1 is the last, but the references have 3 lines"),
        ("1 ||| b ||| F0= 1", 2, "line 2: expected a sentence number"),
    ],
)
def test_a_fault_is_refused_with_file_and_line(saved, rest, references, complaint):
    with pytest.raises(UserError, match=f"lists.txt, {complaint}"):
        read_lists(saved(f"0 ||| a ||| F0= 1 2 ||| 0\n{rest}\n", "lists.txt"), references)


@pytest.mark.parametrize(
    ("first", "complaint"),
    [
        ("0 ||| a ||| F0= 1 2,5 ||| 0", "'2,5' is not a finite number"),
        ("0 ||| a ||| F0= 1 -Infinity ||| 0", "'-Infinity' is not a finite number"),
        ("0 ||| a ||| 1 None ||| 0", "'None' is not a finite number"),
        ("0 ||| a ||| F0= ||| 0", "the features have no values"),
        ("-1 ||| a ||| F0= 1 2 ||| 0", "expected a sentence number"),
        (f"{10**20} ||| a ||| F0= 1 2 ||| 0", "the sentence number is longer than the limit"),
    ],
)
def test_a_damaged_first_line_passes_neither_for_text_nor_for_a_title(saved, first, complaint):
    with pytest.raises(UserError, match=f"line 1: {complaint}"):
        read_lists(saved(f"{first}\n0 ||| b ||| F0= 1 2 ||| 0\n"))


@pytest.mark.parametrize(
    "text",
    [
        "0.5 -1 2\n",
        "0.5\r\n-1\r\n2",
        "0.5 -1 2\n0 0 0\n1 1 1\n",
        "0.5, -1, 2\n",
        "0,5;-1;2\n",
        "UnknownWordPenalty0 UNTUNEABLE\nLM0= 0.5\nTM0= -1 2\n",
        "\ufeffTM0= -1 2\n\nlm0=0.5 # mine\n",
        "[feature]\nKENLM name=LM0 order=3\n\n[weight]\nUnknownWordPenalty0= 1\nLM0= 0.5\nTM0= -1 2\n[stack]\n6",
    ],
    ids=["a row", "a column", "with ranges", "commas", "semicolons", "-show-weights", "named", "moses.ini"],
)
def test_each_format_of_weights(saved, text):
    assert read_weights(saved(text), LABELS).tolist() == [0.5, -1, 2]


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_cdecs_weights_are_found_by_name(saved, separator):
    text = "# tuned\r\nGlue -1\r\nLanguageModel 5e-1\r\n".replace("e ", f"e{separator}").replace("l ", f"l{separator}")
    assert read_weights(saved(text), ["LanguageModel", "Glue"]).tolist() == [0.5, -1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1 2", "line 1: 2 weights, but the lists have 3"),
        ("LM= 1\nTM0= 1 1", "line 1: the lists have no feature 'LM'. Did you mean 'LM0'"),
        ("LM0= 1\nTM0= 1", r"1 weight\(s\) for 'TM0', but the lists have 2"),
        ("0,5 1", "line 1: '0,5' is not a finite number. Write decimals with a point"),
        ("1 inf 1", "line 1: 'inf' is not a finite number"),
        ("", "holds no weights"),
    ],
)
def test_weights_that_do_not_fit_are_refused(saved, text, complaint):
    with pytest.raises(UserError, match=complaint):
        read_weights(saved(text), LABELS)


@pytest.mark.parametrize("labels", [LABELS, ["", "", ""]])
def test_what_is_written_reads_back_exactly(tmp_path, labels):
    weights = np.array([1 / 3, -1e-17, 2e9])
    write_weights(tmp_path / "weights", labels, weights)
    assert read_weights(tmp_path / "weights", labels).tolist() == weights.tolist()
    lists = Lists([0, 0, 1], ["a ||| b", "", "&amp; NA"], np.random.default_rng(0).normal(size=(3, 3)), labels)
    write_lists(tmp_path / "lists", lists, weights)
    again = read_lists(tmp_path / "lists")
    assert (again.texts, again.labels, again.features.tolist()) == (lists.texts, labels, lists.features.tolist())


@pytest.mark.parametrize("above", ["", "comet\n", "\ufeffScores of run 2\r\n\r\nscore:\r\n", "# mine\n"])
def test_a_column_may_have_a_title_and_a_header(saved, above):
    assert read_columns([saved(f"{above}1\n\n-2\n")] * 2, 4) == [[1], [-2], [1], [-2]]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("nan\n1\n", "1 rows, but there are 2 candidates. .*line 1 was taken for a header: 'nan'"),
        ("1\nN/A\n2\n", "line 2: 'N/A' is not a finite number"),
        ("score\n0,5\n1\n", "line 2: '0,5' is not a finite number"),
        ("0.5\n1,,2\n", r"line 2: '\(empty\)' is not a finite number"),
        ("id score\n0 1\n1 1\n", r"line 2: expected 1 number\(s\), but found 2"),
    ],
)
def test_a_bad_row_of_a_column_is_not_lost_as_a_header(saved, text, complaint):
    with pytest.raises(UserError, match=complaint):
        read_columns([saved(text)], 2, width=1)


def test_weights_are_written_only_where_they_can_be_read_back(saved, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe", tmp_path / "weights.gz", saved("") / "weights"):
        with pytest.raises(UserError, match=path.name):
            write_weights(path, ["F0"], [1])
    for weights in ([1, 2], [math.nan]):
        with pytest.raises(UserError, match="expected 1 finite"):
            write_weights(tmp_path / "weights", ["F0"], weights)
    (tmp_path / "link").symlink_to("file")
    write_weights(tmp_path / "link", [""], [1])
    assert (tmp_path / "pipe").is_fifo() and (tmp_path / "file").read_text() == "1.0\n"


@pytest.mark.parametrize(
    ("form", "labels"),
    [
        ("# rate=1\n{0} {1} {2}", LABELS),
        ("{0}\n{1}\n{2}", LABELS),
        ("{0},{1},{2}", LABELS),
        ("Unknown0 UNTUNEABLE\nLM0= {0}\nTM0= {1} {2}", LABELS),
        ("{0} {1} {2}\n0 0 0\n1 1 1", LABELS),
        ("tm0: {1} {2} lm0: {0}", LABELS),
        ("A= {0}\nB= {1} {2}", ["", "", ""]),
        ("# cdec\nGlue {1}\nLanguageModel {0}\ntm_pt_0 {2}", ["LanguageModel", "Glue", "tm_pt_0"]),
        ("[feature]\nKENLM name=LM0\n[weight] # mine\nUnknown0= 1\nTM0= {1} {2}\n\nLM0= {0}\n[stack]\n6", LABELS),
    ],
)
def test_a_decoder_gets_new_weights_in_the_form_of_its_first(form, labels):
    lines = in_form_of(form.format(7, 8, 9).split("\n"), labels, [0.5, -1, 2])
    assert "\n".join(lines) == form.format(0.5, -1.0, 2.0)


def test_moses_segmentation_marks_are_no_words(saved):
    assert read_lists(saved("0 ||| a b |0-1| c |2-2| ||| lm: -3 ||| -3\n")).texts == ["a b c"]


@pytest.mark.parametrize(
    ("rest", "complaint"),
    [
        (["F0= 1 2 3", "F0= 1"], r"line 2: the features change from 2 \(F0\) to 3"),
        (["F0= 1 2", "G0= 1 2"], r"line 3: the features change from 2 \(F0\) to 2 \(G0\)"),
        (["F0= 1 2", ""], "line 3: the features have no values"),
        (["F0= 1 2", "F0=x= 1 2"], r"line 3: the features change from 2 \(F0\) to 2 \(x\)"),
        (["F0= 1 2", "3 1 2"], r"line 3: the features change from 2 \(F0\) to 3"),
    ],
)
def test_faults_that_cancel_out_within_a_block_are_refused(saved, rest, complaint):
    with pytest.raises(UserError, match=complaint):
        read_lists(saved("".join(f"0 ||| a ||| {features} ||| 0\n" for features in ["F0= 1 2", *rest])))


def test_packed_texts_of_long_shuffled_files_stay_with_their_features(saved):
    rng = np.random.default_rng(0)
    sentences = rng.integers(7, size=1300)
    rows = [f"{sentence} ||| text ü {row} ||| F0= {row} ||| 0\n" for row, sentence in enumerate(sentences)]
    # Another spelling of the same label sends its block down the slow path.
    rows[700] = rows[700].replace("F0=", "F0:")
    lists = read_into(PackedTexts, [saved("".join(rows[:600]), "a"), saved("".join(rows[600:]), "b")], None, "utf-8")
    order = np.argsort(sentences, kind="stable").tolist()
    assert lists.features[:, 0].tolist() == order
    assert list(lists.texts) == lists.texts[:] == [f"text ü {row}" for row in order]
    lists.rewrite(str.upper)
    assert [lists.texts[0], lists.texts[-1]] == [f"TEXT Ü {order[0]}", f"TEXT Ü {order[-1]}"]


@pytest.mark.parametrize(
    "text",
    ["1,2\n0.5,-3\n", "lm, comet\n1, 2\n0.5, -3\n,\n", '"a","b"\n"1","2"\n".5","-3"\n', "a;b\n1;2\n0,5;-3\n;\n"],
)
def test_columns_as_spreadsheets_save_them(saved, text):
    assert read_columns([saved(text)], 2) == [[1, 2], [0.5, -3]]


@pytest.mark.parametrize("text", ["0,5\n1,25\n", "Scores, run 2\n0,5\n1,25\n", "0,5\t1\n1,25\t2\n"])
def test_commas_that_may_be_decimal_ones_are_not_guessed_at(saved, text):
    with pytest.raises(UserError, match=r"'0,5' is not a finite number. Write decimals with a point"):
        read_columns([saved(text)], 2)
