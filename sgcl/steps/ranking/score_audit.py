"""Score each dropped pair by its probability of being noise, and each kept one by its place within its corpus."""

from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.results.ranking_tables import write_scores
from sgcl.results.verdicts import read_verdicts


def main(binarized: Path, verdicts: Path, output: Path) -> None:
    lines = kept_lines(binarized)
    rows = read_verdicts(verdicts, lines)
    scores = rows["noise"].astype(float)
    # The audit is less sure of a small corpus, whose sound pairs would otherwise all rank last.
    for corpus in np.unique(rows["corpus"]):
        kept = rows["keep"] & (rows["corpus"] == corpus)
        scores[kept] = rows["cut"][kept] * rankdata(scores[kept]) / (kept.sum() + 1)
    write_scores(output, lines, scores.round(8))
