"""Time, memory and size of the report, on a copy of the finished demo whose corpus is swapped for a huge one.

python benchmarks/report_scale.py results/demo [--pairs 20000000] [--characters 120]
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from sgcl import bundle
from sgcl.plan.planning import make_plan
from sgcl.plan.targets import Selection

# All line numbers have eight digits, so that rows have one width and numpy can write them.
FIRST_LINE, BLOCK = 10_000_000, 500_000


def digits(numbers, count):
    return (numbers[:, None] // 10 ** np.arange(count - 1, -1, -1, dtype=np.int32) % 10 + ord("0")).astype(np.uint8)


def rows(*fields):
    """A field is a column of bytes, or the same bytes for every row."""
    count = len(fields[0])
    same = [np.tile(np.frombuffer(one, np.uint8), (count, 1)) if isinstance(one, bytes) else one for one in fields]
    return np.hstack(same).tobytes()


def inflate(folder, pairs, characters):
    chance, text = np.random.default_rng(1), b"\t" + (b"some words " * characters)[:characters]
    translations, ranking = folder / "recovery/seed-1/translations.pairs", "rankings/recovery/seed-1/subsets.tsv"
    with translations.open("wb") as translated, (folder / ranking).open("wb") as ranked:
        ranked.write(b"line\tscore\tsubset\n")
        for start in range(0, pairs, BLOCK):
            lines = digits(FIRST_LINE + np.arange(start, min(start + BLOCK, pairs), dtype=np.int32), 8)
            scores = chance.exponential(130_000, len(lines)).clip(0, 999_999).astype(np.int32)
            score, subset = digits(scores, 6), digits(4 - np.searchsorted([37_000, 90_000, 180_000], scores), 1)
            translated.write(rows(lines, text * 3 + b"\n"))
            ranked.write(rows(lines, b"\t", score[:, :2], b".", score[:, 2:], b"\t", subset, b"\n"))
    np.save(folder / "binarized/lines.npy", FIRST_LINE + np.arange(pairs))
    index = folder / "binarized/train.source-target.source.idx"
    index.write_bytes(index.read_bytes()[:26] + chance.integers(2, 80, pairs, np.int32).tobytes())


def record_as_made(plan):
    """The report shows only results that their records vouch for."""
    selection = Selection(plan, ["evaluate", "data"])
    records = selection.freshness.records
    for job in (job for job in selection.jobs if job.is_recorded):
        [earlier, *_] = records.of(job.name)
        records.store(records.describe(job, records.inputs_of(job), earlier.usage, earlier.warnings))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path)
    parser.add_argument("--pairs", type=int, default=20_000_000)
    parser.add_argument("--characters", type=int, default=120, help="of each sentence")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as results:
        folder = shutil.copytree(arguments.demo, Path(results) / "demo")
        inflate(folder, arguments.pairs, arguments.characters)
        plan = make_plan([bundle.presets()["demo"]], [("results", results)])
        record_as_made(plan)
        step = ["evaluation.write_report", "--log", "logs/report.log", "--plan", plan.model_dump_json()]
        subprocess.run([sys.executable, str(bundle.ROOT / "tools/run_step.py"), *step], cwd=folder, check=True)
        used, page = resource.getrusage(resource.RUSAGE_CHILDREN), folder / "report.html"
        assert f"Of the {arguments.pairs:,} training pairs" in page.read_text(encoding="utf-8")
        print(
            f"{arguments.pairs:,} pairs: {used.ru_utime + used.ru_stime:.0f} s of CPU, "
            f"{used.ru_maxrss / 1024:.0f} MB of memory, a page of {page.stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main()
