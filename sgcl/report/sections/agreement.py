"""How the criteria agree with each other and with sentence length, and how well they find known noise."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap

from sgcl.corpus.subwords.binarized import read_side
from sgcl.report import drawing
from sgcl.report.parts import Chart, Column, Section, Table
from sgcl.report.results import Results
from sgcl.report.samples import draw
from sgcl.results.layout import BINARIZED

_SAMPLE, _LENGTH_GROUPS = 200_000, 25
_AGREEMENT_COLUMNS = [
    Column("first", "Ranking"),
    Column("second", "Against"),
    Column("seeds", "Seeds", "d"),
    Column("rank_correlation", "Rank correlation", "+.3f"),
    Column("same_subset", "In the same subset", ".1%"),
]
_NOISE_COLUMNS = [
    Column("ranking", "Ranking"),
    Column("auc", "AUC", ".3f"),
    Column("in_hardest_tenth", "In the hardest tenth", ".1%"),
    Column("in_hardest_subset", "In the hardest subset", ".1%"),
    Column("found_at_cutoff", "Among as many hardest pairs", ".1%"),
]


def section(results: Results) -> Section | None:
    section, with_length = Section("Criteria", []), None
    if len(pairs := _stored(results, "agreement.tsv")):
        means = pairs.groupby(["first", "second"], sort=False, as_index=False).agg(
            seeds=("seed", "size"), rank_correlation=("rank_correlation", "mean"), same_subset=("same_subset", "mean")
        )
        section.parts += [_matrix(means)] if len(means) > 1 else []
        rows = means.to_dict("records")
        correlations = {frozenset([row["first"], row["second"]]): row["rank_correlation"] for row in rows}
        with_length = correlations.get(frozenset([results.recovery_ranking, "length"]))
        section.parts.append(Table("agreement", "Each pair of rankings", _AGREEMENT_COLUMNS, rows, "", len(rows) > 3))
    if results.guided_seed is not None and results.has(BINARIZED):
        section.parts += _by_length(results, with_length)
    if len(noise := _stored(results, "noise.tsv")):
        rows = noise.groupby("ranking", sort=False, as_index=False).mean().to_dict("records")
        note = (
            f"Where the {noise['misaligned'].iloc[0]:,} pairs that are known to be noise were ranked, as a mean "
            "over seeds. AUC is the chance that one is ranked harder than a sound pair: 0.5 is luck, and 1 is perfect."
        )
        section.parts.append(Table("noise", "Finding noise", _NOISE_COLUMNS, rows, note))
    return section if section.parts else None


def _stored(results: Results, name: str) -> pd.DataFrame:
    return results.table(name) if results.has(name) else pd.DataFrame()


def _matrix(means: pd.DataFrame) -> Chart:
    names = list(dict.fromkeys([*means["first"], *means["second"]]))
    values = np.full((len(names) - 1, len(names) - 1), np.nan)
    for row in means.itertuples():
        left, below = sorted(map(names.index, (row.first, row.second)))
        values[below - 1, left] = row.rank_correlation
    figure, axes = drawing.single(height=1 + 0.25 * len(names))
    # Darker is closer, whatever the sign: each cell states that.
    shades = LinearSegmentedColormap.from_list("", ["#f5f5f5", drawing.BLUE])
    axes.pcolormesh(np.abs(values), cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for below, left in np.argwhere(~np.isnan(values)):
        colour = "white" if abs(value := values[below, left]) > 0.75 else "black"
        axes.text(left + 0.5, below + 0.5, f"{value:z.2f}", color=colour, size=7, ha="center", va="center")
    middles = np.arange(len(values)) + 0.5
    slant: dict = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if len(names) > 4 else {}
    axes.set_xticks(middles, names[:-1], **slant)
    axes.set_yticks(middles, names[1:])
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    note = (
        "Rank correlation, as a mean over seeds. At 1 two rankings agree on which pairs are easy, and at -1 they swap."
    )
    return Chart("agreement", "Agreement between rankings", figure, note)


def _by_length(results: Results, correlation: float | None) -> list[Chart]:
    """`correlation` is the table's. The chart's own sample of subwords would give a slightly different one."""
    _, sizes = read_side(results.folder / BINARIZED, "source")
    places = draw(np.arange(len(sizes), dtype=np.uint32), _SAMPLE)
    # Sizes count the end of the sentence.
    pairs = pd.DataFrame({"length": sizes[places] - 1, "score": results.recovery["score"].to_numpy()[places]})
    if pairs.nunique().min() < 2:
        return []
    groups = pairs.groupby(np.ceil(pairs["length"].rank(pct=True) * _LENGTH_GROUPS))
    length, low, middle, high = groups["length"].median(), *(groups["score"].quantile(q) for q in (0.25, 0.5, 0.75))
    figure, axes = drawing.single(height=2.2)
    axes.fill_between(length, low, high, color=drawing.PALE, linewidth=0, label="middle half of the pairs")
    axes.plot(length, middle, "o-", color=drawing.BLUE, label="median")
    axes.set(xlabel="Source length in subwords", ylabel="Recovery")
    axes.grid(axis="y")
    drawing.add_legend(figure)
    note = f"Seed {results.guided_seed}, on {len(pairs):,} pairs."
    if pd.notna(correlation):
        note += (
            f" As in the table, the rank correlation of recovery with shortness in words is {correlation:+.3f}. "
            "Near 1, recovery would say only that long sentences are hard."
        )
    return [Chart("recovery-by-length", "Recovery against sentence length", figure, note)]
