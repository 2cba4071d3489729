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
    name, scores = METRIC_NAMES.get(metric), pairs["score"].to_numpy()
    measure = f"the {name}" if name else f"your metric `{metric}`"
    text = f"A pair's recovery is {measure} of its translation by {results.guide} against its reference."
    if name:
        below = (scores < 10).mean()
        text += f" Of the {len(pairs):,} training pairs, {below:.1%} lie below 10 (seed {results.guided_seed})."
    if metric == "bleu":
        text += " The paper found 53.9% on WMT14 English to German."
    return Section("Recovery", [text, _histogram(scores, subsets, metric), table])


def _histogram(scores: np.ndarray, subsets: pd.DataFrame, metric: str) -> Chart:
    """A metric of the user's may have any scale. The others run to 100, and their scores below 10 are marked."""
    name = METRIC_NAMES.get(metric)
    shown = scores.clip(0, 100) if name else scores
    counts, edges = np.histogram(shown, bins=50, range=(0, 100) if name else None)
    shares, starts, (bottom, top) = 100 * counts / len(scores), edges[:-1], edges[[0, -1]]
    figure, axes = drawing.single()
    bars: dict = {"width": edges[1] - bottom, "align": "edge", "linewidth": 0.4, "ec": "white"}
    axes.bar(starts, shares, color=drawing.PALE, **bars)
    if name:
        low, label = starts < 10, f"below 10: {(scores < 10).mean():.1%}"
        axes.bar(starts[low], shares[low], color=drawing.ORANGE, hatch="////", label=label, **bars)
    boundaries = subsets["lowest"].clip(lower=bottom).tolist()[:-1]
    for boundary in boundaries:
        axes.axvline(boundary, color="black", linestyle="--", linewidth=0.7, label="subset boundary")
    for number, upper, lower in zip(subsets["subset"], [top, *boundaries], [*boundaries, bottom], strict=True):
        if upper - lower >= 0.03 * (top - bottom):
            axes.text((upper + lower) / 2, 1.01, f"D{number}", ha="center", transform=axes.get_xaxis_transform())
    axes.set(xlim=(bottom, top), xlabel=f"Recovery ({name or metric})", ylabel="Training pairs (%)")
    axes.grid(axis="y")
    drawing.add_legend(figure)
    note = "D1 is the easiest subset." + " The first bar includes negative scores." * bool((scores < bottom).any())
    return Chart("recovery", "Histogram of recovery", figure, note)
