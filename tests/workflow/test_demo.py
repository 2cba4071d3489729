"""The demo from nothing to its table, and what is rerun after it."""

import json
import os
import re
import shutil
import sys

import pytest
import sacrebleu

from sgcl.corpus.pairs import read_pairs
from sgcl.mert import read_lists, rerank, write_weights
from tests import running
from tests.running import ROOT, UNPICKLING, WARM, command, settings, table
from tests.warm import planned_rules, replace_result, selection, sgcl, snakemake

SYSTEMS = ["vanilla", "fixed", "dynamic", "ensemble", "mert"]
TUNING = {"tune_weights", "translate_tuned", "summarize", "compare_seeds", "count_costs"}
TESTING = {"translate_valid", "translate_set", *TUNING}
RANKING = {"split_corpus", "compare_rankings", "find_noise"}
CURRICULA = {"train_curriculum", *TESTING}
SCORING = {"score_recovery", *RANKING, *CURRICULA}
TRAINING = {"train_vanilla", "convert_guide", "decode_shard", *SCORING}
SUBWORDS = {"learn_bpe", "segment_corpus", "segment_set", "binarize", "report_overlap", "learn_lexicon", *TRAINING}
SUBWORDS |= {"score_text", "build_memory"}


@pytest.fixture(scope="module")
def run(finished_demo, tmp_path_factory, warm_python):
    results, output = finished_demo
    return shutil.copytree(results, tmp_path_factory.mktemp("demo") / "results" / "demo"), output


@pytest.fixture
def demo(run):
    return run[0]


@pytest.fixture
def moved(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "another place" / "demo")


def rerun(folder, *words, **options):
    return sgcl("run", "demo", "--results", folder.parent, *settings(WARM), *words, **options)


def planned(folder, changes=()):
    return planned_rules("demo", "--results", folder.parent, *settings(dict(changes)))


