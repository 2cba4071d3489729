"""Text, PO and XLIFF files, and folders of them."""

import json
import shutil
import subprocess
import threading

import polib
import pytest
from lxml import etree

from sgcl import UserError
from sgcl.translate.documents.standard_input import as_they_arrive
from tests.translate.test_lines import unruly

HEADER = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset={}\\n"\n{}\n'
FRENCH = HEADER.format("fr", "UTF-8", '"Plural-Forms: nplurals=2; plural=(n > 1);\\n"\n')
ENTRIES = r"""#. For translators
#: a.c:1
#, c-format
#| msgid "old"
msgctxt ""
"menu"
msgid ""
"Open %s: "
"%d files\n"
msgstr ""

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
#, python-format
msgid "One dog"
msgid_plural "%d dogs, 5%% of \"%s\""
msgstr[0] ""
msgstr[1] ""

#, python-brace-format
msgid "\nThe {0} cat of {name} {{sleeps}}"
msgstr ""

#, fuzzy
msgid "A cat"
msgstr "Un minou"

msgid "A dog"
msgstr   "Un clebs"

msgid "Start a thread"
msgstr ""

#~ msgid "gone"
#~ msgstr ""
"""


def filled(translator, tmp_path, content, name="in.po", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    translator.translate_path(tmp_path / name, out := tmp_path / f"out-{name}", **options)
    return out


def check_with_msgfmt(path):
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")
    done = subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", "-", path], capture_output=True)
    assert done.returncode == 0, done.stderr.decode() + path.read_text()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_open_entries_of_a_po_file_change(translator, tmp_path, end):
    source = (FRENCH + ENTRIES).replace("\n", end)
    check_with_msgfmt(out := filled(translator(), tmp_path, source))
    entries = polib.pofile(str(out))
    assert [entry.msgstr or [*entry.msgstr_plural.values()] for entry in entries[:7]] == [
        "Ouvrir %s: %d fichiers\n",
        ["Un fichier", "%d fichiers"],
        ['%d dogs, 5%% de "%s"'] * 2,
        "\nLe {0} chat de {name} {{sleeps}}",
        "Un minou",
        "Un clebs",
        "Lance un tâche",
    ]
    assert [entry.fuzzy for entry in entries] == [True] * 5 + [False, True, False]
    assert entries[0].flags == ["fuzzy", "c-format"] and entries[0].tcomment.startswith("sgcl: confidence 0.")
    remaining = iter(out.read_bytes().decode().split(end))
    assert all(line in remaining for line in source.split(end) if not (line.endswith('""') or line.startswith("#,")))
    assert out.read_bytes().count(b"\n") == out.read_bytes().count(end.encode())


@pytest.mark.parametrize("seed", range(8))
def test_msgfmt_finds_no_fault_whatever_the_model_writes(translator, tmp_path, seed):
    def model(source):
        return [f"{text} 100 % de" if seed % 2 else text for text in unruly(seed)(source)]

    check_with_msgfmt(filled(translator(model, has_marks=seed < 4), tmp_path, FRENCH + ENTRIES))


@pytest.mark.parametrize(
    ("language", "forms"), [("de", ["Un fichier", "%d fichiers"]), ("ru", ["%d fichiers"] * 3), ("ja", ["%d fichiers"])]
)
@pytest.mark.parametrize("header", ["", HEADER.format("", "CHARSET", '"Plural-Forms: nplurals=INTEGER;\\n"\n')])
def test_a_template_gets_its_language_s_header_and_plural_forms(translator, tmp_path, language, forms, header):
    check_with_msgfmt(out := filled(translator(languages=("en", language)), tmp_path, header + ENTRIES, "in.pot"))
    catalogue = polib.pofile(str(out))
    assert catalogue.metadata["Language"] == language and [*catalogue[1].msgstr_plural.values()] == forms


@pytest.mark.parametrize(("output", "charset"), [("tâche", "ISO-8859-1"), ("œuvre", "UTF-8")])
def test_a_charset_stays_while_it_has_the_characters(translator, tmp_path, output, charset):
    source = HEADER.format("fr", "ISO-8859-1", "") + 'msgid "a"\nmsgstr "é"\n\nmsgid "b"\nmsgstr ""\n'
    catalogue = polib.pofile(str(filled(translator(lambda _: [output]), tmp_path, source.encode("latin-1"))))
    assert catalogue.encoding == charset and [entry.msgstr for entry in catalogue] == ["é", output]


def test_java_s_apostrophes_are_doubled(translator, tmp_path):
    source = FRENCH + """#, java-format\nmsgid "the dog''s {0}"\nmsgstr ""\n"""
    check_with_msgfmt(out := filled(model := translator(lambda _: ["l'os de ①"]), tmp_path, source))
    assert model.asked == [["the dog's ①"]] and polib.pofile(str(out))[0].msgstr == "l''os de {0}"


def test_an_entry_may_hold_empty_lines(translator, tmp_path):
    entry = '#, c-format\n\nmsgctxt "x"\n\nmsgid "a dog"\n\nmsgstr ""\n'
    check_with_msgfmt(out := filled(translator(), tmp_path, FRENCH + entry))
    assert out.read_text().endswith(entry.replace("#,", "#, fuzzy,").replace('""', '"un chien"'))


def test_a_folder_shares_the_confirmed_translations_that_agree(translator, tmp_path):
    def write(name, *entries):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(FRENCH + "".join(f'{head}msgid "{one}"\nmsgstr "{other}"\n\n' for head, one, other in entries))

    write("a.po", ("", "dog", "clebs"), ("", "cat", "minou"), ("#, fuzzy\n", "red", "roux"), ("", "file", "lime"))
    write("b.po", ("", "dog", "clebs"), ("", "cat", "matou"))
    write("sub/c.po", ("", "dog", ""), ("", "cat", ""), ("", "red", ""), ('msgctxt "disk"\n', "file", ""))
    (tmp_path / "in/notes.md").write_bytes(b"# A dog\r\n```\r\na dog\r\n```\r\na cat\r\n")
    (tmp_path / "in/logo.png").write_bytes(b"\0")
    counts = translator().translate_path(tmp_path / "in", out := tmp_path / "out")
    assert (counts["reused"], counts["left out"]) == (1, 1)
    assert [(one.msgstr, one.fuzzy) for one in polib.pofile(str(out / "sub/c.po"))] == [
        (text, True) for text in ("clebs", "chat", "rouge", "fichier")
    ]
    assert (out / "a.po").read_bytes() == (tmp_path / "in/a.po").read_bytes()
    assert (out / "notes.md").read_bytes() == b"# Un chien\r\n```\r\na dog\r\n```\r\nun chat\r\n"


XLIFF_1 = """<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><!-- kept -->
<file source-language="en" original="a" datatype="html"><body>
<trans-unit id="1">
<source>A <g id="1">red <x id="2"/> dog</g> &amp; <ph id="3">&lt;cat&gt;</ph></source>
<note>Hi</note></trans-unit>
<trans-unit id="2"><source>A <g id="7">cat</g></source>
<target state="final"><g id="7">Minou</g></target></trans-unit>
<trans-unit id="3"><source>A <g id="9">cat</g></source>
<target state="new">A cat</target></trans-unit>
<trans-unit id="4" translate="no"><source>A dog</source></trans-unit>
<trans-unit id="5"><source>A dog. A cat.</source>
<seg-source><mrk mtype="seg" mid="1">A dog.</mrk> <mrk mtype="seg" mid="2">A cat.</mrk></seg-source>
<target><mrk mtype="seg" mid="1">Clebs.</mrk> <mrk mtype="seg" mid="2"/></target></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en-US">
<file id="f"><unit id="1">
<segment><source>A <pc id="1">dog</pc> <ph id="2"/></source></segment>
<segment state="final"><source>A cat</source><target>Minou</target></segment></unit></file></xliff>"""


def contents(tree, name):
    texts = (etree.tostring(one, encoding="unicode", with_tail=False) for one in tree.iter(f"{{*}}{name}"))
    return [text.partition(">")[2].rpartition("<")[0] for text in texts]


def test_xliff_1_keeps_its_codes_and_is_marked_for_review(translator, tmp_path):
    tree = etree.parse(out := filled(translator(), tmp_path, XLIFF_1, "in.xlf"))
    assert contents(tree, "target") == [
        'Un <g id="1">rouge <x id="2"/> chien</g> &amp; <ph id="3">&lt;cat&gt;</ph>',
        '<g id="7">Minou</g>',
        '<g id="9">Minou</g>',
        '<mrk mtype="seg" mid="1">Clebs.</mrk> <mrk mtype="seg" mid="2">Un chat.</mrk>',
    ]
    review = "needs-review-translation"
    assert [target.get("state") for target in tree.iter("{*}target")] == [review, "final", review, review]
    assert [note[:10] for note in contents(tree, "note")] == ["confidence", "Hi", "taken from", "confidence"]
    assert contents(tree, "source") == contents(etree.fromstring(XLIFF_1.encode()), "source")
    assert "<!-- kept -->" in out.read_text() and 'target-language="fr"' in out.read_text()


def xliff_of(source):
    return f'<xliff><file><body><trans-unit id="1"><source>{source}</source></trans-unit></body></file></xliff>'


def test_paired_codes_hold_their_words_as_tightly_as_in_the_source(translator, tmp_path):
    text = '{} <bpt id="1">b</bpt>{}<ept id="1">/b</ept> {}'
    source = xliff_of(text.format("a", "red", "dog"))
    tree = etree.parse(filled(translator(lambda _: ["un ① rouge ② chien"]), tmp_path, source, "in.xlf"))
    assert contents(tree, "target") == [text.format("un", "rouge", "chien")]


def test_an_element_that_ends_inside_code_stays_whole(translator, tmp_path):
    source = xliff_of('a <g id="1">dog `x</g> y` runs')
    tree = etree.parse(filled(translator(lambda _: ["un ② chien ① court"]), tmp_path, source, "in.xlf"))
    assert contents(tree, "target") == ['un <g id="1"> chien `x</g> y` court']


def test_xliff_2(translator, tmp_path):
    tree = etree.parse(filled(translator(), tmp_path, XLIFF_2, "in.xliff"))
    assert contents(tree, "target") == ['Un <pc id="1">chien</pc> <ph id="2"/>', "Minou"]
    notes, *segments = tree.find(".//{*}unit")
    assert notes[0].text.startswith("confidence") and [one.get("state") for one in segments] == ["initial", "final"]


def test_jsonl_has_an_object_for_each_line(translator, tmp_path):
    out = filled(
        translator(), tmp_path, "\ufeffa dog\r\n\r\n".encode("utf-16-le"), "in.en", encoding="utf-16", jsonl=True
    )
    first, empty = map(json.loads, out.read_text().splitlines())
    assert first["text"] == "un chien" and empty == {"text": "", "confidence": 1, "flags": []}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.po", FRENCH + 'msgid "A dog\nmsgstr ""\n', "z.po, line 7"),
        ("z.po", FRENCH + 'msgid "A dog"\n', "z.po, line 7"),
        ("z.po", HEADER.format("de", "UTF-8", ""), "target language is 'de', but the model's is 'fr'"),
        ("z.xlf", XLIFF_1[:-30], "z.xlf, line 1[4-9]: the XML is not well-formed"),
        ("z.txt", "a\n\udcff\n", "z.txt, line 2: the text is not valid utf-8"),
    ],
)
def test_a_damaged_file_stops_all_work(translator, tmp_path, name, content, message):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.po").write_text(FRENCH + ENTRIES)
    (folder / name).write_text(content, errors="surrogateescape")
    with pytest.raises(UserError, match=message):
        (model := translator()).translate_path(folder, tmp_path / "out")
    assert not model.asked and {path.name for path in tmp_path.iterdir()} == {"in", "model"}


