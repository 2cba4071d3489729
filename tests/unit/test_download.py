"""Downloads and sacreBLEU's data sets, against a server on the loopback interface."""

import gzip
import hashlib
import logging
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import PurePosixPath

import pytest
from sacrebleu.dataset import DATASETS

from sgcl.config.corpus import Address
from sgcl.corpus import download
from sgcl.corpus.download import fetch
from sgcl.corpus.pairs import Pair
from sgcl.corpus.sacrebleu_sets import check_set, read_set
from sgcl.errors import UserError
from sgcl.runtime import checksums, progress
from tests.loopback import serve
from tests.unit.test_reading_archives import pack

NAME = "my corpus.tgz"
CONTENT = random.Random(1).randbytes(64_000)


@pytest.fixture
def server(tmp_path):
    folder = tmp_path / "served"
    folder.mkdir()
    (folder / NAME).write_bytes(CONTENT)
    with serve(folder) as server:
        yield server


@pytest.fixture
def address(server):
    return Address(**server.address(NAME))


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(download, "RETRIES_AT_START", 0)
    monkeypatch.setattr(download, "RETRIES_UNDER_WAY", 0)


def finished_files(cache):
    return [path for path in cache.rglob("*") if path.is_file() and not path.name.startswith(".")]


def test_a_file_is_downloaded_once_however_many_runs_want_it(server, address, cache):
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(lambda _: fetch([address], cache, None), range(4)))
    assert paths == {fetch([address], cache, None)} == {cache / "downloads" / address.sha256[:16] / NAME}
    assert paths.pop().read_bytes() == CONTENT
    assert server.requests == [(NAME, 0)]


def test_cut_connections_are_resumed(server, address, cache):
    server.faults = ["cut", 503, "cut"]
    assert fetch([address], cache, None).read_bytes() == CONTENT
    assert [start for _, start in server.requests] == [0, 32_000, 32_000, 48_000]


def test_a_server_without_ranges_starts_again(server, address, cache):
    server.honours_ranges, server.faults = False, ["cut"]
    assert fetch([address], cache, None).read_bytes() == CONTENT
    assert len(server.requests) == 2


def test_a_later_run_resumes(server, address, cache, impatient):
    server.faults = ["cut", 503]
    with pytest.raises(UserError, match="503"):
        fetch([address], cache, None)
    assert finished_files(cache) == []
    assert fetch([address], cache, None).read_bytes() == CONTENT
    assert server.requests[-1] == (NAME, 32_000)


@pytest.mark.parametrize("leftover", [b"rubbish", CONTENT, CONTENT * 2], ids=["wrong", "whole", "too long"])
def test_any_leftover_leads_to_the_right_file(address, cache, leftover):
    folder = cache / "downloads" / address.sha256[:16]
    folder.mkdir(parents=True)
    (folder / f".{NAME}.partial").write_bytes(leftover)
    assert fetch([address], cache, None).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("faults", "message"),
    [(["page"], "a web page, not the file"), ([404], "answered 404"), (["cut"] * 9, "keeps breaking")],
)
def test_a_failure_leaves_nothing_that_looks_finished(server, address, cache, impatient, faults, message):
    server.honours_ranges, server.faults = False, list(faults)
    with pytest.raises(UserError, match=message):
        fetch([address], cache, None)
    assert finished_files(cache) == []


def test_a_wrong_checksum_leads_to_the_next_address(server, address, cache):
    (server.folder / NAME).write_bytes(b"changed")
    with pytest.raises(UserError, match="7 bytes with the wrong checksum"):
        fetch([address], cache, None)
    (server.folder / "repacked.zip").write_bytes(b"other")
    path = fetch([address, Address(**server.address("repacked.zip"))], cache, None)
    assert finished_files(cache) == [path]
    assert (path.name, path.read_bytes()) == ("repacked.zip", b"other")


