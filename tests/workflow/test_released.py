"""What the releases stored and documented, opened and called with the present code."""

import inspect
import json
import os
import re
import shutil
from functools import partial, wraps
from itertools import count
from pathlib import Path

import pytest

import sgcl.mert
from sgcl import bundle
from sgcl.cli.main import _parsers
from sgcl.migrations import folders
from sgcl.migrations.stored import migrated_manifest
from sgcl.plan.plan import latest_plan
from sgcl.plan.targets import freshness_of
from sgcl.results.layout import MODELS, runs_in
from sgcl.runtime.atomic import read_json
from tests import released, warm
from tests.released import FIRST, SECOND, contents
from tests.running import SGCL, WARM, command, settings, table

FINISHED = [(FIRST, "finished"), (SECOND, "finished"), (SECOND, "swept")]
# A release may come to write these otherwise, and none takes long.
TABLES = {"summarize", "compare_seeds", "count_costs", "report_overlap", "measure_round_trip", "tabulate_sweep"}


@pytest.fixture
def unpack(tmp_path):
    return partial(released.unpack, folder=tmp_path / "elsewhere")


def run(folder, name, *words, **options):
    return warm.sgcl("run", f"{name}.yaml", *words, *settings(WARM), cwd=folder, **options)


def planned(folder, name, *words):
    return warm.planned_rules(f"{name}.yaml", *words, cwd=folder) - TABLES


def translated(folder, *words):
    """All experiments have the same test set."""
    sources = next(folder.glob("format-*.en")).read_text()
    options = settings(WARM | {"evaluation.bare": "true"})
    return command(SGCL, "translate", *words, *options, cwd=folder, input=sources).splitlines()[-12:]


def as_translated(folder, name, system):
    return (folder / f"results/{name}/translations/{system}/seed-1/held-out.txt").read_text().splitlines()


def dear_files(results):
    parts = ("models", "checkpoints", "decoded", "mert", "translations", "corpus")
    return {name: content for name, content in contents(results).items() if name.startswith(parts)}


@pytest.mark.parametrize(("release", "name"), FINISHED)
def test_a_finished_experiment_stays_finished(unpack, release, name, warm_python):
    results = (folder := unpack(release)) / "results" / name
    before, scores = dear_files(results), table(results / "summary.tsv")
    assert planned(folder, name) == set()
    run(folder, name, "evaluate")
    assert dear_files(results).items() >= before.items()
    assert [row["bleu"] for row in table(results / "summary.tsv")] == [row["bleu"] for row in scores]
    assert json.loads((results / "provenance.json").read_text())["format"] == 4
    assert warm.planned_rules(f"{name}.yaml", cwd=folder) == set()


@pytest.mark.parametrize("name", ["systems", "guides", "pieces", "downloads"])
def test_every_kind_of_training_and_all_that_it_rests_on_stay_done(unpack, name):
    """If this fails for a job that you have changed, see `CHANGED` in sgcl/migrations/records.py."""
    selection = warm.selection(f"{name}.yaml", cwd=unpack(f"{SECOND}-records"))
    dear = [job for job in selection.jobs if job.name.startswith(("train/", "decode/", "tune_weights/"))]
    jobs = selection.freshness.leading_to([job.output_paths[0] for job in dear], with_awaited=False)
    assert len(dear) >= 5 and [job.name for job in jobs if not selection.freshness.record(job)] == []


@pytest.mark.parametrize(("release", "card"), [(FIRST, 1), (SECOND, 2), (SECOND, 3)])
def test_an_exported_model_translates_as_it_did(unpack, release, card, warm_python):
    folder = unpack(release)
    assert translated(folder, f"format-{card}") == (folder / f"format-{card}.de").read_text().splitlines()


