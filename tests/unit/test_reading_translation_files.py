"""XLIFF, PO, WMT's XML and Parquet, and the inline codes of TMX."""

import gettext
import gzip
import io
import shutil
import subprocess
import zipfile
from collections import Counter

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table
from sacrebleu.dataset.wmt_xml import WMTXMLDataset

from sgcl.config.corpus import Corpus
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import read_corpus
from sgcl.errors import UserError

XLIFF_1 = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en-US" target-language="deu" datatype="html"><body>
<trans-unit id="1"><source>Open <g id="1">it</g><x id="2" ctype="lb"/>now</source><target>Jetzt öffnen</target>
  <alt-trans><target>Aufmachen</target></alt-trans></trans-unit>
<trans-unit id="2"><source>Close</source></trans-unit>
<trans-unit id="3"><source>Save</source><target state="needs-review-translation">Retten</target></trans-unit>
<trans-unit id="4"><source>%s: {0}</source><target>{0}: %s</target></trans-unit>
<group translate="no"><trans-unit id="5"><source>Acme</source><target>Acme</target></trans-unit></group>
<trans-unit id="6"><source>Yes. No.</source>
  <seg-source><mrk mtype="seg" mid="1">Yes.</mrk> <mrk mtype="seg" mid="2">No.</mrk></seg-source>
  <target><mrk mtype="seg" mid="2">Nein.</mrk> <mrk mtype="seg" mid="1">Ja.</mrk></target></trans-unit>
</body></file></xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">
<file id="f"><unit id="1"><originalData><data id="d">&lt;b></data></originalData>
<segment><source><pc id="1">R&amp;D</pc> works.</source>
<target><sc id="1"/>F<ec startRef="1"/>&amp;E.</target></segment>
<ignorable><source> </source></ignorable>
<segment state="initial"><source>Go.</source><target>Geh.</target></segment>
<segment><source><ph id="2"/></source><target><ph id="2"/></target></segment></unit></file></xliff>
"""
PO = r"""#, fuzzy
msgid ""
msgstr "Language: de_DE\nPO-Revision-Date: some day\nPlural-Forms: nplurals=2; plural=(n != 1);\n"

#: a.c:1
msgctxt "menu"
msgid "Say \"hi\"\n"
"twice"
msgstr "Grüße zweimal"

#, fuzzy, c-format
#| msgid "Safe"
msgid "Save"
msgstr "Sicher"

#, fuzzy
#~ msgid "Old"
#~ msgstr "Alt"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien"

msgid "Quit"
msgstr ""

