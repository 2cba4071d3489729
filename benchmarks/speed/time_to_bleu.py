"""The CPU time that the tuned recipe needs for the BLEU of `multi30k-cpu`, and for that of a tuned `fairseq-train`."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import mean
from typing import NamedTuple

import numpy as np
import sacrebleu

from benchmarks.speed.bench import Bench, Workspace, emptied
from benchmarks.speed.comparing import Row
from benchmarks.speed.measuring import measure
from sgcl import bundle
from sgcl.config.machine import Machine
from sgcl.results.records import Records
from sgcl.runtime.atomic import read_json
from sgcl.runtime.tables import read_table

# The mean test BLEU of `multi30k-cpu` over three seeds.
GOAL = 32.5
# Under linear decay each budget is a training of its own. These bring both contenders near the goal.
TUNED_STEPS, FAIRSEQ_STEPS = (400, 560), 1200
FAIRSEQ_RATES = 3e-3, 6e-3, 1.2e-2
_FAIRSEQ_TRAIN = (
    'fairseq-train "$DATA" -s source -t target --seed "$SEED" --max-update "$STEPS" --save-dir . --disable-validation'
    " --valid-subset train --save-interval 99999 --no-save-optimizer-state $TRAINING_FLAGS $DEVICE_FLAGS"
)


class Outcome(NamedTuple):
    cpu_seconds: float
    bleu: float
    valid_bleu: float = 0

    def __str__(self) -> str:
        return f"{self.bleu:.2f} BLEU in {self.cpu_seconds:.0f} s"


def rows(bench: Bench, repeats: int) -> list[Row]:
    if bench.gpu:
        return []
    sets = {name: bench.multi30k[name] for name in ("valid", "test")}
    workspace, seeds = partial(bench.workspace, sets=sets, systems=["vanilla"]), list(range(1, repeats + 1))
    training = {"steps": bench.scaled(1750)}
    released = workspace("released", seeds=seeds, training=training, evaluation={"checkpoints": "average"})
    # Its trainings are short, and the slope between them needs more than one seed.
    tuned_seeds = seeds if repeats > 1 else [1, 2]
    first, *others = map(bench.scaled, TUNED_STEPS)
    longer = {f"steps-{n}": {"criterion": "none", "restarts": False, "training": {"steps": n}} for n in others}
    # All models are scored bare, as fairseq's are.
    bare = {"text": {"marks": False}, "evaluation": {"bare": True}}
    tuned = partial(workspace, preset="starter-cpu", training={"steps": first}, **bare)
    linear = {"decay": "linear", "steps": bench.scaled(FAIRSEQ_STEPS)}
    by_rate = {rate: workspace(f"fairseq-{rate}", training=linear | {"learning_rate": rate}) for rate in FAIRSEQ_RATES}
    emptied(released.results)
    released.sgcl("data")
    # Side by side, so that a machine which drifts favours nobody.
    with ThreadPoolExecutor(bench.cores) as pool:
        ours = pool.submit(_by_sgcl, tuned("tuned", seeds=tuned_seeds, own_systems=longer))
        old = pool.submit(_by_sgcl, released)
        theirs = {rate: pool.submit(_by_fairseq, space, released, seeds) for rate, space in by_rate.items()}
    ladder, [old_recipe] = ours.result(), old.result()
    baselines = {rate: future.result() for rate, future in theirs.items()}
    best = max(baselines.values(), key=lambda outcome: outcome.valid_bleu)
    precision = read_json(released.results / "models/vanilla/seed-1/training.json")["precision"]
    rates = "; ".join(f"{rate:g}: {one.valid_bleu:.2f} on validation, {one}" for rate, one in baselines.items())
    note = (
        f"The tuned recipe's means over {len(tuned_seeds)} seeds: {', '.join(map(str, ladder))}. "
        f"fairseq-train by rate, over {len(seeds)} seed(s): {rates}."
    )
    against_fairseq, has_bfloat16 = "CPU time to the BLEU of `fairseq-train` with linear decay", precision == "bfloat16"
    found = [
        _row(f"CPU time to {GOAL} BLEU, against `multi30k-cpu`", 2.5, ladder, GOAL, old_recipe, note=note),
        _row(f"{against_fairseq}, in {precision}", 2.5 if has_bfloat16 else 1.7, ladder, best.bleu, best),
    ]
    if has_bfloat16:
        [plain] = _by_sgcl(tuned("tuned-float32", machine={"bfloat16": False}))
        slowdown = plain.cpu_seconds / ladder[0].cpu_seconds
        found.append(_row("The same in float32", 1.7, ladder, best.bleu, best, slowdown))
    return found


def _row(
    stage: str, target: float, ladder: list[Outcome], bleu: float, rival: Outcome, slowdown: float = 1, note: str = ""
) -> Row:
    """BLEU is taken to rise with the logarithm of the time."""
    slope, offset = np.polyfit(np.log([one.cpu_seconds for one in ladder]), [one.bleu for one in ladder], 1)
    seconds = slowdown * float(np.exp((bleu - offset) / slope)) if slope > 0 else np.inf
    how = "interpolated" if ladder[0].bleu <= bleu <= ladder[-1].bleu else "extrapolated"
    ratio, ours = rival.cpu_seconds / seconds, f"{bleu:.2f} BLEU in {seconds:.0f} s, {how}"
    return Row(stage, f"{target:g}x", f"{ratio:.2f}x", bool(ratio >= target), "", ours, str(rival), note=note)


def _by_sgcl(space: Workspace) -> list[Outcome]:
    """Each system's means. The time is that of the whole training job, with its start and its validations."""
    space.forget("models", "checkpoints", "replaced")
    space.sgcl("summary.tsv", "--cores", "1")
    records, scores = Records(space.results, Machine().cache_folder), read_table(space.results / "summary.tsv")
    return [
        Outcome(
            mean(records.of(f"train/{system}/seed-{seed}")[0].usage.cpu_seconds for seed in space.settings.seeds),
            mean(float(row["bleu"]) for row in scores if row["system"] == system),
        )
        for system in space.settings.systems
    ]


