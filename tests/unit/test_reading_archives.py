"""Compressed files, and members of tar and zip files."""

import io
import random
import tarfile
import zipfile

import pytest
from xopen import xopen

from sgcl.config.corpus import Corpus
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import archives, read_corpus, read_lines
from sgcl.errors import UserError

COMPRESSIONS = ["gz", "bz2", "xz", "zst"]
NOISE = "".join(f"{random.Random(seed).random()}\n" for seed in range(8000)).encode()


def compressed(content, kind):
    buffer = io.BytesIO()
    with xopen(buffer, "wb", format=kind, threads=0) as file:
        file.write(content)
    return buffer.getvalue()


def pack(path, members, kind="gz"):
    if kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return str(path)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    path.write_bytes(buffer.getvalue() if kind == "tar" else compressed(buffer.getvalue(), kind))
    return str(path)


def read(**settings):
    return list(read_corpus(Corpus(**settings), "zh", "en"))


@pytest.mark.parametrize("kind", COMPRESSIONS)
@pytest.mark.parametrize("named", [True, False])
def test_compressed_files_are_read_to_their_last_stream(tmp_path, kind, named):
    path = tmp_path / (f"text.{kind}" if named else "text")
    path.write_bytes(compressed(b"a\n", kind) + compressed(b"b\n", kind))
    assert list(read_lines(path)) == ["a", "b"]


@pytest.mark.parametrize("kind", COMPRESSIONS)
def test_a_cut_or_misnamed_compressed_file_is_refused(tmp_path, kind):
    path = tmp_path / f"text.{kind}"
    whole = compressed(NOISE, kind)
    for content in whole[:-2], whole[:5000], whole[:12] + bytes(50) + whole[62:], b"<html>Not found</html>":
        path.write_bytes(content)
        with pytest.raises(UserError, match=rf"text\.{kind} is cut short, damaged"):
            list(read_lines(path))


@pytest.mark.parametrize("kind", ["zip", "tar", *COMPRESSIONS])
def test_archives_are_known_by_content_and_never_unpacked(tmp_path, kind):
    members = {"./set/a.en": NOISE, "../outside": b"x", "./set/a.zh.xz": compressed(NOISE[::-1][1:], "xz")}
    archive = pack(tmp_path / "corpus.tgz", members, kind)
    pairs = read(archive=archive, source="set/a.zh.xz", target="set/a.en")
    assert [pair.target for pair in pairs] == NOISE.decode().split()
    assert [pair.source for pair in pairs] == NOISE[::-1].decode().split()
    assert [path.name for path in tmp_path.iterdir()] == ["corpus.tgz"]


@pytest.mark.parametrize("kind", ["zip", "tar", *COMPRESSIONS])
def test_a_cut_archive_is_refused(tmp_path, kind):
    path = tmp_path / "corpus"
    pack(path, {"a.zh": NOISE, "a.en": NOISE}, kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(UserError, match="corpus is cut short"):
        read(archive=str(path), source="a.zh", target="a.en")


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_globbed_members_pair_by_name_and_share_one_numbering(tmp_path, kind):
    members = {
        "set/Book2_en.txt": b"three\n",
        "set/Book1_cn.txt": "一\n二\n".encode(),
        "set/._Book1_cn.txt": b"\0",
        "__MACOSX/set/._Book2_en.txt": b"\0",
        "set/Book2_ch.txt": "三".encode(),
        "set/Book1_en.txt": b"one\ntwo\n",
    }
    pairs = read(archive=pack(tmp_path / "a", members, kind), source="*_c[hn].txt", target="*_en.txt")
    assert pairs == [Pair(1, "一", "one"), Pair(2, "二", "two"), Pair(3, "三", "three")]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ({"a_ch": 1, "b_en": 1}, "a_ch in .* has no partner .* 'b_en'"),
        ({"a_ch": 1, "a_en": 1, "b_en": 1}, "b_en in .* has no partner"),
        ({"a_ch": 1, "a_cn": 1, "a_en": 1}, "matches both a_ch and a_cn"),
        ({"a_ch": 2, "a_en": 3, "b_ch": 3, "b_en": 2}, "a_ch in .* has 2 lines, a_en in .* has 3 lines"),
        ({"other": 1}, r"no file '\*_c\[hn\]'. It holds: 'other'"),
    ],
)
def test_members_that_do_not_pair_up_are_refused(tmp_path, lines, message):
    archive = pack(tmp_path / "a.tgz", {name: b"x\n" * count for name, count in lines.items()})
    with pytest.raises(UserError, match=message):
        read(archive=archive, source="*_c[hn]", target="*_en")


def test_a_pattern_cannot_serve_both_sides(tmp_path):
    with pytest.raises(UserError, match="matches both `source` and `target`"):
        read(archive=pack(tmp_path / "a.tgz", {"a.en": b"x"}), source="*.e?", target="*.en")


def test_many_members_of_a_tar_file_take_one_pass_in_any_order(tmp_path, monkeypatch):
    members = {f"{part:02}.{side}": f"{part}\n".encode() for side in ("zh", "en") for part in range(12, 0, -1)}
    passes, start_pass = [], archives.Tar._from_start
    monkeypatch.setattr(archives.Tar, "_from_start", lambda *given: passes.append(1) or start_pass(*given))
    pairs = read(archive=pack(tmp_path / "a.tgz", members), source="*.zh", target="*.en")
    assert pairs == [Pair(line, str(line), str(line)) for line in range(1, 13)]
    assert len(passes) == 1


def test_links_in_a_tar_file_lead_to_its_members(tmp_path):
    path = tmp_path / "a.tar"
    pack(path, {"data/a.zh": b"x\n", "data/a.en": b"y\n"}, "tar")
    with tarfile.open(path, "a") as archive:
        for name, kind, link in (
            ("b/zh", tarfile.SYMTYPE, "../data/a.zh"),
            ("b/en", tarfile.LNKTYPE, "data/a.en"),
        ):
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, link
            archive.addfile(info)
    assert read(archive=str(path), source="b/zh", target="b/en") == [Pair(1, "x", "y")]


def test_an_archive_stands_for_its_only_data_member(tmp_path):
    members = {
        "README.md": b"notes",
        "__MACOSX/._c.csv": b"\0",
        "c.csv.gz": compressed(b"en,zh\na,b\n", "gz"),
    }
    assert read(file=pack(tmp_path / "one.zip", members, "zip")) == [Pair(2, "b", "a")]
    two = pack(tmp_path / "two.zip", members | {"d.csv": b"en,zh\nc,d\n"}, "zip")
    assert read(file=two) == [Pair(2, "b", "a"), Pair(4, "d", "c")]
    with pytest.raises(UserError, match=r"2 data files: 'c\.csv\.gz', 'd\.csv'"):
        list(read_lines(tmp_path / "two.zip"))


def test_other_files_are_named_for_what_they_are(tmp_path):
    with pytest.raises(UserError, match=r"is a spreadsheet\. Give it a name"):
        read(file=pack(tmp_path / "a.csv", {"xl/workbook.xml": b""}, "zip"))
    (tmp_path / "a.dat").write_text("text")
    with pytest.raises(UserError, match="neither a tar nor a zip"):
        read(archive=str(tmp_path / "a.dat"), file="a.tsv")
    with pytest.raises(UserError, match="Set `format`"):
        read(file=str(tmp_path / "a.dat"))