msgid "translator-credits"
msgstr "A. Person"
"""
WMT = """<?xml version="1.0" encoding="utf-8"?>
<dataset id="t"><collection id="general">
<doc id="a" origlang="en"><src lang="en"><p><seg id="1">Fish &amp; chips</seg><seg id="2">Tea</seg></p></src>
<ref lang="de" translator="B"><p><seg id="1">Backfisch</seg></p></ref>
<ref lang="de" translator="A"><p><seg id="1">Fisch &amp; Fritten</seg></p></ref>
<hyp lang="de" system="x"><p><seg id="1">Fisch</seg></p></hyp></doc>
<doc id="b" origlang="en" testsuite="s"><src lang="en"><p><seg id="1">Extra</seg></p></src></doc>
</collection></dataset>
"""


@pytest.fixture
def read(tmp_path):
    def read(name, content, languages=("en", "de"), skipped=None, **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        pairs = list(read_corpus(Corpus(file=str(tmp_path / name), **settings), *languages, parts := []))
        if skipped is not None:
            skipped.update(parts[0].skipped)
        return pairs

    return read


def parquet(columns):
    write_table(pa.table(columns), saved := io.BytesIO(), row_group_size=1)
    return saved.getvalue()


def test_xliff_1(read):
    expected = [Pair(1, "Open it now", "Jetzt öffnen"), Pair(6, "Yes.", "Ja."), Pair(7, "No.", "Nein.")]
    assert read("a.xlf", XLIFF_1, skipped=(skipped := Counter())) == expected
    assert skipped == {"untranslated": 2, "fuzzy": 1, "placeholder": 1}
    assert read("a.xml.gz", gzip.compress(XLIFF_1.replace("UTF-8", "UTF-16").encode("utf-16"))) == expected
    assert read("a.xlf", XLIFF_1, ("de", "en"))[1] == Pair(6, "Ja.", "Yes.")
    assert read("a.xlf", XLIFF_1, ("x", "y"), columns={"source": "source", "target": "target"}) == expected


def test_xliff_2(read):
    assert read("a.xliff", XLIFF_2, skipped=(skipped := Counter())) == [Pair(1, "R&D works.", "F&E.")]
    assert skipped == {"fuzzy": 1, "placeholder": 1}


def test_po(read):
    expected = [Pair(7, 'Say "hi" twice', "Grüße zweimal"), Pair(20, "%d file", "%d Datei")]
    expected += [Pair(21, "%d files", "%d Dateien")]
    assert read("a.po", PO, skipped=(skipped := Counter())) == expected
    assert skipped == {"untranslated": 1, "fuzzy": 1, "placeholder": 1}
    assert read("a.po", "\ufeff" + PO.replace("\n", "\r\n")) == expected
    assert read("a.po", PO.encode("cp1252"), encoding="cp1252") == expected
    assert read("a.po", PO.replace("nplurals=2", "nplurals=3")) == expected[:2]
    assert read("a.po", PO, ("de", "en"))[1] == Pair(20, "%d Datei", "%d file")


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
@pytest.mark.parametrize(("charset", "escapes"), [("ISO-8859-1", r"\374\xdf"), ("UTF-8", r"\303\274\xc3\x9f")])
def test_po_and_mo_are_read_as_gettext_reads_them(read, tmp_path, charset, escapes):
    content = rf"""msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset={charset}\n"

msgid "Good " "day"
msgstr "Schöne Gr{escapes}" "e"

