"""Target tokens a second, over a window of steps after the start, with the loading of batches between the updates."""

import json
from functools import partial
from itertools import pairwise
from statistics import median

from benchmarks.speed.bench import PROBE, Bench, Workspace, both_baselines, emptied
from benchmarks.speed.comparing import OURS, Row, compared, in_turn
from benchmarks.speed.measuring import Cost
from sgcl import bundle
from sgcl.config.files.loading import load_experiment

SETTLING_STEPS, WINDOW = 10, 40
FLOAT32 = "sgcl in float32"
_GPU_FACTOR = 5
# Contenders fill their batches differently, so their times are stated for this many tokens.
_TOKENS = 100_000
_FAIRSEQ_TRAIN = (
    'seq "$JOBS" | xargs -P "$JOBS" -I SEED "$PYTHON" "$PROBE" -m fairseq_cli.train "$DATA" -s source -t target'
    ' --seed SEED --max-update "$STEPS" --disable-validation --valid-subset train --no-save'
    " $TRAINING_FLAGS $DEVICE_FLAGS"
)


def rows(bench: Bench, repeats: int) -> list[Row]:
    settling, window = (bench.scaled(n * (_GPU_FACTOR if bench.gpu else 1), 5) for n in (SETTLING_STEPS, WINDOW))
    training = {"steps": settling + window, "validate_every": "100%", "keep_best": 1}
    seeds = list(range(1, bench.jobs + 1))
    space = bench.workspace("training", {}, systems=["vanilla"], seeds=seeds, training=training)
    emptied(space.results)
    space.sgcl("binarized", "bpe/valid.pairs")
    step_seconds, precisions = [], set()

    def ours(bfloat16: bool) -> Cost:
        space.forget("models", "checkpoints")
        cost, trainings = space.probed("vanilla", "--set", f"machine.bfloat16={bfloat16}")
        seconds, tokens = _mean_window(trainings, window)
        step_seconds.append(seconds / window)
        precisions.add(json.loads((space.results / "models/vanilla/seed-1/training.json").read_text())["precision"])
        return cost._replace(seconds=seconds * _TOKENS / tokens)

    def baseline(allocator: bool) -> Cost:
        paths = {"PYTHON": str(bench.python), "PROBE": str(PROBE), "DATA": str(space.results / "binarized")}
        cost, trainings = space.with_notes(lambda notes: space.recipe(_FAIRSEQ_TRAIN, allocator, **notes, **paths))
        seconds, tokens = _mean_window(trainings, window)
        return cost._replace(seconds=seconds * _TOKENS / tokens)

    contenders = {OURS: partial(ours, True)} | ({} if bench.gpu else {FLOAT32: partial(ours, False)})
    runs = in_turn(contenders | both_baselines(baseline), repeats)
    exact = _resumes_exactly(space)
    return [
        compared(
            f"Training, {window} steps" + (f", each of {bench.jobs} jobs side by side" if bench.jobs > 1 else ""),
            1.5,
            runs,
            tokens=_TOKENS,
            condition=f"{'the same' if exact else 'other'} weights after a kill; for BLEU see the whole experiment",
            # A GPU adds in no fixed order.
            holds=exact or bench.gpu,
            note=_projection(space.settings.training.tokens_per_step / median(step_seconds)) if bench.gpu else "",
        ),
        *([compared("The same without bfloat16", 1.5, runs, FLOAT32, _TOKENS)] if "bfloat16" in precisions else []),
    ]


def _mean_window(trainings: list[dict], steps: int) -> tuple[float, float]:
    """Seconds and tokens. The time between updates is the median, as a short run saves its early checkpoints here."""
    seconds, tokens = 0.0, 0
    for notes in trainings:
        updates = notes["updates"][-steps:]
        seconds += steps * median(later["start"] - earlier["end"] for earlier, later in pairwise(updates))
        seconds += sum(update["end"] - update["start"] for update in updates)
        tokens += sum(update["tokens"] for update in updates)
    return seconds / len(trainings), tokens / len(trainings)


def _resumes_exactly(space: Workspace) -> bool:
    steps, killed_at = 10, 6
    changes = ["seeds=[1]", f"training.steps={steps}", "model.dropout=0.1", "machine.checkpoint_minutes=0.000001"]
    words = ["vanilla", *(word for change in changes for word in ("--set", change))]
    space.forget("models", "checkpoints")
    _, [unbroken] = space.probed(*words)
    space.forget("models", "checkpoints")
    space.probed(*words, status=1, PROBE_KILL_AT=str(killed_at))
    _, [resumed] = space.probed(*words)
    return len(resumed["updates"]) < len(unbroken["updates"]) and resumed["weights"] == unbroken["weights"]


def _projection(padded_tokens_a_second: float) -> str:
    parts = []
    for name in ("wmt14-en-de", "wmt17-zh-en"):
        training = load_experiment([bundle.presets()[name]], []).training
        parts.append(f"{training.steps * training.tokens_per_step / padded_tokens_a_second / 3600:,.0f} for `{name}`")
    return f"At this rate, the updates of one training take these GPU-hours: {' and '.join(parts)}."
