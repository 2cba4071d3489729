"""Cut the training pairs into subsets of equal size, the best recovered first."""

import logging
from pathlib import Path

import pandas as pd

from sgcl.atomic import written_aside
from sgcl.curriculum.splitting import split_into_subsets
from sgcl.errors import UserError

log = logging.getLogger(__name__)


def main(scores: Path, count: int, seed: int, output: Path) -> None:
    table = pd.read_csv(scores, sep="\t")
    if len(table) < count:
        raise UserError(f"curriculum.subsets: {len(table)} training pairs cannot fill {count} subsets")
    table["subset"] = split_into_subsets(table["score"].to_numpy(), count, seed)
    with written_aside(output) as aside:
        table.to_csv(aside, sep="\t", index=False)
    for subset, row in table.groupby("subset")["score"].agg(["size", "min", "max", "mean"]).iterrows():
        log.info(
            f"subset {subset}: {row['size']:,.0f} pairs, {row['min']:.1f} to {row['max']:.1f}, mean {row['mean']:.1f}"
        )
    perfect, unrecovered = (table["score"] >= 100).mean(), (table["score"] <= 0).mean()
    if perfect > 1 / count:
        log.warning(
            f"recovery is saturated: the vanilla reproduces {perfect:.0%} of the training pairs exactly, so chance "
            "orders the easiest subsets. It may have memorised them: try more dropout or fewer steps."
        )
    if unrecovered > 1 / count:
        log.warning(
            f"the vanilla recovers nothing of {unrecovered:.0%} of the training pairs, so chance orders the hardest "
            "subsets. It needs more training, or the corpus is misaligned."
        )
