"""How well each ranking finds the pairs that were spoilt on purpose."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from sgcl.corpus.pairs import read_rows
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.curriculum.splitting import ranks_of
from sgcl.metrics.auc import auc
from sgcl.results import layout
from sgcl.results.ranking_tables import read_ranking
from sgcl.runtime.tables import write_table

COLUMNS = ["seed", "ranking", "misaligned", "auc", "in_hardest_tenth", "in_hardest_subset", "found_at_cutoff"]


def main(binarized: Path, misaligned: Path, rankings: list[Path], output: Path) -> None:
    lines = kept_lines(binarized)
    listed = defaultdict(list)
    for row in read_rows(misaligned):
        line, _, kind = row.partition("\t")
        listed[kind or "misaligned"].append(int(line))
    kinds = {kind: is_kind for kind in sorted(listed) if (is_kind := np.isin(lines, listed[kind])).any()}
    is_noise = np.isin(lines, [line for own in listed.values() for line in own])
    # Where all noise is misaligned, `auc` says it all.
    kinds = {} if set(listed) == {"misaligned"} else kinds
    columns = [*COLUMNS, *(f"auc_{kind}" for kind in kinds)]
    noisy, clean, rows = int(is_noise.sum()), int((~is_noise).sum()), []
    for table in rankings if noisy and clean else []:
        name, seed = layout.ranking_of(table)
        ease, subsets = read_ranking(table, lines)
        ranks = ranks_of(ease, seed)[is_noise]
        shares = [
            auc(-ease[is_noise], -ease[~is_noise]),
            (ranks >= len(lines) - round(len(lines) / 10)).mean(),
            (subsets[is_noise] == subsets.max()).mean(),
            (ranks >= clean).mean(),
            *(auc(-ease[is_kind], -ease[~is_noise]) for is_kind in kinds.values()),
        ]
        rows.append(dict(zip(columns, [seed, name, noisy, *np.round(shares, 4)], strict=True)))
    write_table(output, columns, rows)