@pytest.mark.parametrize(
    ("release", "name", "system"),
    [(FIRST, "finished", "mert"), (SECOND, "finished", "dynamic"), (SECOND, "swept", "fixed")],
)
def test_a_folder_is_looked_at_and_translated_with_and_nothing_is_written(unpack, release, name, system, warm_python):
    results = (folder := unpack(release)) / "results" / name
    before = contents(results)
    assert set(re.findall(r"^  (\w+) +(?:train|decode|tune)", warm.sgcl("status", results), re.MULTILINE)) == {"done"}
    assert "vanilla" in warm.sgcl("table", results)
    assert "training" not in run(folder, name, "--dry-run")
    assert translated(folder, results, "--system", system) == as_translated(folder, name, system)
    warm.sgcl("export", results, "--system", "vanilla", "--out", "again", *settings(WARM), cwd=folder)
    assert json.loads((folder / "again/model.json").read_text())["format"] == 5
    assert contents(results) == before


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_half_trained_model_goes_on_from_its_step(unpack, release, warm_python):
    folder = unpack(release)
    assert "going on from step 25" in run(folder, "half", "vanilla")
    resumed, unbroken = (
        table(folder / f"results/{name}/models/vanilla/seed-1/log.tsv") for name in ("half", "finished")
    )
    # The loss depends on the processor in its last digits.
    assert [(row["step"], row["tokens"]) for row in resumed] == [(row["step"], row["tokens"]) for row in unbroken]
    assert float(resumed[-1]["loss"]) == pytest.approx(float(unbroken[-1]["loss"]), rel=0.1)


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_migration_that_is_killed_at_any_write_is_made_again(unpack, release, tmp_path, monkeypatch):
    original = unpack(release) / "results/finished"
    jobs, replace = folders.jobs_of(latest_plan(original)), Path.replace
    monkeypatch.setattr(folders, "jobs_of", lambda *_: jobs)
    folders.migrate(latest_plan(unbroken := shutil.copytree(original, tmp_path / "unbroken" / original.name)))

    def dying(writes, moment):
        def die_or_replace(*paths):
            if next(writes) == moment:
                raise KeyboardInterrupt
            return replace(*paths)

        return die_or_replace

    # Each attempt gets one write further, in the folder that the last one left.
    for moment in count(1):
        monkeypatch.setattr(Path, "replace", dying(count(1), moment))
        try:
            folders.migrate(latest_plan(original))
            break
        except KeyboardInterrupt:
            assert not folders.is_current(original)
    assert moment > 10 and contents(original) == contents(unbroken)


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_what_was_stale_under_the_release_stays_stale(unpack, release):
    folder, changed = unpack(release), ["--set", "evaluation.beam=5", "--set", "recovery.metric=chrf"]
    provenance = json.loads((path := folder / "results/finished/provenance.json").read_text())
    provenance["settings"]["evaluation"]["beam"], provenance["settings"]["recovery"]["metric"] = 5, "chrf"
    # As the release leaves it when a run with these settings is stopped before its first job.
    path.write_text(json.dumps(provenance))
    rules = planned(folder, "finished", *changed)
    assert {"translate_set", "score_recovery"} <= rules and not {"train_vanilla", "decode_shard"} & rules


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_going_back_finds_a_replaced_model_without_its_checkpoints(unpack, release, warm_python):
    results = (folder := unpack(release)) / "results/finished"
    weights = (path := results / "models/vanilla/seed-1/weights/best-1.pt").read_bytes()
    run(folder, "finished", "vanilla", "--set", "training.steps=4")
    shutil.rmtree(results / "checkpoints")
    assert path.read_bytes() != weights
    assert "already trained" in run(folder, "finished", "vanilla") and path.read_bytes() == weights


def test_models_of_the_first_release_vouch_for_themselves_without_snakemakes_metadata(unpack):
    shutil.rmtree((results := unpack(FIRST) / "results/finished") / ".snakemake")
    freshness = freshness_of(latest_plan(results))
    assert all(freshness.is_fresh(run.outcome) for run in runs_in(results / MODELS))
    assert freshness.is_fresh("decoded/seed-1/shard-1-of-1.pairs")


def test_results_from_before_the_first_releases_last_trial_are_kept(unpack):
    provenance = json.loads((path := (folder := unpack(FIRST)) / "results/finished/provenance.json").read_text())
    provenance["settings"]["bpe"]["merges"] = 7
    path.write_text(json.dumps(provenance))
    assert planned(folder, "finished") == set()


