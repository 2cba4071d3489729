"""The real trainer on a tiny corpus, watched at each update."""

import json
import math
import shutil
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sgcl.config.machine import BFLOAT16_VARIABLE
from sgcl.corpus.pairs import Pair, read_pairs, write_pairs
from sgcl.corpus.subwords.binarized import read_side
from sgcl.results.models import weights_by
from sgcl.results.verdicts import write_verdicts
from tests.model.tiny_corpus import PAIRS, write_tiny_corpus
from tests.running import UNPICKLING, table

SPY = Path(__file__).parent / "scripts" / "spy_on_trainer.py"
MODEL_FOLDER = "models/mine/seed-1"
PEAK, WARMUP, STEPS = 0.01, 4, 70
MODEL = {"layers": 1, "width": 32, "feed_forward": 32, "heads": 2, "dropout": 0.1, "pre_norm": True}
TRAINING = {
    "steps": STEPS,
    "tokens_per_step": 480,
    "batch_tokens": 160,
    "learning_rate": PEAK,
    "warmup": WARMUP,
    "validate_every": 10,
    "keep_best": 2,
}
# Winning takes two checks in a row, so it can happen at step 20 of a phase at the earliest.
DYNAMIC = {"dynamic": {"sample": 12, "first_check": 16, "check_every": 4, "wins": 2, "cap": 24}}
RANKS = np.random.RandomState(0).permutation(PAIRS)
SUBSETS = RANKS // 40 + 1


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The vanilla's translations are empty for subset 1, which any model beats, and perfect for the others."""
    folder = write_tiny_corpus(tmp_path_factory.mktemp("corpus"))
    pairs = list(zip(read_pairs(folder / "raw"), SUBSETS, strict=True))
    rows = "".join(f"{pair.line}\t{rank}\t{subset}\n" for (pair, subset), rank in zip(pairs, RANKS, strict=True))
    (folder / "subsets.tsv").write_text(f"line\tscore\tsubset\n{rows}")
    write_pairs(
        folder / "recovered.pairs",
        (Pair(pair.line, pair.source, "" if subset == 1 else pair.target, (pair.target,)) for pair, subset in pairs),
    )
    return folder


@pytest.fixture(scope="module")
def train(corpus, model_python):
    def run(folder, schedule, training=None, fault="", workers=1, vanilla_record=None, **options):
        """Returns the spy's notes of this call, and what the step printed."""
        folder.mkdir(exist_ok=True)
        notes = folder / "notes.jsonl"
        notes.write_text("")
        given = {
            "log": "logs/train.log",
            "data": corpus / "binarized",
            "valid": corpus / "bpe/valid.pairs",
            "language": "syntgt",
            "text": "{}",
            "model": json.dumps(MODEL),
            "training": json.dumps(TRAINING | (training or {})),
            "seed": 1,
            "system": "mine",
            "cache": "cache",
            "checkpoint-minutes": 10,
            "gpus": 0,
            "threads": 1,
            "workers": workers,
        }
        if schedule:
            given |= {"schedule": json.dumps(schedule), "subsets": corpus / "subsets.tsv"}
            given |= {"recovered": corpus / "recovered.pairs"}
        if vanilla_record:
            given["vanilla-outcome"] = vanilla_record
        given |= options.pop("more", {})
        lists = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
        words = [word for name, values in lists.items() if values != [None] for word in (f"--{name}", *values)]
        variables = {"SPY": str(notes), "FAULT": fault} | options.pop("env", {})
        output = model_python(SPY, "training.train", *words, cwd=folder, env=variables, **options)
        return [json.loads(line) for line in notes.read_text().splitlines()], output

    return run


