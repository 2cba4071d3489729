"""The commands of the README and the guides, as they are printed, with a tiny model and corpus."""

import os
import random
import re
import shlex
import sys
import textwrap

import polib
import pytest
from ruamel.yaml import YAML

from sgcl.cli.main import _parsers
from sgcl.config.machine import Machine
from sgcl.runtime.model_environment import process_variables
from tests import warm
from tests.running import ROOT, SGCL, TINY, WARM, WARM_PYTHON, command, settings, table, warm_server
from tests.stand_in_site import StandInSite

PAGES, GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ROOT / "docs/guides"
SCRIPTS, CACHE = ROOT / "tests/model/scripts", Machine().cache_folder
WORDS = dict(
    zip(
        "Two dogs play in the snow and a red cat sees small houses over water".split(),  # noqa: SIM905
        "Zwei Hunde spielen in dem Schnee und eine rote Katze sieht kleine Häuser über Wasser".split(),  # noqa: SIM905
        strict=True,
    )
)
SMALL = TINY | {"training.steps": 20, "data.hold_out": "{valid: 6, test: 6}", "cleaning.max_subwords": 30}
# These install packages, or need a real cluster.
NOT_RUN = re.compile(r"^(make|pip|sbatch|setsid|sgcl pack) |--mirror pack")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def lines_of(block):
    return [re.sub(r"\s+#.*", "", line) for line in block.replace("\\\n", "").splitlines()]


def follow(page, folder, scale=SMALL, by_shell=False):
    """Returns all output. Unless `by_shell`, a plain `sgcl` command skips the start of Python and Snakemake."""
    output = ""
    for language, block in blocks(page):
        if named := re.match(r"# (\S+\.yaml)\n", block):
            (folder / named[1]).write_text(block)
        for line in lines_of(block) if language == "sh" else ():
            if not NOT_RUN.search(line):
                output += enter(scaled(line, scale), folder, by_shell)
    return output


def scaled(line, scale):
    of_experiment = r"sgcl (run|doctor|status|(export|audit)(?= \S+\.yaml))"
    line = re.sub(of_experiment, rf"\g<0> {shlex.join(settings(scale))}", line)
    return re.sub(r"sgcl (run|export|translate)", rf"\g<0> {shlex.join(settings(WARM))}", line)


def enter(line, folder, by_shell):
    if by_shell or not line.startswith("sgcl ") or re.search("[<>]", line):
        variables = os.environ | {"PATH": f"{SGCL.parent}:{os.environ['PATH']}"}
        return command("bash", "-o", "pipefail", "-c", line, cwd=folder, env=variables)
    return warm.sgcl(*shlex.split(line)[1:], cwd=folder)


def systems(results):
    return {(row["system"], row["seed"]) for row in table(results / "summary.tsv")}


def line_count(path):
    return path.read_text().count("\n")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("manual"), random.Random(1)
    for name, count in {"train": 200, "crawl": 200, "legal": 100, "valid": 8, "news": 8}.items():
        sentences = [rng.choices(list(WORDS), k=rng.randint(3, 7)) for _ in range(count)]
        targets = [" ".join(map(WORDS.get, words)) + "." for words in sentences]
        (folder / f"{name}.en").write_text("".join(f"{' '.join(words)}.\n" for words in sentences))
        (folder / f"{name}.de").write_text("".join(f"{target}\n" for target in targets))
        lists = (f"{n} ||| Katze ||| A= 3 B= 0\n{n} ||| {target} ||| A= 0 B= 1\n" for n, target in enumerate(targets))
        (folder / f"{name}.nbest").write_text("".join(lists))
    with warm_server(SCRIPTS / "import_transformers.py"):
        yield folder


@pytest.fixture(scope="module")
def after_readme(folder):
    """The guides then find some of their models trained."""
    follow(ROOT / "README.md", folder, by_shell=True)
    return systems(folder / "results/mine")


@pytest.fixture(scope="module")
def after_own_corpus(folder, after_readme):
    return follow(GUIDES / "own-corpus.md", folder)


def test_the_readme(folder, after_readme):
    assert after_readme == {("vanilla", "1")}
    assert all(
        (folder / path).exists() for path in ("audit/audit.html", "model/model.json", "results/mine/report.html")
    )
    assert line_count(folder / "draft.de") == 8


def test_own_corpus(folder, after_own_corpus):
    assert "the run takes about" in after_own_corpus or "nothing is left to do" in after_own_corpus
    assert line_count(folder / "translated.de") == 8 and (folder / "results/mine/dropped.tsv").exists()


def test_combining(folder, after_own_corpus):
    follow(GUIDES / "combining.md", folder)
    assert line_count(folder / "combined.de") == 8 and ("distilled", "1") in systems(folder / "results/mine")
    assert (folder / "reranked.de").read_text() == (folder / "news.de").read_text()