def test_a_model_whose_codes_were_replaced_is_refused_and_not_lost(unpack):
    codes = (folder := unpack(FIRST)) / "results/finished/bpe/codes.source.txt"
    codes.write_text("".join(codes.read_text().splitlines(keepends=True)[:5]))
    output = warm.sgcl("translate", "finished.yaml", "--system", "vanilla", cwd=folder, status=2)
    assert "results/finished/models/vanilla/seed-1 has no BPE codes of its own" in output


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_folder_without_its_intermediate_files_takes_another_seed(unpack, release, warm_python):
    results = (folder := unpack(release)) / "results/finished"
    weights = (path := results / "models/vanilla/seed-1/weights/best-1.pt").read_bytes()
    for name in ("tokenized", "binarized", "decoded"):
        shutil.rmtree(results / name)
    for pairs in results.glob("bpe/*.pairs"):
        pairs.unlink()
    run(folder, "finished", "vanilla", "--set", "seeds=[1, 2]")
    assert path.read_bytes() == weights and not contents(results / "replaced") and not (results / "decoded").exists()
    assert (results / "models/vanilla/seed-1/bpe/codes.source.txt").exists()
    texts = [
        migrated_manifest(read_json(path))["text_form"]["text"]
        for path in results.glob("models/vanilla/*/manifest.json")
    ]
    assert [(text["reversible"], text["revision"]) for text in texts] == [(False, 1 if release == FIRST else 2)] * 2


def cleaning_more():
    """As a later release might."""
    from sgcl.steps.text import clean_corpus

    @wraps(clean := clean_corpus.main)
    def without_tigers(**arguments):
        clean(**arguments)
        rows = arguments["output"].read_text().splitlines(keepends=True)
        arguments["output"].write_text("".join(row for row in rows if "tiger" not in row))

    clean_corpus.main = without_tigers


def test_a_corpus_that_is_made_again_and_differs_retrains_nothing(unpack, warm_python):
    results = (folder := unpack(SECOND)) / "results/finished"
    made = ("models/*/seed-1/weights/*", "bpe/codes.*", "binarized/dict.*", "translations/[vd]*/seed-1/*")
    before = {path: path.read_bytes() for pattern in made for path in results.glob(pattern)}
    for name in ("tokenized", "bpe", "binarized", "checkpoints", "translations"):
        shutil.rmtree(results / name)
    words = ["evaluate", "--set", "systems=[dynamic]"]
    output = " ".join(run(folder, "finished", *words, before=cleaning_more).split())
    assert "tiger" not in (results / "tokenized/train.pairs").read_text()
    for system in ("vanilla", "dynamic"):
        assert f"train {system} seed-1: its inputs were made again and came out different" in output
    assert "give the experiment another `name`" in output and not list(results.glob("checkpoints/*/*/*"))
    assert {path: path.read_bytes() for path in before} == before
    assert translated(folder, results, "--system", "dynamic") == as_translated(folder, "finished", "dynamic")
    assert planned(folder, "finished", *words) == set()
    # The user's own change still counts.
    run(folder, "finished", "vanilla", "--set", "bpe.merges=20")
    assert (weights := results / "models/vanilla/seed-1/weights/best-1.pt").read_bytes() != before[weights]


def test_files_that_were_cut_short_are_neither_exported_nor_taken_for_a_whole_model(unpack, warm_python):
    results = (folder := unpack(FIRST)) / "results/finished"
    whole = (weights := results / "models/vanilla/seed-1/weights/best-1.pt").read_bytes()
    ranking = results / "rankings/recovery/seed-1/subsets.tsv"
    ranking.write_text("".join(ranking.read_text().splitlines(keepends=True)[:9]))
    assert "has 8 of" in warm.sgcl("export", "finished.yaml", "--format", "tsv", cwd=folder, status=2)
    os.truncate(weights, 1000)
    warm.sgcl("prune", "finished.yaml", cwd=folder)
    assert not list(results.glob("checkpoints/dynamic/*/*/step-*.pt"))
    run(folder, "finished", "vanilla")
    assert weights.read_bytes() == whole


def test_another_file_of_the_same_name_does_not_take_the_folder_over(unpack):
    ((folder := unpack(FIRST)) / "other").mkdir()
    (folder / "other/finished.yaml").write_text("extends: demo\n")
    assert "has another training corpus" in warm.sgcl("run", "other/finished.yaml", "-n", cwd=folder, status=2)


def test_the_documented_commands_options_targets_presets_and_python_names_remain():
    interface = json.loads(Path(released.__file__).with_name("interface.json").read_text())
    for name, options in interface["options"].items():
        assert set(options) <= set(_parsers()[1][name]._option_string_actions)
    for name, parameters in interface["sgcl.mert"].items():
        assert list(inspect.signature(getattr(sgcl.mert, name)).parameters)[: len(parameters)] == parameters
    assert set(interface["presets"]) <= bundle.presets().keys() and set(interface["targets"]) <= set(bundle.TARGETS)