def test_a_file_labelled_as_gzip_encoded_stays_compressed(server, cache):
    (server.folder / "a.gz").write_bytes(gzip.compress(b"text"))
    server.extra_headers = {"Content-Encoding": "gzip"}
    assert gzip.decompress(fetch([Address(**server.address("a.gz"))], cache, None).read_bytes()) == b"text"


def test_progress_is_logged(server, cache, monkeypatch, caplog):
    (server.folder / "big").write_bytes(bytes(3_000_000))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO):
        fetch([Address(**server.address("big"))], cache, None)
    assert "3 of 3 MB of big" in caplog.text


def test_the_mirror_comes_first_and_is_used_in_place(server, address, cache, tmp_path):
    mirror = tmp_path / "mirror"
    for folder, content in ("a", b"another year's"), ("b/c", CONTENT):
        (mirror / folder).mkdir(parents=True)
        (mirror / folder / NAME).write_bytes(content)
    (mirror / "a" / "circle").symlink_to(mirror)
    assert fetch([address], cache, mirror) == mirror / "b/c" / NAME
    assert fetch([address], cache, None).resolve() == mirror / "b/c" / NAME
    assert server.requests == []
    with pytest.raises(UserError, match="not a folder"):
        fetch([address], cache, mirror / "absent")


def test_a_large_file_is_checked_again_only_when_it_changes(address, cache, monkeypatch):
    monkeypatch.setattr(checksums, "_WORTH_REMEMBERING", 0)
    fetch([address], cache, None)
    path = fetch([address], cache, None)
    with monkeypatch.context() as patch:
        patch.delattr(checksums, "sha256_of")
        assert fetch([address], cache, None) == path
    path.write_bytes(b"damaged")
    assert fetch([address], cache, None).read_bytes() == CONTENT


