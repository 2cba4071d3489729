"""How well each ranking finds the pairs that were misaligned on purpose."""

from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from sgcl.corpus.binarizing import kept_lines
from sgcl.corpus.pairs import read_rows
from sgcl.curriculum.splitting import ranks_of
from sgcl.results import layout
from sgcl.results.ranking_tables import read_ranking
from sgcl.runtime.tables import write_table

COLUMNS = ["seed", "ranking", "misaligned", "auc", "in_hardest_tenth", "in_hardest_subset", "found_at_cutoff"]


def main(binarized: Path, misaligned: Path, rankings: list[Path], output: Path) -> None:
    lines = kept_lines(binarized)
    is_noise = np.isin(lines, np.fromiter(read_rows(misaligned), np.int64))
    noisy, clean, rows = int(is_noise.sum()), int((~is_noise).sum()), []
    for table in rankings if noisy and clean else []:
        name, seed = layout.ranking_of(table)
        ease, subsets = read_ranking(table, lines)
        ranks = ranks_of(ease, seed)[is_noise]
        shares = [
            (rankdata(-ease)[is_noise].mean() - (noisy + 1) / 2) / clean,
            (ranks >= len(lines) - round(len(lines) / 10)).mean(),
            (subsets[is_noise] == subsets.max()).mean(),
            (ranks >= clean).mean(),
        ]
        rows.append(dict(zip(COLUMNS, [seed, name, noisy, *np.round(shares, 4)], strict=True)))
    write_table(output, COLUMNS, rows)
