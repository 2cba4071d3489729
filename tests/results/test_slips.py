"""Ordinary slips with a finished experiment. None may lose a model, show a stale result or repeat dear work."""

import gzip
import json
import os
import shutil

import pytest

from sgcl.errors import UserError
from sgcl.report.results import Results
from sgcl.results.layout import Run
from sgcl.runtime import checksums, locks
from sgcl.steps.job import _require_planned_files
from sgcl.translate.finished_run import FinishedRun
from tests.results.project import Project
from tests.running import table

VANILLA, FIXED = Run("vanilla", 1), Run("fixed", 1)
FASTER = {"training.learning_rate": 0.01}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("finished"))
    project.run()
    assert len(project.work()) == 5
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def opened(project):
    return FinishedRun(project.results, project.folder / "cache")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_file_times_and_snakemakes_folder_decide_nothing(project):
    project.delete(".snakemake", "logs")
    for age, path in enumerate(sorted(project.folder.rglob("*"))):
        os.utime(path, (age * 7919 % 1000,) * 2)
    assert "Nothing to be done" in project.run()


@pytest.mark.parametrize("time", [0, 2**33])
def test_a_change_is_seen_whatever_the_file_times(project, time):
    for path in project.results.rglob("*"):
        os.utime(path, (time, time))
    project.edit({"evaluation.beam": 2})
    assert "done  translate vanilla" in project.run() and not project.pending()


def test_a_model_without_its_checkpoints_outlives_a_compressed_corpus(project):
    project.delete("checkpoints/*/*/*/*.pt")
    before = contents(project.results / "models")
    compress_corpus(project)
    assert "train vanilla seed-1" in project.pending()
    project.run()
    assert contents(project.results / "models") == before and not project.work()


def test_a_model_keeps_its_codes_and_languages_through_another_corpus(project):
    codes = (project.results / "bpe/codes.source.txt").read_text()
    project.write_text("train", version=1)
    project.edit({"data.source": "de", "data.target": "en", "text.lowercase": True, "bpe.merges": 9})
    project.run("data")
    project.delete("checkpoints")
    model = opened(project).model(VANILLA)
    assert model.text.codes("source").read_text() == codes != (project.results / "bpe/codes.source.txt").read_text()
    assert (model.text.form.source, model.text.form.target, model.text.form.text.lowercase) == ("en", "de", False)


@pytest.mark.parametrize(
    ("changes", "shown", "is_ranked"),
    [
        ({}, ["vanilla", "fixed"], True),
        ({"data.test.news.target": "valid.b"}, [], True),
        ({"evaluation.beam": 2}, [], True),
        ({"recovery.metric": "chrf"}, ["vanilla"], False),
        ({"systems": ["vanilla"]}, ["vanilla"], True),
        (FASTER, [], False),
    ],
)
def test_the_report_leaves_out_what_other_settings_made(project, changes, shown, is_ranked):
    project.edit(changes)
    results = Results(project.selection().plan)
    assert results.summary["system"].tolist() == shown and (results.guided_seed == 1) == is_ranked
    assert [run.system for run in results.stale] == [name for name in results.experiment.systems if name not in shown]
    assert results.has("comparison.tsv") == (not changes)


def test_scores_are_never_exported_beside_other_sentences(project, tmp_path):
    assert "Wrote 24 pairs" in project.sgcl("export", "e.yaml", "--format", "tsv")
    cut = project.copy(tmp_path / "cut")
    ranking = cut.results / "rankings/recovery/seed-1/subsets.tsv"
    ranking.write_text("".join(ranking.read_text().splitlines(keepends=True)[:9]))
    assert "was changed after it was made" in cut.sgcl("export", "e.yaml", "--format", "tsv", status=2)
    project.write_text("train", version=1)
    project.run("data")
    copy = project.copy(tmp_path / "again")
    assert "is stale (changed: data.train)" in copy.sgcl("export", "e.yaml", "--format", "subsets", status=2)


def test_a_ranking_that_the_latest_run_lacks_is_judged_by_its_own_record(project):
    project.edit({"also_rank": ["random"]})
    project.run("split")
    project.edit({"also_rank": []})
    project.run("data")
    assert "ranking 'random'" in project.sgcl("export", "e.yaml", "--format", "tsv", "--system", "random")
    project.write_text("train", version=1)
    project.run("data")
    assert "is stale" in project.sgcl("export", "e.yaml", "--format", "tsv", "--system", "random", status=2)


def test_going_back_restores_the_models_and_the_decoding(project):
    before = contents(project.results)
    project.edit(FASTER)
    assert "will be trained again because of: training.learning_rate (0.0005 -> 0.01)" in project.run()
    assert len(project.work()) == 5
    project.delete("checkpoints")
    project.edit({"training": {"steps": 20}})
    for output in (project.run("--dry-run"), project.sgcl("status", "e.yaml"), project.run()):
        assert output.count("was trained before with these settings") == 2 and "trained again" not in output
    after = contents(project.results)
    assert not project.work() and len(project.weights()) == 4
    assert {
        name: content for name, content in before.items() if name.startswith(("models", "decoded", "summary"))
    }.items() <= after.items()