msgid "In C:\\101\\\"x\""
msgstr "Unter C:\\101\\\"x\""
# The end
"""
    pairs = read("a.po", content.encode(charset))
    subprocess.run(["msgfmt", "a.po", "-o", "a.mo"], cwd=tmp_path, check=True)
    theirs = gettext.GNUTranslations(io.BytesIO(compiled := (tmp_path / "a.mo").read_bytes()))
    assert pairs[0] == Pair(4, "Good day", "Schöne Grüße")
    assert [theirs.gettext(pair.source) for pair in pairs] == [pair.target for pair in pairs] and len(pairs) == 2
    assert read("a.mo", compiled) == [pair._replace(line=number) for number, pair in enumerate(pairs, 1)]
    assert list(read_corpus(Corpus(file=str(tmp_path)), "en", "de")) == pairs
    with pytest.raises(UserError, match=r"a\.mo is cut short"):
        read("a.mo", compiled[:-30])


def test_a_long_po_file_with_odd_breaks_and_an_outdated_charset(read):
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\n'
    pairs = read("a.po", header + '#, fuzzy\nmsgid "a"\nmsgstr "b"\nmsgid "c"\nmsgstr ""\n"ü\u2028d"\n' * 4000)
    assert pairs == [Pair(line, "c", "ü d") for line in range(6, 24_001, 6)]


def test_wmt_xml_is_read_as_sacrebleu_reads_it(read, tmp_path):
    [pair] = read("a.xml", WMT, skipped=(skipped := Counter()))
    theirs = WMTXMLDataset._unwrap_wmt21_or_later(str(tmp_path / "a.xml"))
    assert [pair.source, *pair.references] == theirs["src"] + theirs["ref:A"] + theirs["ref:B"]
    assert pair.source == "Fish & chips" and skipped == {"untranslated": 1}
    assert read("a.xml", WMT, columns={"source": "en", "target": "B"}) == [Pair(1, "Fish & chips", "Backfisch")]


def test_wmt_xml_as_a_file_for_each_side(tmp_path):
    for name in ("src.xml", "ref.xml"):
        (tmp_path / name).write_text(WMT.replace('<seg id="2">Tea</seg>', ""))
    corpus = Corpus(source=str(tmp_path / "src.xml"), target=str(tmp_path / "ref.xml"))
    assert list(read_corpus(corpus, "en", "de")) == [Pair(1, "Fish & chips", "Fisch & Fritten")]


@pytest.mark.parametrize(
    "columns",
    [
        {"deu_Latn": ["b", None], "score": [1.0, 2.0], "eng_Latn": [b"a", b"c"]},
        {"id": [1, 2], "translation": [{"de": "b", "en": "a", "fr": "x"}, {"en": "c"}]},
        {"translation": pa.array([[("en", "a"), ("de", "b")], [("en", "c")]], pa.map_(pa.string(), pa.string()))},
        {
            "translation": [
                {"language": ["de", "en"], "translation": ["b", "a"]},
                {"language": ["en"], "translation": ["c"]},
            ]
        },
    ],
)
def test_parquet_layouts(read, columns):
    expected = [Pair(1, "a", "b"), Pair(2, "c", "")]
    assert read("a.parquet", parquet(columns)) == read("a.parquet.gz", gzip.compress(parquet(columns))) == expected
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("data/a.parquet", parquet(columns))
    assert read("a.zip", packed.getvalue()) == expected


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('one<ph type="lb"/>two', "one two"),
        ("one.<ph>&lt;img/></ph>Two", "one. Two"),
        ("one<ept>&lt;/p></ept><bpt>&lt;p></bpt>two", "one two"),
        ("<bpt>&lt;b></bpt>W<ept>&lt;/b></ept>ord<ph/>.", "Word."),
        ("H<ph>&lt;sub></ph>2<ph>&lt;/sub></ph>O", "H2O"),
        ("一<ph>&lt;br/></ph>二", "一二"),
    ],
)
def test_an_inline_code_leaves_a_space_only_where_it_parts_words(read, segment, text):
    variants = "".join(f'<tuv xml:lang="{code}"><seg>{segment}</seg></tuv>' for code in ("en", "de"))
    assert read("a.tmx", f"<tmx><body><tu>{variants}</tu></body></tmx>") == [Pair(1, text, text)]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ('By <x equiv-text="{{ who }}"/>.', 'Von <x equiv-text="{{ who }}"/>.', ("By {{ who }}.", "Von {{ who }}.")),
        ('<x id="a"/> by <x id="b"/>.', '<x id="b"/>s <x id="a"/>.', ("{1} by {2}.", "{2}s {1}.")),
        ('Press "<ph>&lt;img/></ph>".', "按<ph>&lt;img/></ph>键", ('Press "{1}".', "按{1}键")),
        ('<x id="a"/> Go.<x id="b"/>', 'Los<x id="b"/>. <x id="a"/>', ("Go.", "Los.")),
        ("Insurance", 'Ver<x id="shy"/>sicherung', ("Insurance", "Versicherung")),
        ('Salt <x id="and"/> oil', 'Salz <x id="and"/> Öl', ("Salt & oil", "Salz & Öl")),
        ('Use <x id="l" xid="lockTU_1"/>.', '<x id="m" xid="lockTU_1"/> nutzen.', ("Use Acme.", "Acme nutzen.")),
        ('<ph>&lt;mq:rxt displaytext="x" val="%d" /></ph>MB', "<ph>%d</ph> MB", ("%dMB", "%d MB")),
        ("Hot.", '<mrk t:tctype="del">Nicht </mrk><mrk t:tctype="ins">Heiß</mrk>.', ("Hot.", "Heiß.")),
        ("Insurance", 'Ver<x id="a"/>sicherung', None),
        ('Shared by <x id="a"/>.', "Geteilt.", None),
    ],
)
def test_a_code_that_stands_for_text_leaves_no_hole(read, source, target, expected):
    tags = '<tag id="shy"><ph>&amp;shy;</ph></tag><tag id="and"><ph>&amp;amp;</ph></tag>'
    units = '<trans-unit id="lockTU_1" translate="no"><source>Acme</source></trans-unit>'
    units += f"<trans-unit><source>{source}</source><target>{target}</target></trans-unit>"
    content = f'<xliff xmlns:t="tool"><file><header><tag-defs>{tags}</tag-defs></header>{units}</file></xliff>'
    assert read("a.xlf", content, skipped=(skipped := Counter())) == ([Pair(2, *expected)] if expected else [])
    assert skipped["placeholder"] == (not expected)


def test_a_variant_of_a_language_serves_unless_the_language_itself_is_there(read):
    def tmx(*codes):
        return "<tmx><tu>" + "".join(f'<tuv lang="{code}"><seg>{code}</seg></tuv>' for code in codes) + "</tu></tmx>"

    assert read("a.tmx", tmx("en", "ca-valencia"), ("en", "ca")) == [Pair(1, "en", "ca-valencia")]
    assert read("a.tmx", tmx("en", "ca-valencia", "ca-ES"), ("en", "ca")) == [Pair(1, "en", "ca-ES")]
    assert read("a.xlf", XLIFF_1.replace("deu", "ca-ES-valencia"), ("en", "ca"))


FAULTS = [
    ("a.xlf", XLIFF_1.replace("deu", "fr"), "line 4: the file translates from 'en-US' into 'fr'.*`columns"),
    ("a.xlf", XLIFF_1.replace("Close", "A & B"), "line 6: the XML is not well-formed"),
    ("a.xlf", XLIFF_2.replace("works", "<g>" * 200 + "</g>" * 200), "line 3: .*nested deeper than the limit"),
    ("a.xlf", "", "a.xlf is empty"),
    ("a.xlf", "<html/>", "is not XLIFF"),
    ("a.tmx", f'<!DOCTYPE t [<!ENTITY x "{"a" * 100}">]><t><tu>{"&x;" * 100_001}', "line 1: .*entity amplification"),
    ("a.po", PO.replace('"Sicher"', '"Sicher'), "line 14: expected a keyword"),
    ("a.po", PO.replace('msgstr "Sicher"', ""), "line 20: this is out of place"),
    ("a.po", PO.replace('msgid "Quit"', ""), "line 26: this is out of place"),
    ("a.po", PO + '"a"\n' * 20_001, "the entry is longer than the limit"),
    ("a.po", PO.replace("de_DE", "fr"), "translates into 'fr'"),
    ("a.po", PO.encode("cp1252"), "line 9: the text is not valid utf-8"),
    ("a.xml", WMT.replace('"de"', '"fr"'), "has no text in 'de', only in 'en', 'fr by A'"),
    ("a.parquet", parquet({"en": ["a"], "de": ["b"]})[:-9], "cut short"),
    ("a.parquet", parquet({"en": ["a"], "fr": ["b"]}), "found no column 'de', only 'en', 'fr'"),
    ("a.parquet", parquet({"en": ["a"], "de": [1]}), "row 1: the value of 'de' is not text"),
    ("a.parquet", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[message for *_, message in FAULTS])
def test_a_fault_is_named(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, content)


def sides(folder, name, content, source="en", target="de"):
    (folder / name).write_text(content, encoding="utf-8")
    return [(pair.source, pair.target) for pair in read_corpus(Corpus(file=str(folder / name)), source, target)]


def test_a_po_file_is_never_read_backwards_or_in_another_script_by_guess(tmp_path, caplog):
    entry, header = 'msgid "Hello"\nmsgstr "Hallo"\n', 'msgid ""\nmsgstr "Language: {}\\n"\n'
    with pytest.raises(UserError, match="names no language"):
        sides(tmp_path, "a.po", entry, "de", "en")
    with pytest.raises(UserError, match="into 'zh_TW'"):
        sides(tmp_path, "a.po", header.format("zh_TW") + entry, target="zh-cn")
    for declared, wanted in (("nb_NO", "no"), ("fr_FR", "fr-ca")):
        assert sides(tmp_path, "a.po", header.format(declared) + entry, target=wanted) == [("Hello", "Hallo")]
    assert not caplog.messages
    sides(tmp_path, "a.po", header.format("de") + entry, "de", "fr")
    assert "its `msgid` is read as 'fr'" in caplog.text


def test_a_singular_gets_the_form_for_one(tmp_path):
    header = 'msgid ""\nmsgstr "Language: ar\\nPlural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\\n"\n'
    forms = "".join(f'msgstr[{number}] "{text}"\n' for number, text in enumerate(["none", "one", "many"]))
    content = f'{header}msgid "A file"\nmsgid_plural "Files"\n{forms}msgid "Go"\nmsgstr "now"\n'
    assert sides(tmp_path, "a.po", content, target="ar") == [("A file", "one"), ("Go", "now")]


def test_drafts_of_translation_tools_are_left_out(tmp_path):
    def marked(*texts):
        return "".join(f'<mrk mtype="seg" mid="{number}">{text}</mrk>' for number, text in enumerate(texts, 1))

    units = f"""<trans-unit><seg-source>{marked("Yes", "No")}</seg-source><target>{marked("Ja", "Nie")}</target>
