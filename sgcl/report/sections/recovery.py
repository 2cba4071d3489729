"""How recovery is spread over the training pairs, and where the subsets divide them."""

import numpy as np
import pandas as pd

from sgcl.report import drawing
from sgcl.report.parts import Chart, Column, Section, Table
from sgcl.report.results import Results

METRIC_NAMES = {"bleu": "sentence BLEU", "chrf": "chrF", "ter": "100 - TER"}
_COLUMNS = [
    Column("subset", "Subset", "d"),
    Column("pairs", "Pairs", ",d"),
    Column("lowest", "Lowest", ".2f"),
    Column("highest", "Highest", ".2f"),
    Column("mean", "Mean", ".2f"),
]


def section(results: Results) -> Section | None:
    if results.guided_seed is None:
        return None
    pairs, metric = results.recovery, results.experiment.recovery.metric
    subsets = pairs.groupby("subset")["score"].agg(pairs="size", lowest="min", highest="max", mean="mean")
    # Scores are stored with four decimals, and held as float32.
    subsets = subsets.astype(dict.fromkeys(["lowest", "highest", "mean"], float)).round(4).reset_index()
    table = Table("subsets", "Recovery in each subset", _COLUMNS, subsets.to_dict("records"), folded=len(subsets) > 10)
    if metric not in METRIC_NAMES:
        text = f"A pair's recovery is your metric `{metric}` of its translation by {results.guide}."
        return Section("Recovery", [text, _on_any_scale(pairs["score"].to_numpy(), subsets, metric), table])
    below = (pairs["score"] < 10).mean()
    text = (
        f"A pair's recovery is the {METRIC_NAMES[metric]} of its translation by {results.guide} against its reference. "
        f"Of the {len(pairs):,} training pairs, {below:.1%} lie below 10 (seed {results.guided_seed})."
    )
    if metric == "bleu":
        text += " The paper found 53.9% on WMT14 English to German."
    return Section("Recovery", [text, _histogram(pairs["score"].to_numpy(), subsets, below, metric), table])


def _on_any_scale(scores: np.ndarray, subsets: pd.DataFrame, metric: str) -> Chart:
    figure, axes = drawing.single()
    counts, edges = np.histogram(scores, bins=50)
    axes.bar(edges[:-1], 100 * counts / len(scores), np.diff(edges), align="edge", color=drawing.PALE, ec="white")
    for boundary in subsets["lowest"][:-1]:
        axes.axvline(boundary, color="black", linestyle="--", linewidth=0.7, label="subset boundary")
    axes.set(xlabel=f"Recovery ({metric})", ylabel="Training pairs (%)")
    drawing.add_legend(figure)
    return Chart("recovery", "Histogram of recovery", figure, "The easiest subset lies to the right.")


def _histogram(scores: np.ndarray, subsets: pd.DataFrame, below: float, metric: str) -> Chart:
    counts, edges = np.histogram(scores, bins=50, range=(0, 100))
    counts[0] += (scores < 0).sum()
    shares, low = 100 * counts / len(scores), edges[:-1] < 10
    figure, axes = drawing.single()
    bars: dict = {"width": 2, "align": "edge", "linewidth": 0.4, "ec": "white"}
    axes.bar(edges[:-1][low], shares[low], color=drawing.ORANGE, hatch="////", label=f"below 10: {below:.1%}", **bars)
    axes.bar(edges[:-1][~low], shares[~low], color=drawing.PALE, **bars)
    boundaries = subsets["lowest"].clip(lower=0).tolist()[:-1]
    for boundary in boundaries:
        axes.axvline(boundary, color="black", linestyle="--", linewidth=0.7, label="subset boundary")
    for number, upper, lower in zip(subsets["subset"], [100, *boundaries], [*boundaries, 0], strict=True):
        if upper - lower >= 3:
            axes.text((upper + lower) / 2, 1.01, f"D{number}", ha="center", transform=axes.get_xaxis_transform())
    axes.set(xlim=(0, 100), xlabel=f"Recovery ({METRIC_NAMES[metric]})", ylabel="Training pairs (%)")
    axes.grid(axis="y")
    drawing.add_legend(figure)
    note = "D1 is the easiest subset." + " The first bar includes negative scores." * bool((scores < 0).any())
    return Chart("recovery", "Histogram of recovery", figure, note)