@pytest.fixture(scope="module")
def dynamic(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dynamic")
    return folder, train(folder, DYNAMIC)[0]


def phases(folder):
    return [(int(row["first_step"]), int(row["last_step"])) for row in table(folder / MODEL_FOLDER / "phases.tsv")]


def records(folder):
    return {name: table(folder / MODEL_FOLDER / f"{name}.tsv") for name in ("phases", "checks", "log", "validations")}


def test_each_phase_passes_over_exactly_its_open_pairs(dynamic):
    folder, notes = dynamic
    assert [note["step"] for note in notes] == list(range(1, STEPS + 1))
    for phase, (first, last) in enumerate(phases(folder), 1):
        open_pairs = np.flatnonzero(phase >= SUBSETS).tolist()
        seen = [pair for note in notes[first - 1 : last] for batch in note["batches"] for pair in batch]
        size = len(open_pairs)
        passes = [seen[start : start + size] for start in range(0, len(seen) - size + 1, size)]
        assert len(passes) >= 2 and passes[0] != passes[1]
        assert all(sorted(one_pass) == open_pairs for one_pass in passes)
        assert set(seen) == set(open_pairs)
    assert [int(row["pairs_open"]) for row in table(folder / MODEL_FOLDER / "phases.tsv")] == [40, 80, 120]


def test_the_warm_up_restarts_in_each_phase_and_adam_goes_on(dynamic):
    folder, notes = dynamic
    curve = [
        PEAK * min(step / WARMUP, math.sqrt(WARMUP / step))
        for first, last in phases(folder)
        for step in range(1, last - first + 2)
    ]
    assert [note["learning_rate"] for note in notes] == pytest.approx(curve)
    assert [float(row["learning_rate"]) for row in table(folder / MODEL_FOLDER / "log.tsv")] == pytest.approx(curve)
    assert notes[-1]["adam_steps"] == STEPS


def test_the_dynamic_schedule_moves_on_by_winning_and_by_its_cap(dynamic):
    folder, _ = dynamic
    assert [row["ended_by"] for row in table(folder / MODEL_FOLDER / "phases.tsv")] == ["won", "cap", "budget"]
    first, second = (
        [row for row in table(folder / MODEL_FOLDER / "checks.tsv") if row["phase"] == phase] for phase in "12"
    )
    assert all(float(row["model_recovery"]) > float(row["vanilla_recovery"]) == 0 for row in first[-2:])
    assert [float(row["vanilla_recovery"]) for row in second] == [100, 100, 100]


def test_checks_and_validations_leave_the_course_of_training_unchanged(dynamic, train, tmp_path):
    folder, notes = dynamic
    lengths = [last - first + 1 for first, last in phases(folder)[:-1]]
    unchecked, _ = train(tmp_path, {"fixed": {"phases": lengths}}, {"validate_every": STEPS})
    assert unchecked == notes
    assert [row["ended_by"] for row in table(tmp_path / MODEL_FOLDER / "phases.tsv")] == ["length", "length", "budget"]


def seen_in_phases(folder, notes):
    return [
        {pair for note in notes[first - 1 : last] for batch in note["batches"] for pair in batch}
        for first, last in phases(folder)
    ]


def easiest(count):
    return set(np.flatnonzero(count > RANKS).tolist())


def one_warm_up(steps):
    return pytest.approx([PEAK * min(step / WARMUP, math.sqrt(WARMUP / step)) for step in range(1, steps + 1)])


def test_one_pass_by_uncertainty_sees_each_subset_alone_and_its_checks_change_nothing(dynamic, train, tmp_path):
    schedule = {"uncertainty": {"sample": 12, "patience": 2, "cap": 24}, "one_pass": True, "restarts": False}
    before, _ = train(tmp_path, schedule, {"steps": 54}, fault="update:13", status=-9)
    notes = before[:10] + train(tmp_path, schedule, {"steps": 54})[0]
    assert before[10:] == notes[10:12]
    assert seen_in_phases(tmp_path, notes) == [easiest(40), easiest(80) - easiest(40), easiest(120) - easiest(80)]
    assert [note["learning_rate"] for note in notes] == one_warm_up(54)
    checks, (_, last) = table(tmp_path / MODEL_FOLDER / "checks.tsv"), phases(tmp_path)[0]
    assert len(checks) >= 6 and all(float(row["uncertainty"]) > 0 for row in checks)
    shared = min(last, phases(dynamic[0])[0][1])
    assert shared > int(checks[0]["step"]) and notes[:shared] == dynamic[1][:shared]


@pytest.fixture
def vanilla_record(tmp_path):
    (tmp_path / "vanilla").mkdir()
    (tmp_path / "vanilla/validations.tsv").write_text("step\tphase\tbleu\n20\t1\t2\n40\t1\t9\n70\t1\t10\n")
    (tmp_path / "vanilla/training.json").write_text(json.dumps({"steps": STEPS}))
    return tmp_path / "vanilla/training.json"


def test_competence_by_time_draws_from_just_the_easiest_share(train, tmp_path, vanilla_record):
    vanilla_record.write_text(json.dumps({"steps": 50}))
    notes, _ = train(tmp_path, {"competence_time": {}}, {"validate_every": 50}, vanilla_record=vanilla_record)
    pools = [int(row["pairs_open"]) for row in table(tmp_path / MODEL_FOLDER / "phases.tsv")]
    seen = seen_in_phases(tmp_path, notes)
    assert all(found <= easiest(pool) for found, pool in zip(seen, pools, strict=True)) and seen[-1] == easiest(120)
    assert pools[0] < 60 and phases(tmp_path)[-1] == (41, 50)
    # After step 10 of 40, c is a half.
    assert pools[[first for first, _ in phases(tmp_path)].index(11)] == 60
    assert [note["learning_rate"] for note in notes] == one_warm_up(50)


def test_competence_by_norm_weighs_each_pair_by_its_rank_also_after_a_kill(train, tmp_path):
    schedule, training = {"competence_norm": {"growth": 0.5, "cap": 40}}, {"steps": 44, "validate_every": 20}
    before, _ = train(tmp_path, schedule, training, fault="update:29", status=-9)
    notes = before[:20] + train(tmp_path, schedule, training)[0]
    assert before[20:] == notes[20:28]
    pools = [int(row["pairs_open"]) for row in table(tmp_path / MODEL_FOLDER / "phases.tsv")]
    assert len(pools) > 3 and pools[-1] == PAIRS
    for (first, last), pool in zip(phases(tmp_path), pools, strict=True):
        for note in notes[first - 1 : last]:
            ranks = RANKS[np.concatenate(note["batches"])]
            assert ranks.max() < pool
            assert note["pair_weights"] == pytest.approx(((ranks + 1) / pool) ** (0.5 * (pool < PAIRS)))


def test_loss_decline_ranks_anew_as_bleu_rises_on_two_workers_and_after_a_kill(
    train, tmp_path, vanilla_record, model_python
):
    schedule = {"competence_bleu": {"goal": 0.1, "cap": 60}, "loss_decline": {"subsets": 4, "least_interval": 1}}
    options = {"vanilla_record": vanilla_record, "more": {"subsets": None, "recovered": None}, "workers": 2}
    before, _ = train(tmp_path, schedule, fault="update:45", status=None, **options)
    after, _ = train(tmp_path, schedule, **options)
    by_step = {}
    for note in before + after:
        assert by_step.setdefault(note["step"], {}).setdefault(note["worker"], note) == note
    assert after[0]["step"] == 41
    notes = [{"batches": both[0]["batches"] + both[1]["batches"]} for _, both in sorted(by_step.items())]
    seen = seen_in_phases(tmp_path, notes)
    assert list(map(len, seen)) == [int(row["pairs_open"]) for row in table(tmp_path / MODEL_FOLDER / "phases.tsv")]
    assert len(seen) > 2 and len(seen[-1]) == PAIRS
    [checkpoint] = tmp_path.rglob(f"resume-{STEPS}.pt")
    code = """import json, sys, torch
order = torch.load(sys.argv[1], weights_only=False)["extra_state"]["sgcl"]["schedule"]["order"]
print(json.dumps([order["scored_at"], order["ranks"].argsort().tolist()]))"""
    scored_at, order = json.loads(model_python("-c", code, checkpoint).splitlines()[-1])
    assert scored_at == phases(tmp_path)[-3][1] and seen[-2] == set(order[: len(seen[-2])])


def test_the_filter_never_shows_the_hardest_tenth(train, tmp_path):
    notes, _ = train(tmp_path, {"filter": {}}, {"steps": 10})
    assert seen_in_phases(tmp_path, notes) == [easiest(108)]


def test_restarts_alone_show_all_pairs_in_each_phase(train, tmp_path):
    notes, _ = train(
        tmp_path,
        {"fixed": {"phases": [10, 10]}},
        {"steps": 30, "validate_every": 30},
        more={"subsets": None, "recovered": None},
    )
    assert seen_in_phases(tmp_path, notes) == [easiest(120)] * 3
    assert all([note["learning_rate"] for note in notes[at : at + 10]] == one_warm_up(10) for at in (0, 10, 20))


def test_the_best_checkpoints_by_either_metric_are_kept_and_the_others_pruned(dynamic):
    model, needed = dynamic[0] / MODEL_FOLDER, set()
    [kept] = (dynamic[0] / "checkpoints/mine/seed-1").iterdir()
    for metric in ("bleu", "chrf"):
        ranked = sorted((float(row[metric]), int(row["step"])) for row in table(model / "validations.tsv"))
        for rank, (_, step) in enumerate(ranked[:-3:-1], 1):
            best = weights_by(metric, model / "weights") / f"best-{rank}.pt"
            assert best.read_bytes() == (kept / f"step-{step}.pt").read_bytes()
            needed.add(step)
    # Those that the last validation has displaced stay, for the checkpoint before it.
    assert len(list(kept.glob("step-*.pt"))) <= len(needed) + 2 and len(list(kept.glob("resume-*.pt"))) == 2


def test_batches_follow_the_corporas_weights(train, tmp_path):
    (tmp_path / "origins.tsv").write_text("corpus\tlines_before\tpairs\na\t0\t100\nb\t100\t20\n")
    notes, _ = train(tmp_path, None, {"steps": 40}, more={"origins": "origins.tsv", "corpus-weights": [1, 3]})
    counts = np.bincount([pair for note in notes for batch in note["batches"] for pair in batch])
    assert counts[100:].mean() / counts[:100].mean() == pytest.approx(3, rel=0.1) and counts.min() > 0


def test_a_repair_goes_on_with_the_models_own_translations_also_after_a_kill(train, corpus, tmp_path):
    noise = np.repeat([0.999, 0.6, 0.001], [30, 10, 80])
    found = SimpleNamespace(cut=0.5, noise=noise, keep=noise < 0.5, spared=noise < 0, sound_source=np.arange(PAIRS) > 4)
    found.is_duplicate = np.zeros(PAIRS, bool)
    write_verdicts(tmp_path / "verdicts.npy", np.arange(1, PAIRS + 1), [found])
    schedule, options = (
        {"repair": {"at": 45, "share": 0.8}, "restarts": False},
        {"more": {"verdicts": tmp_path / "verdicts.npy"}},
    )
    options["training"] = {"optimizer": "muon", "learning_rate": 0.03}
    notes, _ = train(tmp_path / "whole", schedule, **options)
    tokens, sizes = read_side(corpus / "binarized", "target")
    given = [target.tolist() for target in np.split(tokens, np.cumsum(sizes)[:-1])]
    before, after = (
        {pair: target for note in some for pair, target in zip(chain(*note["batches"]), note["targets"], strict=True)}
        for some in (notes[:45], notes[45:])
    )
    assert before == dict(list(enumerate(given))[40:]) and before.items() < after.items() and min(after) >= 5
    new = [target for pair, target in after.items() if target != given[pair]]
    counts = json.loads((tmp_path / "whole" / MODEL_FOLDER / "training.json").read_text())["repair"]
    assert len(new) == counts["translated"] > 0 and counts["judged_again"] == 10
    assert all(target.index(2) == len(target) - 1 > 0 for target in new), "each ends once"
    assert [note["learning_rate"] for note in notes[WARMUP:]] == sorted(
        note["learning_rate"] for note in notes[WARMUP:]
    )[::-1]
    train(tmp_path / "killed", schedule, fault="update:48", status=-9, **options)
    assert train(tmp_path / "killed", schedule, fault="update:15", status=-9, **options)[0] == notes[40:54]
    assert train(tmp_path / "killed", schedule, **options)[0] == notes[50:]
    both = train(tmp_path / "workers", schedule, workers=2, **options)[0]
    assert len({note["weights"] for note in both if note["step"] == STEPS}) == 1


def test_the_steps_of_auto_resume_exactly_and_keep_two_workers_equal(train, tmp_path):
    training = {"optimizer": "muon-ngrams", "pack": True, "join": 0.3, "sampled_words": 10, "steps": 20}
    options = {"training": training, "more": {"model": json.dumps(MODEL | {"initialization": "local"})}}
    notes, _ = train(tmp_path / "whole", None, **options)
    train(tmp_path / "killed", None, fault="update:15", status=-9, **options)
    assert train(tmp_path / "killed", None, **options)[0] == notes[10:]
    both = train(tmp_path / "workers", None, workers=2, **options)[0]
    assert len(last := [note["weights"] for note in both if note["step"] == 20]) == 2 and last[0] == last[1]


def test_kills_a_full_disk_and_a_damaged_checkpoint_change_no_bit(dynamic, train, tmp_path):
    folder, notes = dynamic
    second_phase = phases(folder)[1][0]
    after_every_step = {"checkpoint-minutes": 1e-9}
    train(tmp_path, DYNAMIC, fault="check:1", status=-9)
    resumed, _ = train(tmp_path, DYNAMIC, fault=f"update:{second_phase - 10}", status=-9, more=after_every_step)
    assert (resumed[0]["step"], resumed[-1]["step"]) == (11, second_phase - 1)
    resumed, _ = train(tmp_path, DYNAMIC, fault="save:4", status=-9, more=after_every_step)
    assert resumed[0]["step"] == second_phase
    _, output = train(tmp_path, DYNAMIC, fault="full-disk:3", status=1)
    assert "No space left on device" in output and "Earlier checkpoints are kept" in output

    older, newest = sorted(tmp_path.glob("checkpoints/*/*/*/resume-*.pt"), key=lambda path: int(path.stem[7:]))
    with newest.open("r+b") as file:
        file.seek(newest.stat().st_size // 2)
        file.write(bytes(4096))
    resumed, output = train(tmp_path, DYNAMIC)
    assert f"{newest.name} is damaged" in output
    assert resumed == notes[int(older.stem[7:]) :]
    assert records(tmp_path) == records(folder)
    events = EventAccumulator(str(newest.parent)).Reload()
    for tag, name, column in (("train/loss", "log", "loss"), ("valid/bleu", "validations", "bleu")):
        rows = table(folder / MODEL_FOLDER / f"{name}.tsv")
        assert [event.step for event in events.Scalars(tag)] == [int(row["step"]) for row in rows]
        assert [event.value for event in events.Scalars(tag)] == pytest.approx([float(row[column]) for row in rows])


def test_bfloat16_follows_float32_and_resumes_exactly(dynamic, train, tmp_path):
    if "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no bfloat16 instructions")
    options = {"env": {BFLOAT16_VARIABLE: "1"}}
    before, _ = train(tmp_path, DYNAMIC, fault="update:29", status=-9, **options)
    after, _ = train(tmp_path, DYNAMIC, **options)
    assert before[20:] == after[:8]
    folders = tmp_path, dynamic[0]
    precisions = [json.loads((folder / MODEL_FOLDER / "training.json").read_text())["precision"] for folder in folders]
    assert precisions == ["bfloat16", "float32"]
    rounded, plain = (
        [float(row["loss"]) for row in table(folder / MODEL_FOLDER / "log.tsv")[:20]] for folder in folders
    )
    assert rounded != plain and rounded == pytest.approx(plain, rel=0.01)
    muon = {"optimizer": "muon", "steps": 20}
    before, _ = train(tmp_path / "muon", None, muon, fault="update:19", status=-9, **options)
    assert before[10:] == train(tmp_path / "muon", None, muon, **options)[0][:8]


def test_checkpoints_that_cannot_be_used_stop_the_training_and_all_stay(dynamic, train, tmp_path):
    folder = shutil.copytree(dynamic[0], tmp_path / "moved")
    [kept] = (folder / "checkpoints/mine/seed-1").iterdir()
    (kept / "finished.json").unlink()
    shutil.rmtree(folder / "models")
    names = set(kept.iterdir())
    older, newest = sorted(kept.glob("resume-*.pt"))
    newest.unlink()
    newest.mkdir()
    assert "Is a directory" in train(folder, DYNAMIC, status=1)[1]
    newest.rmdir()
    for path in (older, newest):
        path.write_bytes(bytes(100))
    assert "all checkpoints to go on from are damaged" in train(folder, DYNAMIC, status=1)[1]
    assert set(kept.iterdir()) == names


def test_a_finished_training_is_recognised_and_outlives_a_new_one(dynamic, train, tmp_path):
    folder = shutil.copytree(dynamic[0], tmp_path / "moved")
    shutil.rmtree(folder / MODEL_FOLDER / "weights")
    assert train(folder, DYNAMIC)[0] == []
    [old] = (folder / "checkpoints/mine/seed-1").iterdir()
    assert (folder / MODEL_FOLDER / "weights/best-1.pt").exists()

    _, output = train(folder, DYNAMIC, {"learning_rate": 1e30}, status=1)
    assert "training diverged at step" in output
    assert (old / "finished.json").exists() and (folder / MODEL_FOLDER / "weights/best-1.pt").exists()


def test_two_workers_both_end_when_they_are_stopped_or_only_the_writer_fails(train, tmp_path):
    notes, output = train(tmp_path, None, workers=2, fault="full-disk:1", status=1, timeout=100)
    assert notes and "No space left" in output
    assert "stopped at step 7," in train(tmp_path, None, workers=2, fault="stop:7", status=130, timeout=100)[1]
    assert train(tmp_path, None, workers=2, fault="stop:1", status=130, timeout=100)[0][0]["step"] == 8


def test_two_workers_share_each_step_and_agree_on_the_phases(dynamic, train, tmp_path):
    _, alone = dynamic
    train(tmp_path, DYNAMIC, workers=2, fault="update:35", status=None)
    notes, _ = train(tmp_path, DYNAMIC, workers=2, env={"SPAWN": "1"})
    first, second = ([note for note in notes if note["worker"] == worker] for worker in (0, 1))
    assert first[0]["step"] == 31 and first[-1]["step"] == STEPS
    assert [row["ended_by"] for row in table(tmp_path / MODEL_FOLDER / "phases.tsv")] == ["won", "cap", "budget"]
    assert phases(tmp_path) == phases(dynamic[0])
    for mine, theirs, single in zip(first, second, alone[30:], strict=True):
        assert (mine["weights"], mine["learning_rate"]) == (theirs["weights"], theirs["learning_rate"])
        assert sorted(mine["batches"] + theirs["batches"]) == sorted(single["batches"])


def test_patience_stops_the_vanilla_and_sets_the_budget_of_the_others(train, tmp_path):
    impatient = {"steps": 2000, "validate_every": 5, "patience": 2}
    notes, _ = train(tmp_path / "vanilla", None, impatient)
    scores = [float(row["bleu"]) for row in table(tmp_path / "vanilla" / MODEL_FOLDER / "validations.tsv")]
    assert len(notes) < 2000 and scores.index(max(scores)) == len(scores) - 3
    assert table(tmp_path / "vanilla" / MODEL_FOLDER / "phases.tsv")[0]["ended_by"] == "patience"

    record = tmp_path / "vanilla" / MODEL_FOLDER / "training.json"
    followed, _ = train(tmp_path / "fixed", {"fixed": {"phases": [400, 400]}}, impatient, vanilla_record=record)
    fifth = len(notes) // 5
    assert len(followed) == len(notes)
    assert phases(tmp_path / "fixed") == [(1, fifth), (fifth + 1, 2 * fifth), (2 * fifth + 1, len(notes))]


MUON = {"optimizer": "muon", "decay": "linear", "weight_decay": 0.1}


def line(step, steps=STEPS):
    return PEAK * min(1, (steps + 1 - step) / (steps + 1 - WARMUP))


def test_muon_climbs_back_to_the_line_and_resumes_exactly_on_two_workers(train, tmp_path, model_python, corpus):
    schedule, training = {"fixed": {"phases": [10, 10]}}, MUON | {"steps": 30}
    before, _ = train(tmp_path, schedule, training, workers=2, fault="update:27", status=None)
    after, _ = train(tmp_path, schedule, training, workers=2)
    by_step = {}
    for note in before + after:
        assert by_step.setdefault(note["step"], {}).setdefault(note["worker"], note) == note
    assert (after[0]["step"], before[-1]["step"]) == (21, 26)
    assert all(both[0]["weights"] == both[1]["weights"] for both in by_step.values())
    rates = [by_step[step][0]["learning_rate"] for step in range(1, 31)]
    assert rates == pytest.approx([line(step, 30) * min(1, ((step - 1) % 10 + 1) / WARMUP) for step in range(1, 31)])

    flags = ["--path", tmp_path / MODEL_FOLDER / "weights/average.pt", "-s", "source", "-t", "target", "--beam", 1]
    (tmp_path / "input").write_text(f"{next(read_pairs(corpus / 'bpe/valid.pairs')).source}\n")
    plain = model_python(
        "-m", "fairseq_cli.interactive", corpus / "binarized", *flags, "--input", tmp_path / "input", env=UNPICKLING
    )
    assert "\nH-0\t" in plain, "fairseq loads the checkpoint without sgcl's optimizer and scheduler"


def test_patience_starts_a_short_decay_that_a_kill_and_the_other_systems_follow(train, tmp_path):
    impatient, folder = MUON | {"steps": 2000, "validate_every": 5, "patience": 2}, tmp_path / "vanilla"
    notes, _ = train(folder, None, impatient)
    scores = [float(row["bleu"]) for row in table(folder / MODEL_FOLDER / "validations.tsv")]
    cut = 5 * next(n for n in range(3, len(scores)) if max(scores[: n - 2]) >= max(scores[:n]) > 0)
    tail = math.ceil(cut / 10)
    expected = [line(step, 2000) * min(1, step / WARMUP) for step in range(1, cut + 1)]
    expected += [expected[-1] * left / (tail + 1) for left in range(tail, 0, -1)]
    assert tail > 1 and [note["learning_rate"] for note in notes] == pytest.approx(expected)
    assert table(folder / MODEL_FOLDER / "phases.tsv")[0]["ended_by"] == "patience"

    train(tmp_path / "killed", None, impatient, fault=f"update:{cut + 2}", status=-9)
    assert train(tmp_path / "killed", None, impatient)[0] == notes[cut:]
    schedule, record = {"fixed": {"phases": [400, 400]}, "restarts": False}, folder / MODEL_FOLDER / "training.json"
    followed, _ = train(tmp_path / "fixed", schedule, impatient, vanilla_record=record)
    assert [note["learning_rate"] for note in followed] == pytest.approx(expected)


def test_two_workers_time_their_steps_together_and_then_train(train, corpus, tmp_path):
    for name in ("binarized", "bpe"):
        (tmp_path / name).symlink_to(corpus / name)
    given = {"training.minutes": 0.001, "training.tokens_per_step": 480}
    experiment = {"name": "e", "data": {"source": "synsrc", "target": "syntgt", "synthetic": {}}}
    experiment["training"] = {"tokens_per_step": 480}
    train(tmp_path, None, workers=2, more={"given": json.dumps(given), "experiment": json.dumps(experiment)})
    values = json.loads((tmp_path / MODEL_FOLDER / "auto.json").read_text())["values"]
    assert phases(tmp_path) == [(1, values["training.steps"])]
