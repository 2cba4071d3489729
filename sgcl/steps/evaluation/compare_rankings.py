"""How far the rankings of each seed agree with one another."""

from itertools import combinations, groupby
from pathlib import Path

import numpy as np
import scipy  # It loads `stats` at its first use, which takes half a second.

from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.results import layout
from sgcl.results.ranking_tables import read_ranking
from sgcl.runtime.tables import write_table

COLUMNS = ["seed", "first", "second", "rank_correlation", "same_subset"]


def main(binarized: Path, rankings: list[Path], output: Path) -> None:
    """`rankings` must be grouped by seed."""
    lines, rows = kept_lines(binarized), []
    for seed, tables in groupby(rankings, lambda table: layout.ranking_of(table)[1]):
        places, subsets = {}, {}
        for table in tables:
            name, _ = layout.ranking_of(table)
            ease, subsets[name] = read_ranking(table, lines)
            places[name] = (scipy.stats.rankdata(ease) - (len(ease) + 1) / 2).astype(np.float32)
        for first, second in combinations(places, 2):
            comparable = subsets[first].max() == subsets[second].max()
            same = round((subsets[first] == subsets[second]).mean(), 4) if comparable else None
            cells = seed, first, second, _correlation(places[first], places[second]), same
            rows.append(dict(zip(COLUMNS, cells, strict=True)))
    write_table(output, COLUMNS, rows)


def _correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """Spearman's correlation, from ranks that are centred on 0."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    spread = np.linalg.norm(first) * np.linalg.norm(second)
    return round(first @ second / spread, 4) if spread else None