def test_translating(folder):
    def write(name, rows):
        (path := folder / "locales/de" / name).parent.mkdir(parents=True, exist_ok=True)
        header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n'
        path.write_text(header + "".join(f'\n#, c-format\nmsgid "{one}"\nmsgstr "{other}"\n' for one, other in rows))

    pairs = dict(zip(*((folder / f"train.{side}").read_text().splitlines() for side in ("en", "de")), strict=True))
    write("old.po", pairs.items())
    write("app/new.po", [(known := next(iter(pairs)), ""), ("A cat sees <b>%d houses</b>. Two dogs play in %s.", "")])
    page = GUIDES / "translating.md"
    assert "sgcl: confidence" in follow(page, folder)
    reused, new = polib.pofile(str(folder / "drafts/de/app/new.po"))
    assert reused.msgstr == pairs[known] and new.fuzzy and "Kater" in new.msgstr and "%d" in new.msgstr
    [code] = [block for language, block in blocks(page) if language == "python"]
    assert command(sys.executable, "-c", code, cwd=folder).count("Kater") == 1


def test_curriculum(folder, after_own_corpus):
    follow(GUIDES / "curriculum.md", folder, SMALL | {"seeds": "[1, 2]"})
    names = ("vanilla", "fixed", "restarts-only")
    assert systems(folder / "results/mine") == {(name, seed) for name in names for seed in "12"}
    assert line_count(folder / "scored.tsv") > 100 and [*folder.glob("results/mine/exports/*/config.yml")]


def test_audit(folder):
    follow(GUIDES / "audit.md", folder)
    assert len(table(folder / "crawl-audit/audit.tsv")) == 400
    assert systems(folder / "results/crawl") == {("vanilla", "1"), ("cleaned", "1")}


def test_fine_tuning(folder):
    def model_python(*words):
        return command(WARM_PYTHON, *words, cwd=folder, env=process_variables(CACHE))

    # SentencePiece needs more variety than the corpus has.
    letters = textwrap.fill("".join(random.Random(1).choices("abcdefghijklmnop ", k=12000)), 40)
    (folder / "both").write_text((folder / "train.en").read_text() + (folder / "train.de").read_text() + letters)
    model_python(SCRIPTS / "make_pretrained.py", "models", "both", CACHE)
    small = {key: value for key, value in SMALL.items() if key not in ("model", "bpe.merges")}
    follow(GUIDES / "fine-tuning.md", folder, small | {"model.start_from": "models/marian"})
    assert systems(folder / "results/legal") == {("vanilla", "1"), ("pretrained", "1")}
    [code] = [block for language, block in blocks(GUIDES / "fine-tuning.md") if language == "python"]
    (folder / "use.py").write_text(code)
    assert re.search(r"^\[['\"].+\]$", model_python("use.py"), re.MULTILINE)


def test_cluster(folder, tmp_path, monkeypatch):
    StandInSite(tmp_path, monkeypatch)
    (folder / "config").symlink_to(ROOT / "config")
    data = "{source: en, target: de, train: {source: train.en, target: train.de}}"
    small = {"data": data} | SMALL | {"results": "results", "machine.cache": CACHE, "training.steps": 300}
    assert "the controller answers" in follow(GUIDES / "cluster.md", folder, small)


def test_each_guide_has_its_test():
    untested = [guide.stem for guide in GUIDES.iterdir() if f"test_{guide.stem.replace('-', '_')}" not in globals()]
    # test_snakemake.py follows this one.
    assert untested == ["snakemake"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_that_do_not_run_here_exist_with_their_options(page):
    for line in (line for language, block in blocks(page) if language == "sh" for line in lines_of(block)):
        for target in re.findall(r"^make ([\w-]+)", line):
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        for name, rest in re.findall(r"(?:^|[ '])sgcl (\w+) ((?:\"[^\"]*\"|[^\"<>;|])*)", line):
            _parsers()[1][name].parse_intermixed_args(shlex.split(rest))


def test_the_reference_lists_each_option():
    reference = "".join((ROOT / "docs/reference" / name).read_text() for name in ("commands.md", "mert.md"))
    options = {option for parser in _parsers()[1].values() for option in parser._option_string_actions}
    assert {option for option in options if option.startswith("--")} <= set(re.findall(r"--[\w-]+", reference))


def test_the_guides_loose_settings_are_valid(folder, after_own_corpus):
    loose = [block for guide in GUIDES.iterdir() for kind, block in blocks(guide) if kind == "yaml" and block[0] != "#"]
    for block in loose:
        (folder / "loose.yaml").write_text(f"extends: mine.yaml\n{block}")
        planned = {job.name for job in warm.selection("loose.yaml", cwd=folder).jobs}
        assert all(f"train/{name}/seed-1" in planned for name in YAML(typ="safe").load(block)["own_systems"])
    assert loose