def test_without_a_network_the_message_says_what_to_put_where(cache, tmp_path):
    (tmp_path / "a.tgz").write_bytes(b"wrong")
    sha256 = hashlib.sha256(CONTENT).hexdigest()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = Address(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/a.tgz", sha256=sha256)
        started = time.monotonic()
        with pytest.raises(UserError) as refusal:
            fetch([address], cache, tmp_path)
        assert time.monotonic() - started < 5
        place = cache / "downloads" / sha256[:16] / "a.tgz"
        for part in address.url, sha256, f"under {tmp_path}", str(place), "right name but the wrong checksum":
            assert part in str(refusal.value)
        place.write_bytes(CONTENT)
        assert fetch([address], cache, tmp_path) == place


def stand_in(monkeypatch, server, name, downloads):
    """Point a real data set at our server. Only the files in `downloads` exist."""
    names = [PurePosixPath(url).name for url in DATASETS[name].data]
    for file, content in downloads.items():
        if isinstance(content, dict):
            pack(server.folder / file, content)
        else:
            (server.folder / file).write_bytes(content)
    contents = [(server.folder / file).read_bytes() if file in downloads else b"" for file in names]
    monkeypatch.setattr(DATASETS[name], "data", [server.url(file) for file in names])
    monkeypatch.setattr(DATASETS[name], "md5", [hashlib.md5(content).hexdigest() for content in contents])


def segments(*texts):
    return "".join(f'<seg id="{id}">{text}</seg>\n' for id, text in enumerate(texts, 1)).encode()


def test_a_sacrebleu_set_gives_all_references_from_server_cache_or_mirror(server, cache, tmp_path, monkeypatch):
    members = {
        "test/newstest2017-enfi-src.en.sgm": segments(" a  & b ", ""),
        "test/newstest2017-enfi-ref.fi.sgm": segments("c", "d"),
        "test/newstestB2017-enfi-ref.fi.sgm": segments("e", "f"),
    }
    stand_in(monkeypatch, server, "wmt17/tworefs", {"test.tgz": members})
    server.faults = ["page"]
    with pytest.raises(UserError, match="a web page"):
        read_set("wmt17/tworefs", "en", "fi", cache, None)
    for cache_and_mirror in (cache, None), (cache, None), (tmp_path / "empty", server.folder):
        pairs = list(read_set("wmt17/tworefs", "en", "fi", *cache_and_mirror))
        assert pairs == [Pair(1, "a & b", "c", ("e",)), Pair(2, "", "d", ("f",))]
    assert len(server.requests) == 2


WMT_XML = b"""<dataset><doc id="d" origlang="en"><src lang="en"><p><seg id="1">a</seg></p></src>
<ref lang="de" translator="A"><p><seg id="1">b</seg></p></ref>
<ref lang="de" translator="B"><p><seg id="1">other</seg></p></ref></doc></dataset>"""


@pytest.mark.parametrize(
    ("name", "target", "downloads"),
    [
        ("wmt22", "de", {"v1.1.tar.gz": {"wmt22-news-systems-1.1/xml/wmttest2022.en-de.all.xml": WMT_XML}}),
        ("mtnt2019", "fr", {"MTNT2019.tar.gz": {"MTNT2019/en-fr.final.tsv": b"1\t2\ta\tb\n"}}),
        (
            "multi30k/2018",
            "de",
            {
                "multi30k_test_sets_d3ec2a38.tar.gz": {"test_2018_flickr.en": b"a\n"},
                "test_2018_flickr.de.gz": gzip.compress(b"b\n"),
            },
        ),
        (
            "iwslt17",
            "de",
            {
                "en-de.tgz": {"en-de/IWSLT17.TED.tst2017.en-de.en.xml": segments("a")},
                "de-en.tgz": {"de-en/IWSLT17.TED.tst2017.de-en.de.xml": segments("b")},
            },
        ),
    ],
)
def test_each_kind_of_sacrebleu_set_fetches_only_what_it_needs(server, cache, monkeypatch, name, target, downloads):
    stand_in(monkeypatch, server, name, downloads)
    assert list(read_set(name, "en", target, cache, None)) == [Pair(1, "a", "b")]
    assert sorted(file for file, _ in server.requests) == sorted(downloads)


def test_sacrebleu_sets_are_checked_offline():
    check_set("WMT17", "zh-CN", "EN")
    with pytest.raises(UserError, match="Did you mean 'wmt14/full'"):
        check_set("wmt14-full", "en", "de")
    with pytest.raises(UserError, match=r"no language pair en-zh\. Choose from: .*en-de"):
        check_set("wmt14/full", "en", "zh")


@pytest.fixture
def refusing(server):
    """Makes the server answer with this status and these headers, a number of times. It also acts as a proxy."""

    def refuse(times, status, **headers):
        class Refusing(server.RequestHandlerClass):
            def do_GET(self):
                nonlocal times
                times -= 1
                return self._send(status, b"", headers) if times >= 0 else super().do_GET()

            do_CONNECT = do_GET

        server.RequestHandlerClass = Refusing

    return refuse


@pytest.mark.parametrize("as_date", [False, True])
def test_a_wait_that_the_server_asks_for_is_kept(refusing, address, cache, monkeypatch, as_date):
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    refusing(1, 429, **{"Retry-After": formatdate(time.time() + 300, usegmt=True) if as_date else 300})
    assert fetch([address], cache, None).read_bytes() == CONTENT
    assert waits == [pytest.approx(300, abs=60)]


def test_a_wait_of_hours_is_named_and_not_kept(refusing, address, cache):
    refusing(1, 503, **{"Retry-After": 7200})
    with pytest.raises(UserError, match=r"503 Service Unavailable, and asks for a wait of 2\.0 h"):
        fetch([address], cache, None)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_login_is_named(refusing, server, address, cache, monkeypatch, scheme):
    refusing(9, 407)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(f"{scheme}_proxy", server.url(""))
    with pytest.raises(UserError, match=r"the proxy asks for a login \(407\)"):
        fetch([Address(url=address.url.replace("http", scheme), sha256=address.sha256)], cache, None)
