"""How well tuned weights do on sentences that they have not seen, over random splits of a finished run's pool.

    python benchmarks/mert_splits.py RESULTS

Each method is tuned on half of the validation set, and reranks the other half and each test set that has lists.
"""

import argparse
from pathlib import Path

import numpy as np
from mert_baselines import TRIALS, random_search
from tabulate import tabulate

from sgcl.config.mert import COUNTS, label_of
from sgcl.corpus.pairs import read_pairs
from sgcl.mert import Lists, Options, read_lists, tune
from sgcl.mert.judging import Judge
from sgcl.mert.kbest.pool import Pool
from sgcl.results.layout import Run, corpus
from sgcl.runtime.tables import read_table

RANDOM = f"Random search, {TRIALS:,} trials"
METHODS = {"MERT, `--refinements 0`": {"refinements": 0}, "MERT": {}, "MERT, `--bags 20`": {"bags": 20}}


def part_of(lists: Lists, references: list, chosen: np.ndarray) -> tuple[Lists, list]:
    rows, numbers = np.flatnonzero(chosen[lists.sentences]), np.cumsum(chosen) - 1
    part = Lists(numbers[lists.sentences[rows]], [lists.texts[row] for row in rows], lists.features[rows], lists.labels)
    return part, [references[number] for number in np.flatnonzero(chosen)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    arguments = parser.parse_args()
    folder = arguments.results / Run("mert", 1).folder

    def read(name: str, path: Path) -> tuple[Lists, list]:
        return read_lists(path), [pair.references for pair in read_pairs(arguments.results / corpus(name))]

    def pool_of(lists: Lists, references: list) -> Pool:
        return Judge(references, Options()).pool(lists)

    valid = read("valid", folder / "pool.nbest")
    tests = {path.stem: pool_of(*read(path.stem, path)) for path in sorted(folder.glob("lists/*.nbest"))}
    labels, sentences = valid[0].labels, valid[0].sentence_count
    start = np.array([float(read_table(folder / "rounds.tsv")[0][label]) for label in labels])
    signed = np.isin(labels, list(map(label_of, COUNTS)))
    # The same limits as random search has: a model's weight is never negative.
    bounds = {label: (0, np.inf) for label, is_signed in zip(labels, signed, strict=True) if not is_signed}
    scores: dict[str, list] = {name: [] for name in [RANDOM, *METHODS]}
    for split in range(1, arguments.splits + 1):
        is_seen = np.random.default_rng(split).permutation(sentences) < sentences // 2
        seen = part_of(*valid, is_seen)
        pools = [pool_of(*seen), pool_of(*part_of(*valid, ~is_seen)), *tests.values()]
        found = {RANDOM: (random_search(pools[0], signed, split), np.nan)}
        for name, options in METHODS.items():
            tuned = tune(*seen, start, Options(seed=split, bounds=bounds, **options))
            found[name] = tuned.weights, tuned.bleu_cross_validated
        for name, (weights, estimate) in found.items():
            scores[name].append([estimate, *(pool.quality(pool.lists.scores(weights)) for pool in pools)])
    rows = []
    for name, by_split in scores.items():
        values = np.array(by_split)
        gains = (values - scores[RANDOM])[:, 2]
        gain = f"{gains.mean():+.2f} ± {gains.std(ddof=1) / len(gains) ** 0.5:.2f}, ahead in {(gains > 0).sum()}"
        estimate, tuned_on, unseen = values.mean(axis=0)[:3]
        on_tests = [f"{column.mean():.2f} ({column.std(ddof=1):.2f})" for column in values.T[3:]]
        rows.append([name, tuned_on, estimate, unseen, gain, *on_tests])
    headings = ["", "tuned half", "cross-validated", "other half", "gain there", *(f"{name} (SD)" for name in tests)]
    print(tabulate(rows, headings, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
