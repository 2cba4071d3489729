"""Score each training pair by the audit's probability that it is noise."""

from pathlib import Path

from sgcl.corpus.binarizing import kept_lines
from sgcl.results.ranking_tables import write_scores
from sgcl.results.verdicts import read_verdicts


def main(binarized: Path, verdicts: Path, output: Path) -> None:
    lines = kept_lines(binarized)
    write_scores(output, lines, read_verdicts(verdicts, lines)["noise"].astype(float).round(6))
