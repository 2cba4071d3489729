"""Plain Snakemake with its usual options, and a user's own Snakefile that loads sgcl as a module."""

import json
import re
import shutil
import subprocess
import zipfile
from itertools import pairwise

import pytest

from sgcl import bundle
from sgcl.runtime.atomic import files_in
from tests.results.project import SETTINGS, Project
from tests.running import ROOT, SNAKEMAKE, table, wait_for
from tests.stand_in_site import StandInSite

FASTER = {"training.learning_rate": 0.01}
NOTHING = "Nothing to be done"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("finished"))
    assert "Results: results/e/summary.tsv" in project.snakemake()
    assert len(project.work()) == 5
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def rules_in(output):
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


def contents(project):
    return {file: file.read_bytes() for file in files_in(project.results)}


def host_from_guide(project):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/guides/snakemake.md").read_text(), re.DOTALL)
    (project.folder / "Snakefile").write_text(code)
    (project.folder / "e.yaml").rename(project.folder / "mine.yaml")
    project.results = project.results.with_name("mine")


@pytest.mark.parametrize("lost", [[], [".snakemake", ".jobs", "store"]])
def test_a_copied_folder_reruns_nothing_whichever_command_made_it(project, lost):
    project.delete(*lost)
    assert NOTHING in project.snakemake() and NOTHING in project.run("all")


def test_a_file_is_a_target_from_the_results_folder_or_from_here(tmp_path):
    project = Project.create(tmp_path)
    assert rules_in(project.snakemake("corpus/news.pairs")) == {"read_set"}
    assert rules_in(project.snakemake("results/e/tokenized/news.pairs")) == {"tokenize_set"}
    assert (project.results / "tokenized/news.pairs").exists() and not (project.results / "results").exists()


@pytest.mark.parametrize(
    "changes", [{"evaluation.beam": 2}, {"recovery.metric": "chrf"}, {"systems": ["vanilla"]}, FASTER]
)
def test_a_dry_run_lists_what_sgcl_foretells_and_changes_no_result(project, changes):
    before = contents(project)
    project.edit(changes)
    foretold = {job.rule for job in project.selection("all").pending}
    assert rules_in(project.snakemake("-n")) == foretold | {"all"} and foretold
    (project.folder / "e.yaml").write_text(json.dumps(SETTINGS))
    assert NOTHING in project.snakemake("-n") and contents(project) == before


def test_an_edit_that_keeps_its_time_is_undone(project):
    project.snakemake()
    scores = project.results / "recovery/seed-1/scores.tsv"
    whole, copy = scores.read_text(), shutil.copy2(scores, project.folder)
    scores.write_text(whole.replace("\t", "\t1"))
    shutil.copystat(copy, scores)
    assert "score_recovery" in rules_in(project.snakemake())
    assert scores.read_text() == whole and not project.work()


