"""Time and memory of each text step and of batch building at two corpus sizes, and the memory projected to 20M pairs.

    python benchmarks/scale.py FOLDER [--pairs 200000 2000000]

The corpus is synthetic: distinct pairs of invented words with Zipf frequencies, so that the vocabulary keeps growing.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from speed.measuring import Cost, measure
from tabulate import tabulate

from sgcl import bundle
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_pairs, write_pairs
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_environment import interpreter_for, process_variables

PROJECTED_PAIRS = 20_000_000
SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"]
OFFSETS = {"source": 0, "target": 40}
BUILD_BATCHES = """
import numpy as np
from sgcl.config.training import Training
from sgcl.nmt.training.batches import BatchStream, Position
from fairseq.data.data_utils import load_indexed_dataset
sides = [load_indexed_dataset(f"binarized/train.source-target.{side}") for side in ("source", "target")]
sizes = tuple(side.sizes for side in sides)
for phase in range(1, 5):
    BatchStream(sizes, np.arange(len(sizes[0]) * phase // 4), Training(tokens_per_step=128000), 1, Position(phase))
"""


def word(rank: int) -> str:
    rank, syllable = divmod(rank, len(SYLLABLES))
    return SYLLABLES[syllable] + (word(rank - 1) if rank else "")


def draw_lengths(chance: np.random.Generator, pairs: int) -> np.ndarray:
    return chance.integers(4, 21, pairs)


def draw_ranks(chance: np.random.Generator, tokens: int, offset: int) -> np.ndarray:
    return chance.zipf(1.35, tokens) % 10**9 + offset


def write_corpus(folder: Path, pairs: int) -> None:
    chance = np.random.default_rng(1)
    lengths = draw_lengths(chance, pairs)
    for side, offset in OFFSETS.items():
        ranks, tokens = np.unique(draw_ranks(chance, lengths.sum(), offset), return_inverse=True)
        words = np.array([word(int(rank)) for rank in ranks], dtype=object)[tokens]
        sentences = zip(np.cumsum(lengths).tolist(), lengths.tolist(), strict=True)
        write_lines(folder / side, (" ".join(words[end - length : end]) + "." for end, length in sentences))


def write_translations(folder: Path) -> None:
    """In place of a model's output: each reference without every fifth subword."""
    pairs = read_pairs(folder / "bpe.pairs")
    kept = ([subword for place, subword in enumerate(pair.target.split(), 1) if place % 5] for pair in pairs)
    damaged = zip(read_pairs(folder / "bpe.pairs"), kept, strict=True)
    write_pairs(folder / "decoded.pairs", (pair._replace(target=" ".join(target)) for pair, target in damaged))


def run_steps(folder: Path, threads: int) -> dict[str, Cost]:
    corpora = [{"source": "source", "target": "target"}]
    sources = {"source": "en", "target": "de", "corpora": corpora, "downloads": {}, "cache": ".", "mirror": None}
    shared = f"--threads {threads} --text {{}}"
    steps = {
        "text.read_corpus": f"--sources {json.dumps(sources).replace(' ', '')} --output raw.pairs"
        " --origins origins.tsv",
        "text.clean_corpus": f"{shared} --cleaning {{}} --corpus raw.pairs --held-out --protected --languages en de"
        " --output words.pairs --counts drops.json",
        "text.learn_bpe": f'{shared} --bpe {{"merges":32000}} --corpus words.pairs'
        " --source-codes codes --target-codes codes",
        "text.segment_corpus": f"{shared} --cleaning {{}} --corpus words.pairs --codes codes codes --counts drops.json"
        " --output bpe.pairs --table cleaning.tsv",
        "text.binarize": f"{shared} --bpe {{}} --corpus bpe.pairs --output binarized",
        "ranking.score_recovery": f"{shared} --recovery {{}} --shards decoded.pairs --corpus raw.pairs"
        " --binarized binarized --language de --scores scores.tsv --translations recovered.pairs",
        "ranking.split": "--scores scores.tsv --subsets 4 --seed 1 --output subsets.tsv",
    }
    costs = {}
    for step, options in steps.items():
        if step == "ranking.score_recovery":
            write_translations(folder)
        command = [
            sys.executable,
            str(bundle.ROOT / "tools/run_step.py"),
            step,
            "--log",
            f"logs/{step}.log",
            *options.split(),
        ]
        costs[step] = measure(command, folder)
        print(folder.name, step, costs[step], file=sys.stderr, flush=True)
    command = [str(interpreter_for(Machine())), "-c", BUILD_BATCHES]
    return costs | {"batches of four phases": measure(command, folder, process_variables(Machine().cache_folder))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, nargs=2, default=[200_000, 2_000_000])
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    results = []
    for pairs in arguments.pairs:
        folder = arguments.folder.absolute() / str(pairs)
        write_corpus(folder, pairs)
        results.append(run_steps(folder, arguments.threads))
    few, many = arguments.pairs
    rows = []
    for step, small in results[0].items():
        large = results[1][step]
        growth = max(0, large.megabytes - small.megabytes) / (many - few)
        projected = large.megabytes + growth * (PROJECTED_PAIRS - many)
        ratios = [large.seconds / small.seconds, large.cpu_seconds / small.cpu_seconds]
        busy = large.cpu_seconds / large.seconds
        rows.append([step, small.seconds, large.seconds, *ratios, busy, small.megabytes, large.megabytes, projected])
    headings = [f"s at {few:,}", f"s at {many:,}", "ratio", "CPU ratio", "cores busy"]
    print(tabulate(rows, ["step", *headings, f"MB at {few:,}", f"MB at {many:,}", "MB at 20M"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