def test_a_final_slash_names_a_new_folder(translator, tmp_path):
    (tmp_path / "in.txt").write_text("dog\n")
    translator().translate_path(tmp_path / "in.txt", f"{tmp_path}/new/")
    assert (tmp_path / "new/in.txt").read_text() == "chien\n"


def test_nothing_of_the_user_s_is_replaced(translator, tmp_path):
    model, source = translator(), tmp_path / "in.po"
    out = filled(model, tmp_path, FRENCH + ENTRIES)
    filled(model, tmp_path, FRENCH + ENTRIES)
    out.write_text(reviewed := out.read_text().replace("#, fuzzy\n", ""))
    (tmp_path / "link.po").symlink_to(source)
    model.asked.clear()
    for target in (source, tmp_path / "link.po", tmp_path, out, source / "below.po"):
        with pytest.raises((UserError, OSError)):
            model.translate_path(source, target)
    with pytest.raises(UserError, match="would change --input"):
        model.translate_path(tmp_path, tmp_path / "inner")
    assert not model.asked and source.read_text() == FRENCH + ENTRIES and out.read_text() == reviewed


def test_a_batch_holds_the_lines_that_have_arrived():
    first_is_taken, rest_is_read = threading.Event(), threading.Event()

    def lines():
        yield "a"
        assert first_is_taken.wait(30)
        yield from "bcd"
        rest_is_read.set()
        raise UserError("damaged")

    batches = as_they_arrive(lines())
    assert next(batches) == ["a"]
    first_is_taken.set()
    assert rest_is_read.wait(30) and next(batches) == ["b", "c", "d"]
    with pytest.raises(UserError):
        next(batches)
