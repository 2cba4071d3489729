"""TSV and CSV, and the settings of a corpus."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from sgcl.config.corpus import Corpus
from sgcl.corpus.origins import place_of
from sgcl.corpus.pairs import Pair, plain_spaced
from sgcl.corpus.reading import read_corpus
from sgcl.errors import UserError

NUMBERED = {"columns": {"source": 1, "target": 2}}
ROWS = [
    ("Hello, Tom.", "Hallo; Tom."),
    ('"Look," she said.', "„Schau“"),
    ("NA", "null"),
    ("@@ |||", "&amp; <unk>"),
]


def read(folder, text, name="a.tsv", **settings):
    (folder / name).write_bytes(text.encode())
    return list(read_corpus(Corpus(file=str(folder / name), **settings), "en", "de"))


def sides(pairs):
    return [(pair.source, pair.target) for pair in pairs]


def saved(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    ("top", "settings"),
    [
        ([("en", "de")], {}),
        ([("My corpus",), (), ("Of 2024", ""), (" EN_us ", "De"), ("", "")], {}),
        ([("English", "German")], {"columns": {"source": "english", "target": "german"}}),
        ([], NUMBERED),
        ([], {}),
        ([("English", "German")], {}),
        ([("English", "German")], NUMBERED),
        ([("eng", "deu")], NUMBERED),
        ([("Englisch (US)", "Deutsch")], {}),
        ([("My corpus", ""), ("Source", "Target")], {}),
        ([("Source", "Target")], NUMBERED),
        ([("My corpus", ""), ("English", "German")], NUMBERED | {"header": True}),
    ],
)
def test_a_spreadsheet_gives_the_same_pairs_however_it_is_saved(tmp_path, separator, quoting, top, settings):
    text = "\ufeff" + saved([*top, *ROWS, ()], delimiter=separator, quoting=quoting)
    expected = [Pair(line, *row) for line, row in enumerate(ROWS, len(top) + 1)]
    assert read(tmp_path, text, "a.csv", **settings) == expected


@given(rows=st.lists(st.tuples(*[st.text('ab ,;"\n\r\t', max_size=5).map("x{}".format)] * 2), max_size=5))
def test_csv_gives_back_what_was_written(tmp_path_factory, rows):
    pairs = read(tmp_path_factory.getbasetemp(), saved([("en", "de"), *rows]), "a.csv", separator=",")
    assert [[cell.split() for cell in row] for row in sides(pairs)] == [[cell.split() for cell in row] for row in rows]


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [('"Never closed', "a"), ("b", "c")],
        [('"Opened here', "a"), ("b", "c"), ('closed here"', "d")],
        [("a", '"Opened here'), ('closed here"', "d")],
        [('"Opened here', 'closed here"'), ("b", "c")],
        [('"A whole quotation"', '"Ein Zitat"'), ("b", "c")],
        [('"Looks""escaped"', "a"), *[("b", "c")] * 200, ('said "no"', "d")],
    ],
)
def test_quotes_in_plain_tsv_are_text(tmp_path, rows):
    assert sides(read(tmp_path, "".join(f"{a}\t{b}\n" for a, b in rows), **NUMBERED)) == rows


def test_doubtful_quotes_need_a_setting(tmp_path):
    text = 'en\tde\n"Yes, now."\tJa\n'
    with pytest.raises(UserError, match=r"line 2: .*`quoted: true`"):
        read(tmp_path, text)
    assert sides(read(tmp_path, text, quoted=True)) == [("Yes, now.", "Ja")]
    assert sides(read(tmp_path, text, quoted=False)) == [('"Yes, now."', "Ja")]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_a_row_is_numbered_by_the_line_where_it_starts(tmp_path, separator):
    rows = [("id", "de", "en", "alt"), (1, "a\nb", "c\td", "e"), (), (2, "", "f", "g")]
    pairs = read(tmp_path, saved(rows, delimiter=separator), columns={"source": "en", "target": ["de", 4]})
    assert pairs == [Pair(2, "c d", "a b", ("e",)), Pair(5, "f", "", ("g",))]


def test_a_cell_keeps_its_inner_spaces(tmp_path):
    assert sides(read(tmp_path, "en\tde\r\n a  b \tc\u00a0!\r\n")) == [("a  b", "c\u00a0!")]


def test_a_separator_may_have_several_characters(tmp_path):
    assert read(tmp_path, '"a ||| b, c\n', separator="|||", **NUMBERED) == [Pair(1, '"a', "b, c")]


@pytest.mark.parametrize("header", ["German\tEnglish", "Target\tSource", "de\ten"])
def test_a_header_puts_swapped_columns_right(tmp_path, header):
    assert read(tmp_path, f"{header}\nJa\tYes\n") == [Pair(2, "Yes", "Ja")]


def test_a_first_row_that_translates_the_name_of_a_language_is_a_pair(tmp_path):
    assert read(tmp_path, "English\tEnglisch\n", **NUMBERED) == [Pair(1, "English", "Englisch")]
    assert len(read(tmp_path, "German\tdeutsche\nYes\tJa\n")) == 2


def test_a_workbook(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active["B2"] = "Read me"
    for name, rows in {"A": [["Title"], [], [None, "German", "English"]], "B": [["en", "de"]]}.items():
        sheet = book.create_sheet(name)
        for row in [*rows, [None] * (name == "A") + [f'"{name}"\n{name}', 42]]:
            sheet.append(row)
    book.create_sheet("Hidden").append(["en", "de"])
    book["Hidden"].append(["a", "b"])
    book["Hidden"].sheet_state = "hidden"
    book.save(path := tmp_path / "a.xlsx")
    pairs = list(read_corpus(Corpus(file=str(path)), "en", "de", parts := []))
    assert sides(pairs) == [("42", '"A" A'), ('"B" B', "42")]
    assert [str(place_of(pair.line, parts)) for pair in pairs] == [
        f"{path}, sheet '{s}', row {n}" for s, n in ("A4", "B2")
    ]
    assert "sheet 'Sheet' is not read" in caplog.text
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match=r"a\.xlsx is damaged"):
        list(read_corpus(Corpus(file=str(path)), "en", "de"))


def test_a_repeated_header_is_no_pair(tmp_path):
    assert read(tmp_path, "en\tde\na\tb\nen\tde\nc\td\n") == [Pair(2, "a", "b"), Pair(4, "c", "d")]


def test_a_possible_title_is_kept_with_a_warning(tmp_path, caplog):
    assert read(tmp_path, "Title\t\na\tb\n", **NUMBERED) == [Pair(1, "Title", ""), Pair(2, "a", "b")]
    assert "line 1 may be a title" in caplog.text


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("en\tde\na\tb\tc\n", {}, "line 2: the row has 3 cells, but the table has 2"),
        ("a\tb\tc\nd\te\nf\tg\n", NUMBERED, "line 1: the row has 3 cells"),
        ("a\tb\nc\nd\te\n", NUMBERED, "line 2: the row has 1 cell,"),
        ("Title\na\tb\nc\td\n", NUMBERED, "line 1: .*title"),
        ("en,de\nYes, now,Ja\n", {}, "line 2: the row has 3 cells"),
        ('en,de\na,b\n"c,d\ne,f\n', {}, "line 3: a quote opens a cell and does not close it"),
        ('en,de\n"c,d\n"e",f\n', {}, "line 2: a quote opens"),
        ("English\tFrench\na\tb\n", {}, "no header with the columns 'en', 'de'.*'English', 'French'"),
        ("text\ttranslation\tsource\na\tb\tweb\n", {}, "no header"),
        ("fr\tit\na\tb\n", {}, "no header"),
        ("a\tb\tc\n", {}, "no header"),
        ("id\ttext\n1\ta\n", {}, "no header"),
        ("German\tEnglish\na\tb\n", NUMBERED, "source from the column 'German'"),
        ("en\tde-AT\tde-CH\n", {}, "'de' could be any of 'de-AT', 'de-CH'"),
        ("de\ten\na\tb\n", NUMBERED, "source from the column 'de'"),
        ("a\tb\n", {"columns": {"source": 1, "target": 3}}, "no column 3"),
        ("a,b;c,d\n", NUMBERED, "both ',' and ';' .*`separator`"),
        ("en|de\na|b\n", {}, "Set `separator`"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, text, settings, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text, **settings)


def test_tatoeba_reads_as_it_is(shared_data):
    path = shared_data / "tatoeba" / "cmn.txt"
    rows = [line.split("\t") for line in path.read_bytes().decode().rstrip("\n").split("\n")]
    pairs = list(read_corpus(Corpus(file=str(path), columns={"source": 2, "target": 1}), "zh", "en"))
    assert len(pairs) == 29_155
    assert [pair.rewritten(plain_spaced) for pair in pairs] == [
        Pair(line, " ".join(chinese.split()), " ".join(english.split()))
        for line, (english, chinese, _) in enumerate(rows, 1)
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source": "a"}, "give both"),
        ({"file": "a", "encoding": "ansi-ish"}, "unknown encoding"),
        ({"file": "a", "encoding": "hex"}, "unknown encoding"),
        ({"file": "a", "format": "sgml"}, "goes with `source` and `target`"),
        ({"source": "a", "target": "b", "format": "csv"}, "goes with `file`"),
        ({"source": "a", "target": "b", **NUMBERED}, "`columns` has no meaning"),
        ({"sacrebleu": "wmt14", "archive": "a"}, "`archive` has no meaning"),
        ({"file": "a", "format": "tmx", "header": True}, "`header` has no meaning"),
        ({"file": "a", "header": False}, "`columns` by number"),
        ({"file": "a", "columns": {"source": 0, "target": 1}}, "counted from 1"),
        ({"file": "a", "columns": {"source": 1, "target": [2, 1]}}, "given twice"),
        ({"file": "a", "separator": ""}, "cannot be empty"),
        ({"file": "a", "separator": "||", "quoted": True}, "one character"),
    ],
)
def test_senseless_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Corpus(**settings)


@pytest.mark.parametrize("typed", ["\t", "\\t", "TAB"])
def test_a_tab_may_be_typed_in_several_ways(typed):
    corpus = Corpus(file="a", separator=typed)
    assert corpus.separator == "\t"
    assert Corpus(**corpus.model_dump()) == corpus
