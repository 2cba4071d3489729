"""The paper's presets, scaled down, on small archives that have the members of the real ones."""

import json
import shutil

from sgcl.corpus.pairs import read_pairs
from tests.loopback import serve
from tests.running import TINY, WARM, settings, table
from tests.unit.test_reading_archives import pack
from tests.warm import sgcl

PART = 20


def lines_of(shared_data, name):
    return (shared_data / "wmt/plain" / name).read_text(encoding="utf-8").split("\n")


def plain(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def sgml(lines):
    segments = [f'<seg id="{number}">{line} </seg>' for number, line in enumerate(lines, 1)]
    return plain(['<refset setid="news">', '<doc docid="1">', "<p>", *segments, "</p>", "</doc>", "</refset>"])


def short_pairs(shared_data, name, source, target):
    pairs = zip(*(lines_of(shared_data, f"{name}.{language}") for language in (source, target)), strict=True)
    return [pair for pair in pairs if all(pair) and len(pair[1]) < 70]


def members(names, pairs, form=plain):
    return {name: form(side) for name, side in zip(names, zip(*pairs, strict=True), strict=True)}


def run(preset, archives, tmp_path):
    downloads = {}
    with serve(tmp_path) as server:
        for name, (kind, content) in archives.items():
            file = f"{name}.zip" if kind == "zip" else f"{name}.tgz"
            pack(tmp_path / file, content, kind)
            downloads[f"data.downloads.{name}"] = json.dumps(server.address(file))
        options = settings(TINY | WARM | downloads | {"machine.cache": tmp_path / "cache"})
        sgcl("run", preset, "fetch", "--cores", 1, *options, cwd=tmp_path)
        assert len(server.requests) == len(archives)
        shutil.rmtree(tmp_path / "cache")
        sgcl("run", preset, "fetch", *options, cwd=tmp_path)
        assert len(server.requests) == 2 * len(archives), "`fetch` restores a purged cache"
    # The server is gone, as the network is for a compute job.
    sgcl("run", preset, "summary.tsv", "--cores", 1, *options, cwd=tmp_path)
    return tmp_path / "results" / preset


def check(folder, training, test_sets):
    assert [(pair.source, pair.target) for pair in read_pairs(folder / "corpus/train.pairs")] == training
    rows = table(folder / "summary.tsv")
    assert [(row["test_set"], row["system"]) for row in rows] == [
        (name, system) for name in test_sets for system in ("vanilla", "fixed", "dynamic")
    ]
    for row in rows:
        pairs = read_pairs(folder / f"corpus/{row['test_set']}.pairs")
        assert [(pair.source, pair.target) for pair in pairs] == test_sets[row["test_set"]]
        assert (folder / row["translation"]).read_bytes().count(b"\n") == len(test_sets[row["test_set"]])
    assert [row["last_step"] for row in table(folder / "models/fixed/seed-1/phases.tsv")] == ["3", "6", "9", "30"]


def test_wmt14_en_de(shared_data, tmp_path, warm_python):
    pairs, first, second = (short_pairs(shared_data, f"newstest{year}", "en", "de") for year in (2012, 2014, 2016))
    training, valid = pairs[: 3 * PART], pairs[-4:]
    test_sets = {"newstest2014": first[:4], "newstest2016": second[:5]}
    # As in News Commentary: carriage returns on one side.
    news = [(source.replace(" ", "\r", 1), target) for source, target in training[2 * PART :]]
    europarl = members([f"training/europarl-v7.de-en.{side}" for side in ("en", "de")], training[:PART])
    dev = members(["dev/newstest2012.en", "dev/newstest2012.de"], valid)
    for name, test in test_sets.items():
        dev |= members([f"dev/{name}-deen-ref.en.sgm", f"dev/{name}-deen-src.de.sgm"], test, sgml)
    archives = {
        "europarl": ("gz", {"training/europarl-v7.fr-en.en": b"Another pair.\n", **europarl}),
        "commoncrawl": ("zip", members(["commoncrawl.de-en.en", "commoncrawl.de-en.de"], training[PART : 2 * PART])),
        "news-commentary": (
            "gz",
            members([f"training/news-commentary-v9.de-en.{side}" for side in ("en", "de")], news),
        ),
        "dev": ("gz", dev),
    }
    folder = run("wmt14-en-de", archives, tmp_path)
    check(folder, training, test_sets)
    assert (folder / "binarized/dict.source.txt").read_bytes() == (folder / "binarized/dict.target.txt").read_bytes()


def test_wmt17_zh_en(shared_data, tmp_path, warm_python):
    pairs, test = (short_pairs(shared_data, name, "zh", "en") for name in ("newsdev2017", "newstest2017"))
    layout = {
        "news-commentary": [("training/news-commentary-v12.zh-en.zh", "training/news-commentary-v12.zh-en.en")],
        "un": [("en-zh/UNv1.0.en-zh.zh", "en-zh/UNv1.0.en-zh.en")],
    }
    books = {"casict2011": ["casict-A", "casict-B"], "datum2017": ["Book1", "Book10", "Book2"]}
    for name in ("casia2015", "casict2011", "casict2015", "datum2015", "datum2017", "neu2017"):
        chinese = "cn" if name.endswith("2017") else "ch"
        layout[name] = [(f"{name}/{book}_{chinese}.txt", f"{name}/{book}_en.txt") for book in books.get(name, [name])]
    archives, training = {}, []
    for name, parts in layout.items():
        archives[name] = ("gz" if name in ("news-commentary", "un") else "zip", {})
        for names in parts:
            training += (part := pairs[len(training) : len(training) + PART // 2])
            archives[name][1].update(members(names, part))
    dev = members(["dev/newsdev2017-zhen-src.zh.sgm", "dev/newsdev2017-zhen-ref.en.sgm"], pairs[-4:], sgml)
    dev |= members(["dev/newstest2017-zhen-src.zh.sgm", "dev/newstest2017-zhen-ref.en.sgm"], test[:4], sgml)
    folder = run("wmt17-zh-en", archives | {"dev": ("gz", dev)}, tmp_path)
    check(folder, training, {"newstest2017": test[:4]})
    counts = {row["step"]: int(row["pairs"]) for row in table(folder / "cleaning.tsv")}
    assert counts["ratio"] > 0 and sum(counts.values()) == 2 * counts["read"] == 2 * len(training)
