"""The CPU time that `auto` needs for the test BLEU of `fairseq-train` with linear decay and the best of three rates."""

import gzip
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
import sacrebleu

from benchmarks.speed.bench import Bench, Pairs, Workspace, emptied
from benchmarks.speed.comparing import Row
from benchmarks.speed.measuring import measure
from sgcl import bundle
from sgcl.config.machine import Machine
from sgcl.results.records import Records
from sgcl.runtime.tables import read_table

# Under linear decay each budget is a training of its own. These bring `auto` to either side of fairseq's score.
MINUTES, FAIRSEQ_STEPS = (0.2, 0.4, 0.8), 1200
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
    corpora = {"Multi30k": (bench.multi30k, ("en", "de"))}
    if bench.mirror and (folder := bench.mirror / "sorbian").is_dir():
        languages = "de", "dsb"
        sides = {name: [_lines(folder / f"{name}.{one}.gz") for one in languages] for name in bench.multi30k}
        corpora["Sorbian"] = {name: list(zip(*both, strict=True)) for name, both in sides.items()}, languages
    return [_row(bench, name, *corpus, list(range(1, repeats + 1))) for name, corpus in corpora.items()]


def _lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def _row(bench: Bench, name: str, sets: dict[str, Pairs], languages: tuple[str, str], seeds: list[int]) -> Row:
    sets = sets | {"train": sets["train"][: bench.scaled(len(sets["train"]))]}
    # All models are scored bare, as fairseq's are.
    workspace = partial(
        bench.workspace, sets=sets, languages=languages, systems=["vanilla"], seeds=seeds, evaluation={"bare": True}
    )
    linear = {"decay": "linear", "steps": bench.scaled(FAIRSEQ_STEPS)}
    by_rate = {rate: workspace(f"{name}-{rate}", training=linear | {"learning_rate": rate}) for rate in FAIRSEQ_RATES}
    by_minutes = [workspace(f"{name}-auto-{n}", preset="auto", training={"minutes": n * bench.size}) for n in MINUTES]
    prepared = workspace(f"{name}-prepared")
    prepared.sgcl("data")
    # Side by side, so that a machine which drifts favours nobody.
    with ThreadPoolExecutor(bench.cores) as pool:
        theirs = {rate: pool.submit(_by_fairseq, space, prepared, seeds) for rate, space in by_rate.items()}
        ladder = list(pool.map(_by_sgcl, by_minutes))
    baselines = {rate: future.result() for rate, future in theirs.items()}
    best = max(baselines.values(), key=lambda outcome: outcome.valid_bleu)
    # BLEU is taken to rise with the logarithm of the time. Below the shortest budget's score, that budget counts.
    scores, times = np.maximum.accumulate([one.bleu for one in ladder]), np.log([one.cpu_seconds for one in ladder])
    seconds = float(np.exp(np.interp(best.bleu, scores, times, right=np.inf)))
    rates = "; ".join(f"{rate:g}: {one.valid_bleu:.2f} on validation, {one}" for rate, one in baselines.items())
    note = f"Over {len(seeds)} seed(s), `auto` gets {', '.join(map(str, ladder))}. fairseq-train by rate: {rates}."
    ratio, stage = best.cpu_seconds / seconds, f"CPU time to the BLEU of `fairseq-train`, on {name}"
    return Row(stage, "4x", f"{ratio:.2f}x", ratio >= 4, "", f"{seconds:.0f} s", str(best), note=note)


def _by_sgcl(space: Workspace) -> Outcome:
    """The time is that of the whole training job, with its start, its timing of steps and its validations."""
    emptied(space.results)
    space.sgcl("summary.tsv", "--cores", "1")
    records, scores = Records(space.results, Machine().cache_folder), read_table(space.results / "summary.tsv")
    return Outcome(
        mean(records.of(f"train/vanilla/seed-{seed}")[0].usage.cpu_seconds for seed in space.settings.seeds),
        mean(float(row["bleu"]) for row in scores),
    )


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
    language = space.settings.data.target
    options = {"corpus": prepared.results / f"bpe/{name}.pairs", "weights": ".", "language": language, **settings}
    options |= {"gpus": 0, "threads": 1, "output": f"{name}.txt", "log": f"{name}.log"}
    words = ["evaluation.translate_set", "--machine={}", *(f"--{key}={value}" for key, value in options.items())]
    measure([sys.executable, str(bundle.ROOT / "tools/run_step.py"), *words], space.by_hand)
    found, references = (
        path.read_text().splitlines() for path in (space.by_hand / f"{name}.txt", space.folder / f"{name}.{language}")
    )
    return sacrebleu.corpus_bleu(found, [references]).score