def _by_fairseq(space: Workspace, prepared: Workspace, seeds: list[int]) -> Outcome:
    """It has our allocator settings, and does not validate. Its last weights are decoded and scored as sgcl's are."""
    data, outcomes = prepared.results / "binarized", []
    for seed in seeds:
        cost = space.recipe(_FAIRSEQ_TRAIN, allocator=True, DATA=str(data), SEED=str(seed))
        (space.by_hand / "checkpoint_last.pt").rename(space.by_hand / "best-1.pt")
        for dictionary in data.glob("dict.*.txt"):
            shutil.copy(dictionary, space.by_hand)
        outcomes.append(Outcome(cost.cpu_seconds, *(_bleu(space, prepared, name) for name in ("test", "valid"))))
    return Outcome(*map(mean, zip(*outcomes, strict=True)))


def _bleu(space: Workspace, prepared: Workspace, name: str) -> float:
    settings = {key: json.dumps(getattr(space.settings, key).non_default_values()) for key in ("text", "evaluation")}
    options = {"corpus": prepared.results / f"bpe/{name}.pairs", "weights": ".", "language": "de", **settings}
    options |= {"gpus": 0, "threads": 1, "output": f"{name}.txt", "log": f"{name}.log"}
    words = ["evaluation.translate_set", "--machine={}", *(f"--{key}={value}" for key, value in options.items())]
    measure([sys.executable, str(bundle.ROOT / "tools/run_step.py"), *words], space.by_hand)
    found, references = (
        path.read_text().splitlines() for path in (space.by_hand / f"{name}.txt", space.folder / f"{name}.de")
    )
    return sacrebleu.corpus_bleu(found, [references]).score