def test_the_graphs_show_the_chain(project):
    graph = project.snakemake("--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[first], names[second]) for first, second in re.findall(r"(\d+) -> (\d+)", graph)}
    chain = "read_corpus clean_corpus segment_corpus binarize train_vanilla convert_guide decode_shard score_recovery"
    rules = [*chain.split(), "split_corpus", "train_curriculum", "translate_set", "summarize", "write_report", "all"]
    assert set(pairwise(rules)) <= edges
    assert re.search(r'label = "train_curriculum[^"]*system: fixed', project.snakemake("--dag"))


def test_the_summary_lists_the_real_files_and_what_is_to_be_updated(project):
    project.edit({"evaluation.beam": 2})
    rows = [line.split("\t") for line in project.snakemake("--summary").splitlines() if "\t" in line]
    plans = {row[0]: (row[2], row[-1]) for row in rows}
    assert plans["models/vanilla/seed-1/weights"] == ("train_vanilla", "no update")
    assert plans["translations/fixed/seed-1/news.txt"] == ("translate_set", "update pending")


def test_snakemakes_report_holds_the_tables(project):
    project.snakemake("--report", archive := project.folder / "report.zip")
    with zipfile.ZipFile(archive) as files:
        [name] = [name for name in files.namelist() if name.endswith("/summary.tsv")]
        assert files.read(name) == (project.results / "summary.tsv").read_bytes()


def test_a_forced_rule_works_again_and_later_jobs_find_that_nothing_changed(project):
    before = table(project.results / "summary.tsv")
    assert {"decode_shard", "train_curriculum", "summarize"} <= rules_in(project.snakemake("-R", "decode_shard"))
    assert [line.split()[0] for line in project.work()] == ["decode"]
    assert "summarize" in rules_in(project.snakemake("-f", "results/e/summary.tsv"))
    project.snakemake("vanilla", "-R", "train_vanilla")
    assert not project.work() and table(project.results / "summary.tsv") == before


def test_until_stops_after_a_rule(tmp_path):
    project = Project.create(tmp_path)
    ran = rules_in(project.snakemake("--until", "score_recovery"))
    assert {"train_vanilla", "score_recovery"} <= ran and not {"split_corpus", "translate_set"} & ran
    assert not ran & rules_in(project.snakemake("-n")) - {"read_set", "tokenize_set", "segment_set"}


def test_no_deletion_of_snakemakes_loses_a_model(project):
    old = project.weights()
    project.delete("checkpoints", "store")
    project.edit(FASTER)
    project.snakemake("vanilla", status=1, kill_at="step-20.pt")
    assert project.work() and (project.results / "models/vanilla/seed-1/weights/best-1.pt").read_text() in old
    (project.folder / "e.yaml").write_text(json.dumps(SETTINGS))
    project.snakemake("--delete-all-output")
    assert not list(project.results.glob("models/*/*/weights/*"))
    project.snakemake("evaluate")
    assert not project.work() and project.weights() == old


def test_the_slurm_profile_submits_jobs_that_keep_their_settings(tmp_path, monkeypatch):
    project, site = Project.create(tmp_path), StandInSite(tmp_path / "site", monkeypatch)
    project.snakemake("tokenized/train.pairs")
    project.edit({"cleaning.max_words": 8})
    words = [SNAKEMAKE, "tokenized/train.pairs", "-s", ROOT / "Snakefile", "--configfile", "e.yaml"]
    words += ["--profile", bundle.PROFILES / "slurm", "--slurm-init-seconds-before-status-checks", "1"]
    old = (cleaned := project.results / "tokenized/train.pairs").read_text()
    with subprocess.Popen(words, cwd=tmp_path) as driver:
        try:
            wait_for(lambda: site.queue or driver.poll() is not None)
            assert cleaned.read_text() == old
            (tmp_path / "e.yaml").write_text("not: [an experiment")
            site.run(1, tmp_path)
            assert driver.wait(timeout=120) == 0
        finally:
            driver.kill()
    assert max(len(row.split("\t")[1].split()) for row in cleaned.read_text().splitlines()) == 8


def test_the_guides_snakefile_loads_sgcl_as_a_module(tmp_path):
    host_from_guide(project := Project.create(tmp_path))
    assert {"sgcl_train_vanilla", "name_best_system"} <= rules_in(project.snakemake())
    assert (tmp_path / "best.txt").read_text() == "vanilla\n" and len(project.work()) == 2
    assert NOTHING in project.snakemake()
    assert NOTHING in project.sgcl("run", "mine.yaml", "validation.tsv", "--set", "systems=[vanilla]")
    host = tmp_path / "Snakefile"
    changed = host.read_text().replace('"systems":', '"evaluation": {"beam": 2}, "systems":')
    changed = changed.replace("    shell:", '    log:\n        "best.log",\n    shell:')
    host.write_text(f"{changed}\nuse rule translate_valid from sgcl as sgcl_translate_valid with:\n    threads: 2\n")
    assert rules_in(project.snakemake()) == {"sgcl_translate_valid", "sgcl_summarize", "name_best_system", "all"}


def test_two_modules_have_their_own_settings_and_need_no_hook(tmp_path):
    project, lines = (
        Project.create(tmp_path),
        ['rule all:\n  input: expand("results/{name}/bpe/valid.pairs", name=["a", "b"])'],
    )
    for name, merges in {"a": 5, "b": 20}.items():
        config = SETTINGS | {"bpe": {"merges": merges}}
        lines += [
            f'module {name}:\n  snakefile: "{ROOT}/Snakefile"\n  config: {config}',
            f"use rule * from {name} as {name}_*",
        ]
    (tmp_path / "Snakefile").write_text(
        "\n".join([*lines, "use rule learn_bpe from a as a_learn_bpe with:\n  threads: 1\n"])
    )
    project.snakemake()
    codes = [len((tmp_path / f"results/{name}/bpe/codes.source.txt").read_text().splitlines()) for name in "ab"]
    assert codes[0] == 6 < codes[1]
    assert "done     learn_bpe" in project.sgcl("status", "results/a")