def test_going_back_before_the_training_needs_only_the_text_steps(project):
    project.edit({"bpe.merges": 9})
    project.run("data")
    project.edit({"bpe.merges": 30})
    assert project.pending() and not [
        name for name in project.pending() if name.startswith(("train", "decode", "transl"))
    ]


def test_without_checkpoints_a_dry_run_and_the_run_both_keep_the_old_model(project):
    project.delete("checkpoints")
    project.edit(FASTER)
    old = project.weights()
    dry, real = (
        [line for line in project.run("vanilla", *words).splitlines() if "notice" in line] for words in (["-n"], [])
    )
    assert dry == real and "is kept in replaced/models/vanilla/seed-1/" in dry[0]
    assert old < project.weights()


def test_a_failed_training_leaves_the_old_model_in_use(project):
    project.edit(FASTER)
    project.run("vanilla", status=1, kill_at="step-20.pt")
    assert project.work() and opened(project).model(VANILLA).weights.is_dir()


def test_a_renamed_or_doubled_system_is_not_trained_again(project):
    project.edit({"own_systems": {"short": {"criterion": "length"}}})
    project.run("curriculum")
    assert len(project.work()) == 2
    project.delete("checkpoints")
    project.edit({"own_systems": {"brief": {"criterion": "length"}, "same": {}}})
    assert "brief, seed 1, was trained before with these settings, and is taken from models/short" in project.run()
    assert not project.work() and len(table(project.results / "summary.tsv")) == 4


def test_a_renamed_system_goes_on_from_its_checkpoints(project):
    project.edit({"own_systems": {"short": {"criterion": "length"}}})
    project.run("split")
    project.run("curriculum", status=1, kill_at="step-20.pt")
    [first] = project.work()
    project.edit({"own_systems": {"brief": {"criterion": "length"}}})
    project.run("curriculum")
    assert project.work() == [first.replace(" 10", " 20")]


def test_a_renamed_experiment_is_told_of_its_results(project):
    (project.folder / "e.yaml").rename(project.folder / "f.yaml")
    assert f"{project.results} holds results for this corpus" in project.sgcl("run", "f.yaml", "--dry-run")
    assert "Nothing to be done" in project.sgcl("run", "f.yaml", "evaluate", "--set", "name=e")


def test_another_experiment_of_the_same_name_does_not_take_over(project):
    Project.create(project.folder / "other").write_text("train", version=1)
    for words in ([], ["--dry-run"]):
        assert "has another training corpus" in project.sgcl("run", "other/e.yaml", *words, status=2)
    assert not project.pending()


def test_after_freeing_space_another_seed_leaves_the_first_alone(project):
    project.delete("binarized", "tokenized", "decoded")
    assert not project.pending()
    project.edit({"seeds": [1, 2]})
    assert [name for name in project.pending() if "seed-1" in name or "token" in name or "clean" in name] == []
    project.run()
    assert len(project.work()) == 5 and not project.pending()


def test_another_processor_retrains_nothing(project):
    project.delete(".snakemake")
    project.edit({"evaluation.beam": 2, "own_systems": {"same": {}}})
    project.run(processor="another")
    assert not project.work()


def test_a_deleted_result_is_taken_from_the_store_and_not_made_on_another_processor(project):
    project.delete("decoded", "recovery")
    project.run("evaluate", "recovery", processor="another")
    assert not project.work() and not project.pending("evaluate", "recovery")


def test_a_damaged_model_is_restored_or_else_refused_and_never_trained_again(project):
    before = contents(project.results / "models")
    for name in ("training.json", "weights/best-2.pt"):
        (project.results / VANILLA.file(name)).write_text("{")
        assert f"{name} is missing or damaged" in project.sgcl("translate", "e.yaml", "--system", "vanilla", status=2)
        assert "stale    train vanilla" in project.sgcl("status", "e.yaml")
        project.run()
        assert contents(project.results / "models") == before
    project.delete("checkpoints", VANILLA.file("weights/best-2.pt"))
    assert "its files are taken from store/" in project.run()
    project.delete("store", VANILLA.file("weights/best-2.pt"))
    for words in (["--dry-run"], []):
        assert "there is no other copy of that model" in project.run(*words, status=2)
    assert not project.work()


def test_the_store_never_gives_up_a_whole_copy_of_a_model(project):
    weights = project.results / VANILLA.file("weights/best-1.pt")
    whole = weights.read_text()
    project.delete("checkpoints")
    # In a copied folder, the store's files are copies too.
    weights.write_text("damaged")
    project.snakemake("--summary")
    assert "its files are taken from store/" in project.run("vanilla") and weights.read_text() == whole
    with (project.results / VANILLA.file("log.tsv")).open("a") as file:
        file.write("a note\n")
    project.delete("models/vanilla")
    project.run("vanilla")
    assert not project.work() and weights.read_text() == whole


def test_a_damaged_record_costs_no_training(project):
    for path in project.results.glob("records/train/*/*.json"):
        path.write_text(path.read_text()[:50])
    assert "is damaged" in project.run()
    assert not project.work() and not project.pending()


