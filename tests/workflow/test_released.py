"""What the release of format 1 stored and documented, opened and called with the present code."""

import inspect
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress

import pytest

import sgcl.mert
from sgcl import bundle
from sgcl.cli.main import _parsers
from sgcl.corpus.pairs import read_pairs
from sgcl.runtime import locks
from tests import forked
from tests.running import ROOT, SGCL, TINY, WARM, command, settings, table, wait_for

RELEASE = "69446d0"
OPTIONS = settings(TINY | WARM | {"training.learning_rate": 0.03, "training.validate_every": 5})
EXPERIMENT = """
extends: demo
data: {source: en, target: de, train: {source: a.en, target: a.de}, hold_out: {valid: 6, test: 6}}
systems: [dynamic, mert]
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The folder of its source, and its `sgcl` command. It borrows this environment's libraries."""
    if not shutil.which("git") or subprocess.call(
        ["git", "-C", ROOT, "cat-file", "-e", RELEASE], stderr=subprocess.DEVNULL
    ):
        pytest.skip(f"this checkout lacks the history with the release {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    command("git", "-C", ROOT, "archive", "--output", folder / "source.tar", RELEASE)
    shutil.unpack_archive(folder / "source.tar", source := folder / "source")
    command(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    venv.create(place := folder / "environment", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", place / "bin/python"]
    command(*pip, "install", "--no-deps", "--no-index", *source.glob("dist/*.whl"))
    [packages] = place.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return source, place / "bin/sgcl"


@pytest.fixture(scope="module")
def stored(release, tmp_path_factory, warm_python):
    """The release's finished experiment and its export, and in `half/` the same with a second seed half trained."""
    folder, old = tmp_path_factory.mktemp("stored"), release[1]
    pairs = [
        (f"The {a} has number {n}.", f"{b} hat Nummer {n}.")
        for a, b in (("dog", "Hund"), ("cat", "Katze"))
        for n in range(50)
    ]
    for name, side in zip(("a.en", "a.de"), zip(*pairs, strict=True), strict=True):
        (folder / name).write_text("".join(f"{line}\n" for line in side))
    (folder / "e.yaml").write_text(EXPERIMENT)
    command(old, "run", "e.yaml", *OPTIONS, cwd=folder)
    assert json.loads((folder / "results/e/provenance.json").read_text())["format"] == 1
    command(old, "export", "e.yaml", "--out", "exported", *settings(WARM), cwd=folder)
    (folder / "exported.txt").write_text(
        command(old, "translate", "exported", *settings(WARM), cwd=folder, input=sources(folder))
    )

    half = shutil.copytree(folder / "results", folder / "half") / "e"
    words = [old, "run", "e.yaml", "vanilla", "--results", "half", *OPTIONS, "--set", "seeds=[1, 2]"]
    with subprocess.Popen(list(map(str, words)), cwd=folder, stderr=subprocess.DEVNULL) as driver:
        wait_for(lambda: driver.poll() or list(half.glob("checkpoints/vanilla/seed-2/*/resume-*.pt")), seconds=0.005)
        with suppress(KeyError):
            os.kill(int(locks.running(half)["train vanilla seed-2"].split()[1]), signal.SIGKILL)
    assert not list(half.glob("checkpoints/vanilla/seed-2/*/finished.json"))
    return folder


@pytest.fixture
def folder(stored, tmp_path):
    """Without the file times."""
    return shutil.copytree(stored, tmp_path / "copy", copy_function=shutil.copyfile)


def sources(folder):
    return "".join(f"{pair.source}\n" for pair in read_pairs(folder / "results/e/corpus/held-out.pairs"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {name: path.read_bytes() for path in files if not (name := str(path.relative_to(folder))).startswith(".")}


def run(folder, *words, **options):
    return forked.sgcl("run", "e.yaml", *OPTIONS, *words, cwd=folder, **options)


def translated(folder, *words):
    return command(SGCL, "translate", *words, *settings(WARM), cwd=folder, input=sources(folder)).splitlines()[-6:]


@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_finished_experiment_stays_finished(folder, has_metadata):
    results = folder / "results/e"
    if not has_metadata:
        shutil.rmtree(results / ".snakemake")
    before = contents(results)
    assert set(re.findall(r"^  (\w+)", forked.sgcl("status", results), re.MULTILINE)) == {"done"}
    assert contents(results) == before
    output = run(folder)
    assert "Nothing to be done" in output and all(
        f"{float(row['bleu']):.2f}" in output for row in table(results / "summary.tsv")
    )
    after = contents(results)
    assert {name for name in before if after[name] != before[name]} <= {"provenance.json", "notices.txt"}
    assert json.loads(after["provenance.json"])["format"] == 2
    assert forked.planned_rules("e.yaml", *OPTIONS, cwd=folder) == set()


def test_its_models_and_its_export_translate_as_they_did(folder):
    def expected(system):
        return (folder / f"results/e/translations/{system}/seed-1/held-out.txt").read_text().splitlines()

    assert translated(folder, "exported") == (folder / "exported.txt").read_text().splitlines()
    assert translated(folder, "results/e", "--system", "mert") == expected("mert")
    forked.sgcl("export", "e.yaml", "--out", "again", *settings(WARM), cwd=folder)
    old, new = (json.loads((folder / name / "model.json").read_text()) for name in ("exported", "again"))
    assert (new["scores"], new["sha256"]) == (old["scores"], old["sha256"])
    run(folder, "bpe", "--set", "bpe.merges=20")
    shutil.rmtree(folder / "results/e/checkpoints")
    assert translated(folder, "results/e", "--system", "dynamic") == expected("dynamic")


def test_a_half_trained_model_goes_on_from_its_step(folder):
    step = max(int(path.stem[7:]) for path in folder.glob("half/e/checkpoints/vanilla/seed-2/*/resume-*.pt"))
    words = ["--results", "half", "--set", "seeds=[1, 2]"]
    assert "seed-1" not in run(folder, *words, "--dry-run", "--verbose")
    assert f"going on from step {step}" in run(folder, "vanilla", *words)
    run(folder, "vanilla", "--set", "seeds=[1, 2]")
    resumed, unbroken = (table(folder / name / "e/models/vanilla/seed-2/log.tsv") for name in ("half", "results"))
    assert resumed == unbroken


def test_what_was_stale_under_the_release_stays_stale(folder, release):
    changed = ["--set", "evaluation.beam=1", "--set", "recovery.metric=chrf"]
    provenance = json.loads((path := folder / "results/e/provenance.json").read_text())
    provenance["settings"]["evaluation"]["beam"], provenance["settings"]["recovery"]["metric"] = 1, "chrf"
    # As the release leaves it when a run with these settings is stopped before its first job.
    path.write_text(json.dumps(provenance))
    for _ in ("with Snakemake's metadata", "without"):
        rules = forked.planned_rules("e.yaml", *OPTIONS, *changed, cwd=folder)
        assert {"translate_set", "score_recovery"} <= rules and not {"train_vanilla", "decode_shard"} & rules
        shutil.rmtree(folder / "results/e/.snakemake", ignore_errors=True)


def test_a_model_whose_codes_were_replaced_is_refused_and_not_lost(folder):
    codes = folder / "results/e/bpe/codes.source.txt"
    codes.write_text("".join(codes.read_text().splitlines(keepends=True)[:5]))
    assert "no BPE codes of its own" in forked.sgcl("translate", "e.yaml", "--system", "vanilla", cwd=folder, status=2)


def test_its_documented_commands_options_targets_presets_and_python_names_remain(release, folder):
    source, old = release
    code = """import inspect, json, sgcl.mert as mert
from sgcl import bundle
from sgcl.cli.main import _parsers
options = {name: list(parser._option_string_actions) for name, parser in _parsers()[1].items()}
names = {name: list(inspect.signature(getattr(mert, name)).parameters) for name in mert.__all__}
print(json.dumps([options, names, bundle.TARGETS, list(bundle.presets())]))"""
    options, names, targets, presets = json.loads(command(old.with_name("python"), "-c", code, cwd=folder))
    for name, released in options.items():
        assert set(released) <= set(_parsers()[1][name]._option_string_actions)
    documented = (source / "docs/mert.md").read_text()
    assert names and all(name in documented for name in names)
    for name, parameters in names.items():
        assert list(inspect.signature(getattr(sgcl.mert, name)).parameters)[: len(parameters)] == parameters
    assert set(presets) <= bundle.presets().keys()
    for target in [*targets, "decoded/seed-1/shard-1-of-1.pairs", "results/e/summary.tsv"]:
        assert re.search("^(Results|Report): ", run(folder, target), re.MULTILINE)
    assert "Wrote" in forked.sgcl("export", "e.yaml", "--format", "filtered", "--drop", "25%", cwd=folder)


def test_a_folder_without_its_intermediate_files_takes_another_seed_and_leaves_the_first_alone(folder):
    results = folder / "results/e"
    for name in ("tokenized", "binarized", "decoded"):
        shutil.rmtree(results / name)
    for path in results.glob("bpe/*.pairs"):
        path.unlink()
    output = run(folder, "vanilla", "--set", "seeds=[1, 2]")
    assert "already trained" in output and not (results / "decoded").exists()
    assert forked.planned_rules("e.yaml", *OPTIONS, cwd=folder) <= {"train_curriculum", "count_costs"}
    assert (results / "models/vanilla/seed-1/bpe/codes.source.txt").exists()


def test_results_from_before_the_releases_last_trial_are_kept(folder):
    provenance = json.loads((path := folder / "results/e/provenance.json").read_text())
    provenance["settings"]["seeds"], provenance["settings"]["bpe"]["merges"] = [2], 7
    path.write_text(json.dumps(provenance))
    assert "Nothing to be done" in run(folder)


def test_files_that_were_cut_short_are_neither_exported_nor_taken_for_a_whole_model(folder):
    results = folder / "results/e"
    weights, ranking = (
        results / "models/vanilla/seed-1/weights/best-1.pt",
        results / "rankings/recovery/seed-1/subsets.tsv",
    )
    whole = weights.read_bytes()
    ranking.write_text("".join(ranking.read_text().splitlines(keepends=True)[:9]))
    assert "has 8 of" in forked.sgcl("export", "e.yaml", "--format", "tsv", cwd=folder, status=2)
    os.truncate(weights, 1000)
    forked.sgcl("prune", "e.yaml", cwd=folder)
    assert not list(results.glob("checkpoints/dynamic/*/*/step-*.pt"))
    run(folder, "vanilla")
    assert weights.read_bytes() == whole


def test_another_file_of_the_same_name_does_not_take_the_folder_over(folder):
    (folder / "other").mkdir()
    (folder / "other/e.yaml").write_text("extends: demo\n")
    assert "has another training corpus" in forked.sgcl("run", "other/e.yaml", "-n", cwd=folder, status=2)