def modification_times(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {
        name: path.stat().st_mtime_ns
        for path in files
        if not (name := str(path.relative_to(folder))).startswith(
            (".", "logs", "benchmarks", "notices", "provenance", "records", "fetched", "store")
        )
    }


def test_the_summary_agrees_with_the_sacrebleu_command(run, tmp_path):
    demo, output = run
    rows = table(demo / "summary.tsv")
    assert [row["system"] for row in rows] == SYSTEMS
    assert list(rows[0])[:9] == [
        "system",
        "seed",
        "test_set",
        "bleu",
        "chrf",
        "p_sign",
        "p_bootstrap",
        "signature",
        "translation",
    ]
    references = tmp_path / "references"
    references.write_text("".join(f"{pair.target}\n" for pair in read_pairs(demo / "corpus/synthetic.pairs")))
    for row in rows:
        flags = ["-i", demo / row["translation"], "-m", "bleu", "chrf", "-w", 2]
        bleu, chrf = json.loads(command(sys.executable, "-m", "sacrebleu", references, *flags))
        assert (float(row["bleu"]), float(row["chrf"])) == (bleu["score"], chrf["score"])
        assert bleu["signature"] in row["signature"] and chrf["signature"] in row["signature"]
        assert 15 < bleu["score"] < 95 and f"{bleu['score']:.2f}" in output
        assert (row["p_sign"] == "") == (row["p_bootstrap"] == "") == (row["system"] == "vanilla")
    assert "The corpus is synthetic" in output


def test_misaligned_pairs_land_in_the_hardest_subset(demo):
    misaligned = (demo / "corpus/synthetic-misaligned-lines.txt").read_text().split()
    subset = {row["line"]: row["subset"] for row in table(demo / "rankings/recovery/seed-1/subsets.tsv")}
    assert len(subset) == 6000 and len(misaligned) == 300
    assert sum(subset[line] == "4" for line in misaligned) >= 270


def test_sgcl_score_gives_the_scores_of_the_workflow(demo, tmp_path):
    originals = list(read_pairs(demo / "corpus/train.pairs"))
    translated = list(read_pairs(demo / "recovery/seed-1/translations.pairs"))
    for name, pairs in (("hyp", translated), ("ref", originals)):
        (tmp_path / name).write_text("".join(f"{pair.target}\n" for pair in pairs))
    scores = sgcl("score", "--hyp", tmp_path / "hyp", "--ref", tmp_path / "ref").split()
    assert list(map(float, scores)) == [
        float(row["score"]) for row in table(demo / "rankings/recovery/seed-1/subsets.tsv")
    ]


def test_all_systems_get_the_same_budget_and_mert_is_no_worse_on_validation(demo):
    steps = {
        json.loads((demo / f"models/{system}/seed-1/training.json").read_text())["steps"] for system in SYSTEMS[:3]
    }
    assert steps == {500}
    assert all(len(list(demo.glob(f"models/{system}/seed-1/weights/best-*.pt"))) == 5 for system in SYSTEMS[:3])
    bleu = {row["system"]: float(row["bleu"]) for row in table(demo / "validation.tsv")}
    tuned = json.loads((demo / "mert/seed-1/weights.json").read_text())
    assert not tuned["falls_back"] and len(tuned["weights"]) == 14
    assert bleu["mert"] == max(bleu.values()) == round(tuned["bleu_after"], 2) < tuned["trial"]["oracle"]
    assert bleu[tuned["trial"]["baseline"]] == round(tuned["bleu_before"], 2)


@pytest.mark.parametrize(("name", "lists"), [("valid", "pool.nbest"), ("synthetic", "lists/synthetic.nbest")])
def test_merts_lists_rerank_to_its_translations_and_by_the_start_to_the_ensembles(demo, tmp_path, name, lists):
    tuned = json.loads((demo / "mert/seed-1/weights.json").read_text())["weights"]
    write_weights(tmp_path / "weights", list(tuned), tuned.values())
    chosen = sgcl("rerank", "--nbest", demo / "mert/seed-1" / lists, "--weights", tmp_path / "weights")
    assert chosen == (demo / f"translations/mert/seed-1/{name}.txt").read_text()
    if name == "valid":
        plain = rerank(read_lists(demo / "mert/seed-1" / lists), [label.startswith("Plain") for label in tuned])
        assert plain == (demo / "translations/ensemble/seed-1/valid.txt").read_text().splitlines()


def test_mert_falls_back_on_a_single_system_that_it_cannot_beat(moved):
    perfect = "".join(f"{pair.target}\n" for pair in read_pairs(moved / "corpus/valid.pairs"))
    replace_result(moved, "translations/fixed/seed-1/valid.txt", perfect)
    assert "repeats `fixed`" in rerun(moved, "mert", *settings({"mert.rounds": 2, "mert.candidates": 2}))
    for name in ("valid.txt", "synthetic.txt"):
        tuned, single = ((moved / f"translations/{system}/seed-1/{name}").read_text() for system in ("mert", "fixed"))
        assert tuned == single
    assert not json.loads((moved / "mert/seed-1/weights.json").read_text())["trial"]["is_better"]


def test_saturated_recovery_is_among_the_notices(moved):
    scores = moved / "recovery/seed-1/scores.tsv"
    rows = [f"{row['line']}\t{100 * (int(row['line']) % 2)}\n" for row in table(scores)]
    replace_result(moved, "recovery/seed-1/scores.tsv", "".join(["line\tscore\n", *rows]))
    assert "reproduces 50% of the training pairs" in rerun(moved, "split").partition("Notices:")[2]
    assert "recovery is saturated" in (moved / "notices.txt").read_text()


def test_sgcl_mert_reads_what_fairseq_generate_prints(demo, model_python, tmp_path):
    weights, pairs = demo / "models/vanilla/seed-1/weights", list(read_pairs(demo / "bpe/valid.pairs"))[:20]
    for side in ("source", "target"):
        shutil.copy(weights / f"dict.{side}.txt", tmp_path)
        (tmp_path / f"test.source-target.{side}").write_text("".join(f"{getattr(one, side)}\n" for one in pairs))
    (tmp_path / "ref").write_text("".join(f"{pair.target.replace('@@ ', '')}\n" for pair in pairs))
    flags = ["-s", "source", "-t", "target", "--dataset-impl", "raw", "--nbest", 5, "--path", weights / "best-1.pt"]
    printed = model_python("-m", "fairseq_cli.generate", ".", *flags, "--remove-bpe", cwd=tmp_path, env=UNPICKLING)
    (tmp_path / "lists").write_text(printed)
    (tmp_path / "init").write_text("PerWord0= 1\nTotal0= 0\n")
    options = "--nbest lists --ref ref --init init --tokenize none --word-count --out tuned"
    before, after = map(
        float, re.search(r"BLEU: (\S+) -> (\S+)", sgcl("mert", *options.split(), cwd=tmp_path)).groups()
    )
    firsts = dict(reversed(re.findall(r"^D-(\d+)\t\S+\t(.*)", printed, re.MULTILINE)))
    references = [(tmp_path / "ref").read_text().splitlines()]
    expected = sacrebleu.corpus_bleu([firsts[str(number)] for number in range(20)], references, tokenize="none")
    assert after >= before == round(expected.score, 2) > 15


def test_forced_and_greedy_decoding_agree_with_fairseqs_generator(demo, model_python):
    script = ROOT / "tests/model/scripts/check_engines.py"
    output = model_python(script, demo / "models/vanilla/seed-1/weights", demo / "bpe/valid.pairs")
    answers = json.loads(output.splitlines()[-1])
    assert answers["forced"] == pytest.approx(answers["searched"], abs=1e-3)
    assert answers["averaging_error"] < 1e-5
    assert answers["greedy"] == answers["beam_of_one"] and all(best for [best] in answers["greedy"])
    assert answers["ensemble"] == answers["plain_ensemble"]
    in_half = zip(answers["ensemble"], answers["half_ensemble"], strict=True)
    assert sum(exact[0] == half[0] for exact, half in in_half) >= 0.9 * len(answers["ensemble"])


def test_the_translations_depend_neither_on_shards_nor_on_the_engine(moved):
    def decoded(shards):
        return [pair for path in sorted(moved.glob(f"decoded/seed-1/*-of-{shards}.pairs")) for pair in read_pairs(path)]

    rerun(moved, "decode", *settings({"recovery.shards": 4}))
    assert decoded(4) == decoded(2) and [pair.line for pair in decoded(2)] == list(range(1, 6001))
    rerun(moved, "decoded/seed-1/shard-3-of-3.pairs", *settings({"recovery.engine": "fairseq"}))
    by_fairseq = decoded(3)
    assert len(set(by_fairseq) & set(decoded(2))) >= 0.99 * len(by_fairseq) > 1000


def test_a_shard_that_lost_a_line_is_refused_and_shown_as_failed(moved):
    shard = moved / "decoded/seed-1/shard-2-of-2.pairs"
    rows = shard.read_text().splitlines(keepends=True)
    replace_result(moved, "decoded/seed-1/shard-2-of-2.pairs", "".join(rows[:5] + rows[6:]))
    assert "Delete decoded/seed-1/shard-2-of-2.pairs" in rerun(moved, "recovery", status=None)
    status = sgcl("status", "demo", "--results", moved.parent)
    assert "failed   recovery seed-1" in status and "leave the order of the corpus" in status
    assert "Rerun it with: sgcl run demo recovery/seed-1/scores.tsv --results" in status
    assert "done     train vanilla seed-1" in status and "stale    train fixed seed-1" in status


def test_a_step_that_failed_under_a_new_setting_never_leaves_the_old_results_as_current(moved):
    for _ in range(2):
        assert "cleaning dropped all" in rerun(moved, *settings({"cleaning.min_words": 200}), status=1)


def test_a_second_run_does_nothing_also_after_a_move(moved):
    before = modification_times(moved)
    output = rerun(moved)
    assert "Nothing to be done" in output and "BLEU" in output
    assert modification_times(moved) == before


def test_the_report_covers_everything_and_is_not_written_twice(moved):
    assert {path.stem for path in moved.glob("report/figures/*.pdf")} >= {"recovery", "checks", "mert-surface"}
    assert "unfinished" not in (moved / "report.html").read_text()
    tuned = json.loads((moved / "mert/seed-1/weights.json").read_text())["weights"]
    weights = {row["feature"]: float(row["seed_1"]) for row in table(moved / "report/tables/mert-weights.tsv")}
    assert weights == pytest.approx(tuned, abs=1e-6)
    before = modification_times(moved)
    assert "nothing has finished since" in rerun(moved, "report")
    assert modification_times(moved) == before


def test_the_target_report_starts_nothing_else_and_all_completes_it(demo, moved):
    for name in ("models/dynamic", "translations/dynamic", "translations/ensemble", "translations/mert"):
        shutil.rmtree(moved / name)
    (moved / "summary.tsv").unlink()
    flags = ["--snakefile", ROOT / "Snakefile", "--cores", 1, "--config", f"results={moved.parent}"]
    snakemake("report", *flags, cwd=moved.parent)
    assert not (moved / "models/dynamic").exists() and not (moved / "summary.tsv").exists()
    assert "missing for dynamic (seed 1), ensemble (seed 1) and mert (seed 1)" in (moved / "report.html").read_text()
    name = "report/tables/results-synthetic.tsv"
    for partial, whole in zip(table(moved / name), table(demo / name)[:2], strict=True):
        assert partial == whole
    shutil.copytree(demo / "models/dynamic", moved / "models/dynamic")
    shutil.copy2(demo / "summary.tsv", moved)
    assert [job.name for job in selection("demo", "--results", moved.parent).pending] == ["report"]


def test_deleted_results_are_rebuilt_without_any_training(moved):
    names = ["summary.tsv", "rankings/recovery/seed-1/subsets.tsv", "decoded/seed-1/shard-1-of-2.pairs"]
    before, contents = modification_times(moved / "checkpoints"), [(moved / name).read_bytes() for name in names]
    shutil.rmtree(moved / "store")
    for name in names:
        (moved / name).unlink()
    # Named as the shell would complete it.
    flags = ["--snakefile", ROOT / "Snakefile", "--cores", 1, "--config", f"results={moved.parent.name}"]
    snakemake(*(f"{moved.parent.name}/demo/{name}" for name in names), *flags, cwd=moved.parents[1])
    assert modification_times(moved / "checkpoints") == before
    assert [(moved / name).read_bytes() for name in names] == contents


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({"machine.threads": 2, "machine.text_threads": 1, "machine.checkpoint_minutes": 1}, set()),
        ({"machine.interpreter": sys.executable, "machine.gpus": 2, "mirror": ROOT}, set()),
        ({"training.warmup": 40, "training.learning_rate": "0.006", "evaluation.beam": 5}, set()),
        ({"mert.candidates": 6}, TUNING),
        ({"mert.features": "[systems, reverse]"}, {"reverse_corpus", "train_feature_model", *TUNING}),
        ({"evaluation.beam": 4}, TESTING),
        ({"systems": "[vanilla, fixed, dynamic]"}, {"summarize", "compare_seeds", "count_costs"}),
        ({"curriculum.dynamic.wins": 1}, CURRICULA),
        ({"curriculum.subsets": 3}, {*RANKING, *CURRICULA}),
        ({"recovery.metric": "chrf"}, SCORING),
        ({"recovery.engine": "fairseq"}, {"decode_shard", *SCORING}),
        ({"training.learning_rate": "5e-3"}, TRAINING),
        ({"bpe.merges": 500}, SUBWORDS),
        ({"cleaning.max_ratio": 2}, {"clean_corpus", *SUBWORDS}),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_a_changed_setting_reruns_just_these_rules(demo, changes, rules):
    assert planned(demo, changes) == rules


def test_another_seed_leaves_the_first_alone(moved):
    output = rerun(moved, "--dry-run", "--verbose", *settings({"seeds": "[1, 2]"}))
    assert "train fixed seed-2" in output and "seed-1" not in output


def test_a_replacement_is_announced_with_its_reason(moved):
    changed = settings({"training.learning_rate": "5e-3"})
    fate = "is finished, and will be trained again because of: training.learning_rate (0.006 -> 0.005)"
    assert f"vanilla, fixed and dynamic (seed 1): each {fate}" in rerun(moved, "--dry-run", *changed)
    assert f"vanilla, seed 1, {fate}" in sgcl("status", "demo", "--results", moved.parent, *changed)


def test_without_any_record_a_change_is_still_seen_and_nothing_is_retrained(moved):
    shutil.rmtree(moved / "records")
    assert "train_vanilla" in planned(moved, {"training.learning_rate": "5e-3"})
    checkpoints = modification_times(moved / "checkpoints")
    assert "already trained" in rerun(moved, "vanilla")
    assert modification_times(moved / "checkpoints") == checkpoints


def test_results_of_a_later_format_are_left_alone(moved):
    provenance = json.loads((moved / "provenance.json").read_text())
    assert provenance["settings"]["seeds"] == [1] and provenance["versions"]["sacrebleu"] == "2.6.0"
    (moved / "provenance.json").write_text(json.dumps(provenance | {"format": 99}))
    assert "Upgrade sgcl" in rerun(moved, status=2)


def test_a_missing_gpu_stops_the_run_before_any_job(tmp_path):
    output = running.sgcl(
        "run",
        "demo",
        "--results",
        tmp_path,
        "--set",
        "machine.gpus=1",
        "--set",
        f"machine.interpreter={sys.executable}",
        status=None,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert "machine.gpus: 1 needed, but 0 visible" in output
    assert not (tmp_path / "demo/corpus").exists()


def test_the_driver_chooses_jobs_only_when_one_has_ended(tmp_path):
    output = sgcl("run", "demo", "--results", tmp_path, "data", "--cores", 1, "-v", "--", "--verbose")
    started = sum(map(int, re.findall(r"Selected jobs: (\d+)", output)))
    assert 0 < output.count("Resources before job selection") <= started + 1
