"""Sum up each system's scores over its seeds."""

from pathlib import Path

import pandas as pd

from sgcl.metrics.seeds import compare_over_seeds, with_pooled_sets
from sgcl.runtime.atomic import atomic_write


def main(summary: Path, output: Path, own_metrics: list[str] = []) -> None:  # noqa: B006
    scores = pd.read_csv(summary, sep="\t", converters={"test_set": str, "system": str})
    compared = compare_over_seeds(pooled := with_pooled_sets(scores, own_metrics))
    if "own_settings" in scores:
        compared["own_settings"] = compared["system"].map(scores.groupby("system")["own_settings"].first())
    for metric in own_metrics:
        means = pooled.groupby(["test_set", "system"])[metric].mean().round(5).rename(f"{metric}_mean")
        compared = compared.join(means, on=["test_set", "system"])
    with atomic_write(output) as aside:
        compared.to_csv(aside, sep="\t", index=False)
