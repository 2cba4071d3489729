"""Give each training pair a random score."""

from pathlib import Path

import numpy as np

from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.results.ranking_tables import write_scores


def main(binarized: Path, seed: int, output: Path) -> None:
    lines = kept_lines(binarized)
    # A generator of another kind than those that draw noise and batches from the same seed.
    write_scores(output, lines, np.random.Generator(np.random.Philox(seed)).random(len(lines)).round(8))
