"""An experiment with two corpora: its audit, what cleaning drops, weights, tags, and the exports for other toolkits."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from sgcl.config.data import Data, Synthetic
from sgcl.corpus.generated.synthetic import generate
from sgcl.corpus.pairs import Pair, read_pairs
from sgcl.export.opustrainer import Stage, TrainingSet, write_opustrainer
from tests.results.project import Project
from tests.running import command, table

OPUSTRAINER = Path(sys.executable).with_name("opustrainer-train")
CRAWL, OURS = 900, 300
# By line of the crawl.
PLANTED = {
    3: ("These are the same words", "these are the same words"),
    4: ("=1+1 www.example.org", "x <b>y</b>"),
    5: ("one", "a b c d e f g h i j k l"),
}
CORPORA = [
    {"name": "crawl", "source": "crawl.a", "target": "crawl.b"},
    {"file": "ours.tsv", "weight": 3, "trusted": True, "tag": "Legal"},
]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A tenth of both corpora is misaligned. The table has a header, so its first pair is in line 2."""
    project = Project.create(tmp_path_factory.mktemp("audited"))
    corpus = generate(Synthetic(train=CRAWL + OURS, misaligned=0.1))
    pairs = [(pair.source, pair.target) for pair in corpus.sets["train"]]
    for line, pair in PLANTED.items():
        pairs[line - 1] = pair
    pairs[-1] = pairs[min({*corpus.misaligned_lines} - {*PLANTED}) - 1]
    for side, name in enumerate(("crawl.a", "crawl.b")):
        (project.folder / name).write_text("".join(f"{pair[side]}\n" for pair in pairs[:CRAWL]))
    (project.folder / "ours.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in [("en", "de"), *pairs[CRAWL:]]))
    project.edit({"data.train": CORPORA, "data.hold_out.test": 40, "data.test.news.tag": "legal", "bpe.merges": 300})
    project.edit(
        {"systems": ["cleaned", "filtered", "fixed"], "audit.language": False, "training.tokens_per_step": 9000}
    )
    project.pairs, project.misaligned = pairs, corpus.misaligned_lines
    project.output = project.sgcl("audit", "e.yaml")
    assert not project.work() and not (project.results / "fetched").exists()
    return project


@pytest.fixture
def project(audited, tmp_path):
    return audited.copy(tmp_path / "copy")


def sides(folder, stem="train"):
    return list(zip(*((folder / f"{stem}.{code}").read_text().splitlines() for code in ("en", "de")), strict=True))


def test_each_pair_is_judged_in_its_own_corpus_and_no_score_drops_a_trusted_one(audited):
    rows = table(audited.results / "audit.tsv")
    places = [*(("crawl", line) for line in range(1, CRAWL + 1)), *(("ours.tsv", n) for n in range(2, OURS + 2))]
    assert [(row["corpus"], int(row["line"])) for row in rows] == places
    assert [Path(row["file"]).name for row in (rows[0], rows[-1])] == ["crawl.a", "ours.tsv"]
    kept = [pair for pair, row in zip(audited.pairs, rows, strict=True) if row["keep"] == "1"]
    assert sides(audited.results / "audit", "kept") == kept
    misaligned = [rows[line - 1] for line in audited.misaligned]
    assert np.mean([row["keep"] == "0" for row in misaligned if row["corpus"] == "crawl"]) > 0.8
    assert [row["reason"] for row in rows[CRAWL:] if row["keep"] == "0"] == ["duplicate"]
    # Its first copy stands in the crawl, and is misaligned.
    assert audited.pairs[-1] in kept
    assert "estimated noise" in audited.output and "crawl: about" in audited.output


def test_the_cleaned_export_needs_no_training_and_holds_what_cleaned_trains_on(audited, project):
    project.sgcl("export", "e.yaml", "--format", "cleaned", "--out", "out")
    held_out = {pair.source for pair in read_pairs(project.results / "corpus/held-out.pairs")}
    by_audit = sides(project.results / "audit", "kept")
    wanted = [pair for pair in by_audit if pair[0] not in held_out and pair != PLANTED[5]]
    assert sides(project.folder / "out") == wanted and len(wanted) < len(by_audit)
    project.run("models/cleaned/seed-1")
    assert len(project.work()) == 2, "one training, without the vanilla"
    [phase] = table(project.results / "models/cleaned/seed-1/phases.tsv")
    assert int(phase["pairs_open"]) == len(wanted)

    project.edit({"audit.cut": 0.5000001})
    project.run("models/cleaned/seed-1")
    assert not project.work()
    project.edit({"audit.cut": 0.001})
    project.run("data")
    assert "is stale (changed: audit.cut" in project.sgcl("export", "e.yaml", "--format", "cleaned", status=2)
    project.run("models/cleaned/seed-1")
    assert project.work()


def test_every_dropped_pair_is_listed_and_a_rule_that_is_off_shows_what_it_would_drop(project):
    project.run("dropped")
    rows = table(project.results / "dropped.tsv")
    counts = {row["step"]: int(row["pairs"]) for row in table(project.results / "cleaning.tsv")}
    del counts["read"], counts["kept"]
    assert Counter(row["rule"] for row in rows if row["dropped"] == "1") == +Counter(counts)
    found = {(row["corpus"], int(row["line"]), row["rule"], row["dropped"]): row["source"] for row in rows}
    assert {("crawl", 3, "copies", "1"), ("crawl", 5, "ratio", "1"), ("ours.tsv", OURS + 1, "duplicates", "1")} < {
        *found
    }
    assert found["crawl", 4, "markup", "0"] == found["crawl", 4, "addresses", "0"] == "'=1+1 www.example.org"


def test_tags_mark_their_own_sources_in_every_set(project):
    for name in ("train", "held-out", "news", "valid"):
        project.run(f"bpe/{name}.pairs")
        pairs = list(read_pairs(project.results / f"bpe/{name}.pairs"))
        wanted = [name == "news" or pair.line > CRAWL for pair in pairs]
        assert [pair.source.startswith("<tag:legal> ") for pair in pairs] == wanted
        assert any(wanted) == (name != "valid")


def test_a_weight_retrains_and_a_name_does_not(project):
    project.run("vanilla")
    project.edit({"data.train": [CORPORA[0] | {"name": "web"}, CORPORA[1] | {"trusted": False}]})
    assert project.pending("vanilla") == []
    project.edit({"data.train": [CORPORA[0], CORPORA[1] | {"weight": 2}]})
    assert project.pending("vanilla") == ["train vanilla seed-1"]
    project.work()
    project.run("vanilla")
    assert project.work()


def test_a_ranking_sharpens_the_audit_and_the_audit_is_a_criterion(audited, project):
    before = np.array([float(row["noise"]) for row in table(project.results / "audit.tsv")])
    is_suspect = np.arange(CRAWL + OURS) % 20 == 0
    (project.folder / "suspects.txt").write_text("".join(f"{int(one)}\n" for one in is_suspect))
    project.edit({"audit.signals": {"file": "suspects.txt"}, "own_systems.mine": {"criterion": "audit"}})
    project.run("rankings/audit/seed-1/subsets.tsv")
    after = np.array([float(row["noise"]) for row in table(project.results / "audit.tsv")])
    assert (after - before)[is_suspect].min() >= 0 >= (after - before)[~is_suspect].max()
    assert (after - before)[is_suspect].mean() > 0.05
    rows = table(project.results / "rankings/audit/seed-1/subsets.tsv")
    # The table's header has a line of its own.
    noise = after[[line - 1 - (line > CRAWL) for line in (int(row["line"]) for row in rows)]]
    scores, is_ours = np.array([float(row["score"]) for row in rows]), np.array([int(r["line"]) > CRAWL for r in rows])
    assert (np.diff(scores[is_ours][np.argsort(noise[is_ours])]) >= 0).all()
    assert scores[scores >= 0.5] == pytest.approx(noise[scores >= 0.5], abs=1e-6) and (scores >= 0.5).sum() > 30
    assert rows[scores.argmax()]["subset"] == "4"
    assert np.mean(scores[is_ours]) == pytest.approx(np.mean(scores[~is_ours & (scores < 0.5)]), abs=0.01)


def test_a_trusted_pair_stays_although_cleaning_kept_another_corpuss_copy(audited, project):
    lines = sorted({*audited.misaligned} - {*PLANTED})[1:11]
    copies = [audited.pairs[line - 1] for line in lines]
    with (project.folder / "ours.tsv").open("a") as file:
        file.writelines(f"{source.upper()}\t{target}\n" for source, target in copies)
    (project.folder / "hard.txt").write_text("".join(f"{int(n in lines)}\n" for n in range(1, CRAWL + OURS + 11)))
    project.edit({"text.lowercase": True, "data.hold_out.test": 0, "systems": [], "own_systems.mine.file": "hard.txt"})
    project.run("audit", "split")
    for options in (["cleaned"], ["filtered", "--system", "mine"]):
        project.sgcl("export", "e.yaml", "--format", *options, "--out", options[0])
        assert set(copies) < set(sides(project.folder / options[0]))


def test_a_tiny_part_of_a_subset_joins_another_data_set_with_its_weight(tmp_path):
    data = Data(source="en", target="de", train=[{"file": "a"}, {"file": "b", "weight": 3}])
    corpora = np.repeat([0, 1], [1999, 1])
    given = TrainingSet((Pair(n, str(n), "x") for n in range(2000)), np.arange(2000) % 2 + 1, corpora, np.ones(2000))
    assert write_opustrainer(given, [Stage([1], 3000), Stage([1, 2], 4000)], data, 1, tmp_path / "out") == 100
    assert (tmp_path / "out/subset-2-corpus-1.tsv").read_text().count("1999\t") == 3
    assert re.findall(r"until \S+ (\d+)", (tmp_path / "out/config.yml").read_text()) == ["3", "2"]


def test_a_filter_spares_the_trusted_and_opustrainer_follows_phases_and_weights(audited, project):
    project.run("curriculum", "report")
    assert "What the audit found" in (project.results / "report.html").read_text()
    ranked = table(project.results / "rankings/recovery/seed-1/subsets.tsv")
    by_line = {pair.line: (pair.source, pair.target) for pair in read_pairs(project.results / "corpus/train.pairs")}
    project.sgcl("export", "e.yaml", "--format", "filtered", "--out", "filtered")
    kept, [phase] = sides(project.folder / "filtered"), table(project.results / "models/filtered/seed-1/phases.tsv")
    assert len(kept) == int(phase["pairs_open"]) == len(ranked) - round(len(ranked) / 10)
    assert {by_line[int(row["line"])] for row in ranked if int(row["line"]) > CRAWL} < set(kept)

    if not OPUSTRAINER.exists():
        pytest.skip("OpusTrainer is not installed; `make test` installs it")
    output = project.sgcl("export", "e.yaml", "--format", "opustrainer", "--system", "fixed", "--out", "stages")
    options = output.split("opustrainer-train ")[1].split()[:-1]
    command(OPUSTRAINER, *options, "--sync", "--workers", 0, "tee", "fed.tsv", cwd=project.folder)
    fed = [tuple(row.split("\t")) for row in (project.folder / "fed.tsv").read_text().splitlines()]
    subset_of = {
        (f"<tag:legal> {source}" if line > CRAWL else source, target): int(row["subset"])
        for row in ranked
        for line in [int(row["line"])]
        for source, target in [by_line[line]]
    }
    assert set(fed) == subset_of.keys()
    firsts = [[subset_of[pair] for pair in fed].index(subset) for subset in (1, 2, 3, 4)]
    assert firsts == sorted(firsts) and firsts[1] >= len(ranked) // 4
    counts = Counter(pair for pair in fed if subset_of[pair] == 4)
    ours, crawl = (
        [n for pair, n in counts.items() if pair[0].startswith("<tag") == tagged] for tagged in (True, False)
    )
    assert np.mean(ours) / np.mean(crawl) == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"data.valid.weight": 2}, "data.valid.weight: belongs to a training corpus"),
        ({"data.valid.tag": "legl"}, "Did you mean 'legal'?"),
        ({"data.train": [CORPORA[1]]}, "data.valid: needs a `tag`"),
        ({"data.train": [CORPORA[0], CORPORA[1] | {"name": "crawl"}]}, "another corpus is called 'crawl'"),
        ({"data.train": [CORPORA[0], CORPORA[1] | {"weight": 0}]}, "data.train.1.weight"),
        ({"audit.signals": "audit"}, "cannot be a signal of its own"),
        ({"own_systems.mine": {"schedule": "repair", "criterion": "length"}}, "follows the audit's verdicts"),
        ({"systems": "repaired", "curriculum.repair.at": 20}, "leaves nothing of `training.steps`"),
    ],
)
def test_settings_that_make_no_sense_are_refused(project, changes, message):
    project.edit(changes)
    assert message in project.sgcl("audit", "e.yaml", status=2)


def test_an_own_system_may_still_be_called_cleaned(project):
    project.edit({"own_systems.cleaned": {"criterion": "length"}})
    project.run("models/cleaned/seed-1")
    [identity] = project.results.glob("checkpoints/cleaned/*/*/identity.json")
    assert "fixed" in json.loads(identity.read_text())["curriculum"]
