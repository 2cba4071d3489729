"""Cut the training pairs into subsets of equal size, the easiest first."""

import logging
from pathlib import Path

import pandas as pd

from sgcl.config.systems.rankings import Ranking
from sgcl.curriculum.splitting import split_into_subsets
from sgcl.errors import UserError
from sgcl.runtime.atomic import atomic_write

log = logging.getLogger(__name__)


def main(scores: Path, subsets: int, seed: int, output: Path, ranking: Ranking = Ranking()) -> None:  # noqa: B008
    table = pd.read_csv(scores, sep="\t")
    if len(table) < subsets:
        raise UserError(f"curriculum.subsets: {len(table)} training pairs cannot fill {subsets} subsets")
    # Recovery alone is higher for an easier pair.
    sign = 1 if (ranking.criterion == "recovery") != ranking.reverse else -1
    table["subset"] = split_into_subsets(sign * table["score"].to_numpy(), subsets, seed)
    with atomic_write(output) as aside:
        table.to_csv(aside, sep="\t", index=False)
    for subset, row in table.groupby("subset")["score"].agg(["size", "min", "max", "mean"]).iterrows():
        log.info(
            f"subset {subset}: {row['size']:,.0f} pairs, {row['min']:.1f} to {row['max']:.1f}, mean {row['mean']:.1f}"
        )
    if ranking.criterion == "recovery" and not ranking.reverse:
        _warn_of_ties(table["score"], subsets)
    elif table["score"].nunique() == 1:
        log.warning("all pairs have the same score, so chance alone orders them")


def _warn_of_ties(recovery: pd.Series, count: int) -> None:
    perfect, unrecovered = (recovery >= 100).mean(), (recovery <= 0).mean()
    if perfect > 1 / count:
        log.warning(
            f"recovery is saturated: the guide reproduces {perfect:.0%} of the training pairs exactly, so chance "
            "orders the easiest subsets. It may have memorised them: try more dropout or fewer steps."
        )
    if unrecovered > 1 / count:
        log.warning(
            f"the guide recovers nothing of {unrecovered:.0%} of the training pairs, so chance orders the hardest "
            "subsets. It needs more training, or the corpus is misaligned."
        )
