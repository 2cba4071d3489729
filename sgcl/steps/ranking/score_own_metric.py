"""Score a guide's translation of each training pair with a program of the user's."""

from pathlib import Path

import numpy as np

from sgcl.corpus.pairs import read_pairs
from sgcl.metrics.own_metrics import own_scores
from sgcl.results.ranking_tables import write_scores
from sgcl.runtime.gpus import program_variables


def main(recovered: Path, metric: str, program: Path, gpus: int, cache: Path, output: Path) -> None:
    rows = ((pair.source, pair.target, pair.more_references[0]) for pair in read_pairs(recovered))
    scores = own_scores(f"evaluation.own_metrics.{metric}", program, rows, program_variables(gpus, cache))
    write_scores(output, np.fromiter((pair.line for pair in read_pairs(recovered)), np.int64), scores)
