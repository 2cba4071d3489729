"""CPU time and memory of the searches for test sentences in a corpus, at two sizes.

    python benchmarks/overlap.py SOURCE_FILE TARGET_FILE [--pairs 500000]

The files' first 5,000 pairs are the sets. The corpus joins the first half of one of the others to the second half of
another, and is never held in memory.
"""

import argparse
import random
import resource
import time
from collections.abc import Iterator
from pathlib import Path

from sgcl.corpus.cleaning.overlap import Copies, Sentences
from sgcl.corpus.pairs import Pair, format_pair
from sgcl.corpus.reading import read_lines

SET_PAIRS = 5000


def spliced(real: list[Pair], count: int) -> Iterator[Pair]:
    chance = random.Random(1)
    for line in range(count):
        halves = zip(*(pair.sentences for pair in chance.choices(real, k=2)), strict=True)
        source, target = (first[: len(first) // 2] + second[len(second) // 2 :] for first, second in halves)
        yield Pair(line, source, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs=2)
    parser.add_argument("--pairs", type=int, default=500_000)
    arguments = parser.parse_args()
    real = [Pair(0, *sides) for sides in zip(*map(read_lines, arguments.files), strict=True)]
    sets, real = real[:SET_PAIRS], real[SET_PAIRS:]
    searches = {
        "the leak rule": lambda pairs: sum(map(Sentences(sets).shares_with, pairs)),
        "copies and near copies": lambda pairs: Copies(sets).count(map(format_pair, pairs), processes=1),
    }
    for name, search in searches.items():
        for count in (arguments.pairs // 5, arguments.pairs):
            started = time.process_time()
            search(spliced(real, count))
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
            print(f"{name}, {count:,} pairs: {time.process_time() - started:.1f} s, at most {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