def test_a_file_that_changes_while_its_job_waits_is_refused(project):
    project.write_text("news", version=1)
    [job] = project.selection("corpus/news.pairs").pending
    project.write_text("news", version=2)
    with pytest.raises(UserError, match="was changed after this run began"):
        _require_planned_files(job)


def test_looking_writes_nothing_and_needs_only_the_folder(project, tmp_path):
    alone = shutil.copytree(project.results, tmp_path / 'a "quoted" name')
    shutil.rmtree(project.folder)
    before = contents(alone)
    for words in (["status"], ["run", "evaluate", "--dry-run"], ["prune", "--dry-run"]):
        output = Project(tmp_path).sgcl(words[0], alone, *words[1:])
        assert "stale" not in output and "would run" not in output
    assert contents(alone) == before


def test_pruning_spares_the_unfinished_training_and_the_replaced_models(project):
    project.edit(FASTER)
    project.run()
    project.edit({"seeds": [1, 2]})
    project.run("models/vanilla/seed-2", status=1, kill_at="step-20.pt")
    [*_, started] = project.work()
    files, weights = contents(project.results), project.weights()
    assert "Would free" in project.sgcl("prune", "e.yaml", "--dry-run") and contents(project.results) == files
    output = project.sgcl("prune", "e.yaml")
    assert "kept: replaced models" in output and "kept: unfinished trainings" in output
    left = {
        str(path.relative_to(project.results / "checkpoints"))
        for path in project.results.glob("checkpoints/**/*-?0.pt")
    }
    assert {name for name in left if "early" not in name} == {
        f"vanilla/seed-2/{started.split()[1]}/{kind}-10.pt" for kind in ("step", "resume")
    }
    assert project.weights() == weights and len(weights) == 4
    project.sgcl("prune", "e.yaml", "--replaced")
    assert len(project.weights()) == 2 and not list(project.results.glob("replaced/decoded/*/*"))
    project.run("vanilla")
    assert project.work() == [started.replace(" 10", " 20")]


def test_pruning_keeps_the_checkpoints_of_a_deleted_model_and_waits_for_a_run(project):
    project.delete(FIXED.folder)
    project.sgcl("prune", "e.yaml", "--replaced")
    project.run("curriculum")
    assert not project.work()
    driver = locks.claim(project.results, "driver")
    assert "is still running" in project.sgcl("prune", "e.yaml", status=2)
    os.close(driver)


def test_a_large_file_is_hashed_once_and_again_after_any_write(tmp_path, monkeypatch):
    hashed, path, sha256_of = [], tmp_path / "large", checksums.sha256_of
    monkeypatch.setattr(checksums, "sha256_of", lambda file: hashed.append(file) or sha256_of(file))
    path.write_bytes(bytes(2_000_000))
    first, times = checksums.checksum(path, tmp_path), path.stat()
    assert checksums.checksum(path, tmp_path) == first and len(hashed) == 1
    while path.stat().st_ctime_ns == times.st_ctime_ns:
        path.write_bytes(b"x" * 2_000_000)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert checksums.checksum(path, tmp_path) != first


def test_a_new_revision_of_a_step_runs_it_again(project):
    path = project.results / "records/binarize.json"
    records = json.loads(path.read_text())
    records["records"][0]["job"]["revision"] = 0
    path.write_text(json.dumps(records))
    assert project.pending()[0] == "binarize"
    project.run()
    assert not project.work() and not project.pending()


def compress_corpus(project):
    (project.folder / "train.a").write_bytes(gzip.compress((project.folder / "train.a").read_bytes()))


def test_deleted_work_is_not_repeated_for_a_change_that_comes_to_nothing(project):
    project.delete("decoded", "checkpoints", FIXED.folder)
    compress_corpus(project)
    project.run(processor="another")
    assert not project.work() and not project.pending()


@pytest.mark.parametrize("name", ["weights/average.pt", "training.json", "validations.tsv"])
@pytest.mark.parametrize("deleted", ["nothing", "records/train"])
def test_the_only_copy_of_a_model_is_not_trained_again_whatever_became_of_its_record(project, name, deleted):
    compress_corpus(project)
    project.run("data")
    project.delete("checkpoints", "store", VANILLA.file(name), deleted)
    assert "there is no other copy" in project.run("vanilla", status=None) and not project.work()


def test_pruning_spares_the_replaced_model_that_the_file_has_gone_back_to(project):
    project.edit(FASTER)
    project.run()
    project.edit({"training": {"steps": 20}})
    project.work()
    project.sgcl("prune", "e.yaml", "--replaced")
    project.run()
    assert not project.work()


def test_a_renamed_guide_is_neither_trained_nor_asked_to_translate_again(project):
    for name in ("small", "little"):
        project.work()
        project.edit({"guides": {name: {"model": {"width": 8}}}, "also_rank": [{"guide": name}]})
        project.run("split")
    assert not project.work() and (project.results / "rankings/recovery-by-little").exists()
