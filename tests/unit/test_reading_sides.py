"""Corpora with a file for each side: plain text and SGML."""

import gzip
import os
import threading
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcl.config.corpus import Corpus
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import lines as lines_module
from sgcl.corpus.reading import read_corpus, read_lines
from sgcl.errors import UserError


def read_sides(folder, source, *targets, suffix=".txt", **settings):
    paths = [folder / f"größe 语料 {index}{suffix}" for index in range(1 + len(targets))]
    for path, content in zip(paths, (source, *targets), strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    corpus = Corpus(source=str(paths[0]), target=list(map(str, paths[1:])), **settings)
    return list(read_corpus(corpus, "en", "de"))


@pytest.mark.parametrize(
    "source",
    ["a b\nc\n", "a b\r\nc\r\r\n", "a b\rc\r", "\ufeffa\tb\nc", "a\rb\nc\n\n \n", "a\u2028b\nc\n"],
)
def test_line_ends_and_empty_lines_at_the_end_change_nothing(tmp_path, source):
    assert read_sides(tmp_path, source, "x\ny\n") == [Pair(1, "a b", "x"), Pair(2, "c", "y")]


def test_a_line_keeps_its_own_spaces(tmp_path):
    assert read_sides(tmp_path, " a  b\r\n", "x\u00a0!\u3000y\n") == [Pair(1, " a  b", "x\u00a0!\u3000y")]


def test_empty_sides_and_further_references_are_kept(tmp_path):
    assert read_sides(tmp_path, "a\n\n\n", "\ny\n\n", "p\nq\n\n") == [
        Pair(1, "a", "", ("p",)),
        Pair(2, "", "y", ("q",)),
        Pair(3, "", "", ("",)),
    ]


@given(
    lines=st.lists(st.text("aé语😀 \r\t", max_size=6), max_size=6),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
    block_bytes=st.integers(1, 9),
)
def test_block_boundaries_change_nothing(tmp_path_factory, lines, encoding, block_bytes):
    path = tmp_path_factory.getbasetemp() / "boundaries.txt"
    path.write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines_module, "BLOCK_BYTES", block_bytes)
        read = list(read_lines(path, encoding.removesuffix("-sig")))
    assert read == [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("a\n" * 1200, "x\n", r"0\.txt has 1,200 lines, .*1\.txt has 1 line\.$"),
        ("a\nb\n", "x\ny\n\nz\n", r"has 2 lines, .* has 4 lines"),
        (b"a\n" * 50_000 + b"caf\xe9\n", "x\n" * 50_001, r"0\.txt, line 50001: .*utf-8.*`encoding`"),
        (b"a\n\xe8\xaf", "x\ny", r"line 2: .*`encoding`"),
        ("a\n".encode("utf-16"), "x\n", r"line 1: .*`encoding`"),
        ("a\n".encode("utf-16-le"), "x\n", r"line 1: .*`encoding`"),
        (b"a\rb\r\xe9", "x\ry\rz", "line 3: .*`encoding`"),
        ("a\n" + "b" * 10_000_001, "x\ny", r"line 2: .*limit of 10,000,000"),
    ],
    ids=["unequal", "blank before the end", "latin-1", "cut character", "utf-16", "utf-16-le", "CR", "endless"],
)
def test_bad_text_is_refused(tmp_path, source, target, message):
    with pytest.raises(UserError, match=message):
        read_sides(tmp_path, source, target)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.txt cannot be read: no such file"):
        list(read_lines(tmp_path / "absent.txt"))


def test_a_pipe_loses_no_line(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_text, args=["a\nb\n"], daemon=True)
    writer.start()
    assert list(read_lines(pipe)) == ["a", "b"]


def test_a_line_in_a_pipe_does_not_wait_for_the_next(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = os.open(pipe, os.O_RDWR)
    os.write(writer, b"a\n")
    assert next(read_lines(pipe)) == "a"
    os.close(writer)


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "long.txt"
    path.write_text(f"{'w' * 999}\n" * 10_000)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_lines(path)) == 10_000
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_multi30k_keeps_its_odd_lines(shared_data):
    english, german = (shared_data / "multi30k" / f"train.{language}.gz" for language in ("en", "de"))
    pairs = list(read_corpus(Corpus(source=str(english), target=str(german)), "en", "de"))
    assert len(pairs) == 29_000
    assert pairs[7365].target.split() == gzip.decompress(german.read_bytes()).decode().split("\n")[7365].split()
    assert [pair.line for pair in pairs if pair.target == "@@"] == [16510, 16664]


def sgml(*documents):
    return "".join(
        f'<doc docid="{name}">\n' + "".join(f'<seg id="{id}">{name}{id}</seg>\n' for id in ids) + "</doc>\n"
        for name, ids in documents
    )


def test_sgml_is_read_as_it_comes(tmp_path):
    source = """<srcset><DOC sysid="x" DOCID='a'><p>
      <SEG ID=1> R&D, &amp; 1 < 2 </SEG><seg id="2">two
      lines</seg>\r
      <seg id="3"/></p></DOC></srcset>"""
    assert read_sides(tmp_path, source, sgml(("a", "123")), suffix=".sgm") == [
        Pair(1, "R&D, &amp; 1 < 2", "a1"),
        Pair(2, "two lines", "a2"),
        Pair(3, "", "a3"),
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (sgml(("b", "12"), ("a", "12")), "line 2, has segment '1' of document 'b' where .* document 'a'"),
        (sgml(("a", "21"), ("b", "12")), "segment '2' of document 'a' where .* segment '1'"),
        (sgml(("a", "12")), "has 2 segments, .* has 4 segments"),
        (sgml(("a", "12")).replace("a1</seg>", "a1"), "line 2: this <seg> is not closed"),
        ('<seg id="1">cut', "line 1: this <seg> is not closed"),
        ("text</seg>", "closes no segment"),
        ("plain\n", "no <seg> element"),
    ],
)
def test_sgml_that_would_slip_is_refused(tmp_path, source, message):
    with pytest.raises(UserError, match=message):
        read_sides(tmp_path, source, sgml(("a", "12"), ("b", "12")), format="sgml")


def test_newstest2014_sgml_equals_its_plain_text(shared_data):
    wmt = shared_data / "wmt"
    corpus = Corpus(
        source=str(wmt / "sgm/newstest2014-deen-src.en.sgm"),
        target=str(wmt / "sgm/newstest2014-deen-ref.de.sgm"),
    )
    pairs = list(read_corpus(corpus, "en", "de"))
    for language, texts in ("en", [p.source for p in pairs]), ("de", [p.target for p in pairs]):
        plain = (wmt / f"plain/newstest2014.{language}").read_bytes().decode().rstrip("\n").split("\n")
        assert ["".join(text.split()) for text in texts] == ["".join(line.split()) for line in plain]
