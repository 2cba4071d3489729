"""Recovery scoring. sgcl also detokenizes and checks the order of the pairs; the loop is given finished text."""

import sys

import numpy as np

from benchmarks.speed.bench import RECIPE, Bench, emptied
from benchmarks.speed.comparing import BASELINE, OURS, Row, compared, in_turn
from benchmarks.speed.corpus import damaged, distinct_pairs
from benchmarks.speed.measuring import measure
from sgcl import bundle
from sgcl.config.text import Text
from sgcl.corpus.pairs import Pair, read_rows, write_pairs
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.runtime.atomic import write_lines

PAIRS = 100_000


def rows(bench: Bench, repeats: int) -> list[Row]:
    folder, pairs = emptied(bench.folder / "scoring"), distinct_pairs(bench.multi30k["train"], bench.scaled(PAIRS))
    references = [target for _, target in pairs]
    translations = damaged(map(tokenizer("de", Text(reversible=False)), references), seed=1)
    write_pairs(folder / "corpus", (Pair(line, *pair) for line, pair in enumerate(pairs, 1)))
    write_pairs(folder / "decoded", (Pair(line, "", words) for line, words in enumerate(translations, 1)))
    np.save(folder / "lines.npy", np.arange(1, len(pairs) + 1))
    write_lines(folder / "references", references)
    write_lines(folder / "translations", map(plain_text_writer("de", Text(reversible=False)), translations))
    options = "--log log --shards decoded --corpus corpus --binarized . --language de --recovery {}"
    options += ' --text {"reversible":false}'
    options += f" --threads {bench.cores} --scores scores --translations recovered"
    step = [sys.executable, str(bundle.ROOT / "tools/run_step.py"), "ranking.score_recovery", *options.split()]
    loop = [sys.executable, str(RECIPE / "score.py"), "../translations", "../references"]
    by_hand = emptied(folder / "by-hand")
    runs = in_turn({OURS: lambda: measure(step, folder), BASELINE: lambda: measure(loop, by_hand)}, repeats)
    ours = [row.split("\t")[1] for row in read_rows(folder / "scores")][1:]
    equal = sum(own == theirs for own, theirs in zip(ours, read_rows(by_hand / "output.txt"), strict=True))
    stage = f"Recovery scoring, {len(pairs):,} pairs"
    return [compared(stage, 1.8, runs, condition=f"{equal:,} equal scores", holds=equal == len(pairs))]
