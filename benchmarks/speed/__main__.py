"""Each stage of sgcl beside the hand-written recipe in benchmarks/speed/recipe.

The contenders take turns on the same input and cores. A ratio is the median of the recipe's time over sgcl's in the
same round. Memory is the highest sum over all processes. The recipe has the best ordinary flags that we found, and
trains in float32, since fairseq's --bf16 is for TPUs alone. The command fails if a check on the results does.
"""

import argparse
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks.speed import (
    auto,
    commands,
    decoding,
    experiment,
    exporting,
    overhead,
    scoring,
    text,
    time_to_bleu,
    training,
    translating,
)
from benchmarks.speed.bench import Bench
from benchmarks.speed.comparing import Row
from sgcl.errors import UserError
from sgcl.runtime.atomic import write_json, write_lines

FORMAT = 1
# Each stage's function and its rounds, in the order in which they run.
STAGES = {
    "training": (training.rows, 2),
    "decoding": (decoding.rows, 2),
    "overhead": (overhead.rows, 1),
    "text": (text.rows, 1),
    "scoring": (scoring.rows, 2),
    "experiment": (experiment.rows, 1),
    "rerun": (experiment.rerun_rows, 5),
    "auto": (auto.rows, 1),
    "translating": (translating.rows, 1),
    "exporting": (exporting.rows, 1),
    "commands": (commands.rows, 1),
    "time-to-bleu": (time_to_bleu.rows, 1),
}
_HEADINGS = ["Stage", "Target", "Measured", "Baseline with our allocator settings", "sgcl", "Baseline", "Must hold"]


def main() -> int:
    options = _options()
    bench = Bench(*(getattr(options, name) for name in Bench.__dataclass_fields__))
    _confine(bench)
    bench.folder.mkdir(parents=True, exist_ok=True)
    setup = {"format": FORMAT, "hardware": _hardware(bench), "size": bench.size, "budget": bench.budget}
    for stage, (rows, repeats) in STAGES.items():
        if stage not in options.stages or (options.resume and _saved(bench, stage, setup)):
            continue
        print(f"{stage}:", file=sys.stderr, flush=True)
        started = time.monotonic()
        measured = [asdict(row) for row in rows(bench, options.repeats or repeats)]
        record = {"setup": setup, "options": sys.argv[1:], "date": time.strftime("%F %R"), "rows": measured}
        write_json(bench.folder / f"{stage}.json", record)
        print(f"  the stage took {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)
    records = [record for stage in STAGES if (record := _saved(bench, stage, setup))]
    page = _markdown(records, setup["hardware"])
    write_lines(bench.folder / "table.md", page)
    print(*page, sep="\n")
    return int(not all(row["holds"] for record in records for row in record["rows"]))


def _options() -> argparse.Namespace:
    def path(name: str) -> Path:
        return Path(name).absolute()

    def positive(kind: type) -> type:
        def number(word: str) -> float:
            if not kind(word) > 0:
                raise argparse.ArgumentTypeError("must be above 0")
            return kind(word)

        return number

    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--folder", type=path, default="results/speed", help="for all files (default: results/speed)")
    add("--mirror", type=path, help="look for Multi30k in this folder tree first")
    add("--trained", type=path, help="the results of a Multi30k preset with the same model, whose vanilla decodes")
    add("--stages", nargs="*", choices=STAGES, default=list(STAGES), help="the table also shows others that are saved")
    add("--resume", action="store_true", help="skip the stages that are saved")
    add("--repeats", type=positive(int), help="rounds of each stage (default: 1 to 5, by their cost)")
    add("--size", type=positive(float), default=1.0, help="a factor on pairs and steps, except the whole experiment's")
    add(
        "--budget", type=positive(float), default=0.08, help="the whole experiment's share of pairs and steps; 1 is all"
    )
    add("--cores", type=positive(int), default=2, help="default: 2")
    add("--gpu", action="store_true", help="Transformer Base on one GPU")
    options = parser.parse_args()
    if options.cores > len(os.sched_getaffinity(0)):
        parser.error(f"--cores: only {len(os.sched_getaffinity(0))} can be used here")
    if options.budget > 1:
        parser.error("--budget: 1 is all")
    if options.trained and not (options.trained / "models/vanilla/seed-1/weights").is_dir():
        parser.error(f"--trained: {options.trained} has no finished vanilla of seed 1")
    return options


def _confine(bench: Bench) -> None:
    """All contenders inherit the same cores and GPU, and a Python that is not slowed by the caller's variables."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: bench.cores])
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0] * bench.gpu
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)


def _hardware(bench: Bench) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = f"{bench.cores} cores of {processor[1] if processor else platform.machine()}"
    if not bench.gpu:
        return f"{hardware}, no GPU"
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", f"--id={os.environ['CUDA_VISIBLE_DEVICES']}"]
    try:
        return f"{hardware}, one {subprocess.check_output(query, text=True).strip()}"
    except (OSError, subprocess.CalledProcessError):
        sys.exit("--gpu: nvidia-smi finds no GPU")


def _saved(bench: Bench, stage: str, setup: dict) -> dict | None:
    path = bench.folder / f"{stage}.json"
    record = json.loads(path.read_text()) if path.exists() else None
    return record if record and record["setup"] == setup else None


def _markdown(records: list[dict], hardware: str) -> list[str]:
    rows = [Row(**row) for record in records for row in record["rows"]]
    table = [_HEADINGS, ["---"] * len(_HEADINGS)]
    for row in rows:
        measured = row.measured if row.met else f"{row.measured}, **missed**"
        condition = row.condition if row.holds else f"**fails**: {row.condition}"
        table.append([row.stage, row.target, measured, row.with_allocator, row.ours, row.baseline, condition])
    calls = dict.fromkeys(f"`python -m benchmarks.speed {shlex.join(record['options'])}`" for record in records)
    dates = " and ".join(sorted({record["date"].split()[0] for record in records}))
    notes = [row.note for row in rows if row.note]
    origin = f"Measured on {dates} with {hardware}, by {' and '.join(calls)}."
    return [*(f"| {' | '.join(cells)} |" for cells in table), "", *notes, origin]


if __name__ == "__main__":
    try:
        sys.exit(main())
    except UserError as error:
        sys.exit(f"error: {error}")
