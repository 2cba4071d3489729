"""JSON Lines and TMX."""

import re
import tracemalloc
import zipfile
from html import unescape

import pytest

from sgcl.config.corpus import Corpus
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import read_corpus
from sgcl.errors import UserError


def read(path, content, **settings):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_corpus(Corpus(file=str(path), **settings), "en", "zh"))


def unit(**texts):
    variants = (f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in texts.items())
    return f"<tu>{''.join(variants)}</tu>\n"


def tmx(*units, prolog=""):
    return f'{prolog}<tmx version="1.4"><header/><body>\n{"".join(units)}</body></tmx>'


def test_json_lines_flat_and_nested(tmp_path):
    lines = [
        '\ufeff{"en": "a\\nb", "zh": "\\u4e00\u2028二"}',
        " ",
        '{"id": 3, "translation": {"ZH-cn": "null", "EN": 1.50}}',
        '{"en": "c", "zh": null}',
        '{"zh": "d"}',
    ]
    assert read(tmp_path / "a.jsonl", "\r\n".join(lines)) == [
        Pair(1, "a b", "一 二"),
        Pair(3, "1.50", "null"),
        Pair(4, "c", ""),
        Pair(5, "", "d"),
    ]


def test_json_references_come_from_keys_or_lists(tmp_path):
    columns = {"source": "text", "target": ["best", "others"]}
    pairs = read(tmp_path / "a.json", '{"text": "a", "others": ["c", "d"], "best": "b"}', columns=columns)
    assert pairs == [Pair(1, "a", "b", ("c", "d"))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"en": "a", "zh": "b"}\n{"en": "a', "line 2: invalid JSON"),
        ('[{"en": "a", "zh": "b"}]', "line 1: this is not an object.*JSON array"),
        ('{"src": "a", "tgt": "b"}', "line 1: found no key 'en', 'zh', only 'src', 'tgt'"),
        ('{"en": "a", "cn": "b"}', "found no key 'zh', only 'en', 'cn'"),
        ('{"en": {"text": "a"}, "zh": "b"}', "'en' is not text"),
        ('{"en": "\\ud83d", "zh": "b"}', "surrogate"),
        ('{"en": "a", "zh": ["b", "c"]}\n{"en": "a", "zh": ["b"]}', "line 2: 1 references"),
        pytest.param("[" * 100_000, "line 1", id="deep"),
    ],
)
def test_bad_json_is_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "a.jsonl", text)


def test_tmx_units_keep_their_numbers_and_lose_their_markup(tmp_path):
    marked = '<bpt i="1">&lt;b></bpt>R&amp;D<ept i="1">&lt;/b></ept> is <hi>very</hi>\n<ph>%s<sub>x</sub></ph>hard'
    old_style = unit(en="c", zh="d").replace("xml:lang", "lang")
    text = tmx(unit(ZH_cn="难", fr="dur", EN=marked), unit(en="alone"), "<tu/>", old_style)
    expected = [Pair(1, "R&D is very %shard", "难"), Pair(2, "alone", ""), Pair(3, "", ""), Pair(4, "c", "d")]
    assert read(tmp_path / "a.tmx", text) == expected
    assert read(tmp_path / "a.tmx", text.replace("<tmx ", '<tmx xmlns="urn:tmx" ')) == expected


def test_tmx_with_two_variants_of_a_language_needs_a_choice(tmp_path):
    text = tmx(unit(en="a", zh_CN="简", zh_TW="繁"))
    with pytest.raises(UserError, match="unit 1: 'zh' could be any of 'zh_CN', 'zh_TW'"):
        read(tmp_path / "a.tmx", text)
    assert read(tmp_path / "a.tmx", text, columns={"source": "en", "target": "zh-TW"}) == [Pair(1, "a", "繁")]


def test_tmx_encodings(tmp_path):
    def declared(encoding):
        return tmx(unit(en="a", zh="中"), prolog=f'<?xml version="1.0" encoding="{encoding}"?>').encode(encoding)

    assert read(tmp_path / "a.tmx", declared("UTF-16")) == [Pair(1, "a", "中")]
    assert read(tmp_path / "a.tmx", declared("GB18030"), encoding="gb18030") == [Pair(1, "a", "中")]
    assert read(tmp_path / "a.tmx", declared("GB18030")) == [Pair(1, "a", "中")]
    mislabelled = declared("GB18030").replace(b"GB18030", b"UTF-8")
    assert read(tmp_path / "a.tmx", mislabelled, encoding="gb18030") == [Pair(1, "a", "中")]
    with pytest.raises(UserError, match="`encoding`"):
        read(tmp_path / "a.tmx", mislabelled)


def test_tmx_never_reads_another_file(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("not a DTD, and not for the corpus")
    prolog = f'<!DOCTYPE tmx SYSTEM "{other.as_uri()}" [<!ENTITY other SYSTEM "{other.as_uri()}">]>'
    assert read(tmp_path / "a.tmx", tmx(unit(en="a", zh="b"), prolog=prolog)) == [Pair(1, "a", "b")]
    with pytest.raises(UserError, match=r"line 2: .*'other' not defined"):
        read(tmp_path / "a.tmx", tmx(unit(en="&other;", zh="b"), prolog=prolog))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tmx(unit(en="a", zh="b"), unit(en="R&D", zh="b")), "line 3: the XML is not well-formed"),
        (tmx(unit(en="a", zh="b"))[:-8], "not well-formed"),
        (tmx(unit(en="a", fr="b")), "found no language 'zh', only 'en', 'fr'"),
        ("<html></html>", "is not TMX"),
        pytest.param(tmx(unit(en="a" * 10_100_000)), "line 2: .* limit of 10,000,000", id="endless"),
    ],
)
def test_bad_tmx_is_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "a.tmx", text)


def test_tmx_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "a.tmx"
    path.write_text(tmx(unit(en="a" * 2000, zh="b" * 2000) * 2000))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_corpus(Corpus(file=str(path)), "en", "zh")) == 2000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_tico19_reads_from_its_zip_file(shared_data):
    path = shared_data / "tico19" / "all.en-zh.tmx.zip"
    with zipfile.ZipFile(path) as archive:
        segments = re.findall(r"<seg>(.*?)</seg>", archive.read("all.en-zh.tmx").decode(), re.DOTALL)
    pairs = list(read_corpus(Corpus(file=str(path)), "en", "zh"))
    assert len(pairs) == 3071
    assert [text.split() for pair in pairs for text in pair[1:3]] == [unescape(s).split() for s in segments]
    assert "just 3\u2009weeks" in pairs[168].source
