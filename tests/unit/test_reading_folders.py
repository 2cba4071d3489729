"""Folders and wildcards as corpora, on disk and in archives, and the paths of a command line."""

import shutil

import pytest

from sgcl.config.corpus import Corpus
from sgcl.config.data import Sources
from sgcl.corpus.origins import Origins, Place, place_of
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.reading import read_corpus
from sgcl.corpus.reading.paths import corpora_of_paths
from sgcl.errors import UserError
from sgcl.plan.planning import make_plan
from sgcl.steps.text import read_corpus as reading_step


def po(*words):
    return 'msgid ""\nmsgstr "Language: de\\n"\n' + "".join(f'\nmsgid "{w}"\nmsgstr "{w.upper()}"\n' for w in words)


FILES = {
    "license.po": po("a", "b"),
    "empty.po": po(),
    "faq/one.po": po("c"),
    "library/deep/two.po": po("d"),
    "library/words.csv": "de,en\nE,e\n",
    "messages.pot": 'msgid "a"\nmsgstr ""\n',
    "README.txt": "Notes",
    "package.json": "{}",
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "texts [2024]", FILES)


def sources(**settings):
    pairs = list(read_corpus(Corpus(**settings), "en", "de"))
    assert all(pair.target == pair.source.upper() for pair in pairs)
    return "".join(pair.source for pair in pairs)


@pytest.mark.parametrize("kind", ["folder", "zip", "xztar"])
@pytest.mark.parametrize(
    ("name", "exclude", "expected"),
    [
        (".", [], "cdeab"),
        ("library/", [], "de"),
        ("**/*.po", [], "abcd"),
        ("f*", [], "c"),
        (".", ["faq/", "*.csv"], "dab"),
        (".", ["library/deep"], "ceab"),
    ],
)
def test_a_folder_or_a_wildcard_is_a_corpus(folder, kind, name, exclude, expected):
    if kind == "folder":
        assert sources(file=f"{folder}/{name}", exclude=exclude) == expected
    else:
        archive = shutil.make_archive(folder.parent / "all", kind, folder)
        assert sources(archive=archive, file=name, exclude=exclude) == expected


def test_what_a_folder_leaves_out(folder, caplog):
    write(folder, {".git/x.po": po("x"), "results/mine/provenance.json": "{}", "results/mine/bleu.tsv": "a\tb\n"})
    (folder / "loop").symlink_to(folder)
    assert sources(file=str(folder)) == "cdeab"
    assert "not read as part of the corpus: 'messages.pot', 'package.json'." in caplog.text
    assert sources(file=f"{folder}/*.po") == "ab"
    assert sources(file=str(folder), format="csv") == "e"
    with pytest.raises(UserError, match="`exclude` has 'fqa'"):
        sources(file=str(folder), exclude="fqa")


def test_sides_pair_up_by_name(tmp_path):
    write(tmp_path, {"en/1": "a\n", "en/x/2": "b\n", "de/1": "A\n", "de/x/2": "B\n", "de/README": "Notes\n"})
    write(tmp_path, {"c.en": "c\n", "c.de": "C\n", "d.en": "d\n", "d.de": "D\n"})
    assert sources(source=f"{tmp_path}/en", target=f"{tmp_path}/de") == "ab"
    assert sources(source=f"{tmp_path}/*.en", target=f"{tmp_path}/*.de") == "cd"
    with pytest.raises(UserError, match="give `source` and `target`"):
        sources(file=f"{tmp_path}/en")
    (tmp_path / "d.de").rename(tmp_path / "e.de")
    with pytest.raises(UserError, match=r"d\.en has no partner"):
        sources(source=f"{tmp_path}/*.en", target=f"{tmp_path}/*.de")


def test_each_pair_knows_its_file_and_line(folder, tmp_path):
    corpora = [Corpus(file=str(folder / "library")), Corpus(file=str(folder), exclude="library")]
    lines = [("library/deep/two.po", 4), ("library/words.csv", 2), ("faq/one.po", 4), ("license.po", 4)]
    expected = [Place(str(folder / name), line) for name, line in [*lines, ("license.po", 7)]]
    pairs = list(read_corpus(corpora[0], "en", "de", parts := []))
    assert [place_of(pair.line, parts) for pair in pairs] == expected[:2]
    given = Sources(source="en", target="de", corpora=corpora, downloads={}, cache=tmp_path, mirror=None)
    reading_step.main(given, output := tmp_path / "train.pairs", table := tmp_path / "origins.tsv")
    origins = Origins(table)
    assert [origins.place_in_file(pair.line) for pair in read_pairs(output)] == expected
    assert [[pair.source for pair in read()] for read in origins.readers(output)] == [["d", "e"], ["c", "a", "b"]]


def test_a_folder_counts_by_the_content_of_its_files(folder, tmp_path):
    def content(name=folder.name):
        data = f"{{source: en, target: de, train: {{file: '{name}', exclude: faq}}}}"
        (tmp_path / "mine.yaml").write_text(f"data: {data}\n")
        return str(make_plan([tmp_path / "mine.yaml"], [("results", str(tmp_path / "results"))]).content("train"))

    seen = [content()]
    shutil.copytree(folder, tmp_path / "copy")
    write(folder, {"README.txt": "More notes", "faq/one.po": po("z")})
    assert content() == content("copy") == seen[0]
    for change in ({"new.po": po("f")}, {"license.po": po("a", "x")}):
        write(folder, change)
        seen.append(content())
    (folder / "library/words.csv").unlink()
    assert len({*seen, content()}) == 4
    with pytest.raises(UserError, match=r"there is no file .*\*\.tmx"):
        content("*.tmx")


def test_the_paths_of_a_command_line(folder, monkeypatch):
    monkeypatch.chdir(write(folder, dict.fromkeys(["a.en", "a.de", "a.po", "en.txt", "de.txt"], "Yes, now\n")))
    write(folder, {"both.txt": "a\tA\n"})
    paths = ["license.po", "empty.po", "a.de", "a.en", "faq", "both.txt", "en.txt", "de.txt", "a.en", "a.po", "l*/*v"]
    assert [" ".join(corpus.file_names) for corpus in corpora_of_paths(paths, ("en", "de"))] == [
        *("license.po", "empty.po", "a.en a.de", "faq", "both.txt", "en.txt de.txt", "a.en a.po", "l*/*v")
    ]
    with pytest.raises(UserError, match=r"a\.en has no partner"):
        corpora_of_paths(["faq", "a.en"], ("en", "de"))
    with pytest.raises(UserError, match="holds both languages"):
        sources(source="license.po", target="empty.po")