<t:seg-defs><t:seg id="1" conf="Translated"/><t:seg id="2" conf="Draft" origin="mt"/></t:seg-defs></trans-unit>
<trans-unit t:status="PreTranslated"><source>Go</source><target>Los</target></trans-unit>
<trans-unit t:confirmed="0"><source>Stop</source><target>Halt</target></trans-unit>
<trans-unit t:confirmed="1"><source>Open {{1>it&lt;1}}</source><target>{{1>Es&lt;1}} öffnen</target></trans-unit>"""
    content = f'<xliff xmlns:t="tool"><file source-language="en" target-language="de">{units}</file></xliff>'
    assert sides(tmp_path, "a.xlf", content) == [("Yes", "Ja"), ("Open it", "Es öffnen")]


def test_xliff_2_codes_and_a_targets_own_language_are_heeded(tmp_path):
    data = '<originalData><data id="d">&lt;b></data></originalData>'
    unit = f'<unit>{data}<segment><source>un<ph dataRef="d"/>true</source><target>falsch</target></segment></unit>'
    assert sides(tmp_path, "a.xlf", f'<xliff srcLang="en" trgLang="de">{unit}</xliff>') == [("untrue", "falsch")]
    unit = '<trans-unit><source>Yes</source><target xml:lang="fr">Oui</target></trans-unit>'
    with pytest.raises(UserError, match="into 'fr'"):
        sides(tmp_path, "a.xlf", f'<xliff><file source-language="en">{unit}</file></xliff>')


def test_documents_that_translators_shared_out_are_all_read_backwards_too(tmp_path):
    document = '<doc id="{0}"><src lang="en"><seg id="1">{0}</seg></src>'
    document += '<ref lang="de" translator="{0}"><seg id="1">{1}</seg></ref></doc>'
    content = f"<dataset>{document.format('one', 'eins')}{document.format('two', 'zwei')}</dataset>"
    assert sides(tmp_path, "a.xml", content, "de", "en") == [("eins", "one"), ("zwei", "two")]


def test_a_rows_id_is_not_taken_for_indonesian(tmp_path):
    write_table(pa.table({"id": ["0"], "translation": [{"de": "Ja", "en": "Yes"}]}), path := tmp_path / "a.parquet")
    with pytest.raises(UserError, match="found no column 'id'"):
        list(read_corpus(Corpus(file=str(path)), "en", "id"))
