"""The results table, with differences and significance marks."""

import re
from dataclasses import replace
from itertools import chain

import pandas as pd
from matplotlib.axes import Axes

from sgcl.metrics.seeds import POOLED, compare_over_seeds, with_pooled_sets
from sgcl.report import drawing
from sgcl.report.parts import OWN_SCORE, P_VALUE, Chart, Column, Section, Table
from sgcl.report.results import Results

_MARKS = "** p < 0.01 and * p < 0.05 in the sign test against the vanilla of the same seed."


def section(results: Results) -> Section | None:
    if results.summary.empty:
        return None
    rows = _with_differences(with_pooled_sets(results.summary, results.own_metrics))
    rows["own_settings"] = rows["system"].map(results.own_settings)
    paired = rows.dropna(subset="difference")
    compared = compare_over_seeds(paired[results.summary.columns]) if len(paired) else pd.DataFrame()
    section = Section("Results", [])
    for name, of_set in sorted(rows.groupby("test_set", sort=False), key=lambda group: group[0] != POOLED):
        repeated = any(of_set.dropna(subset="difference")["system"].duplicated())
        if repeated:
            section.parts.append(_over_seeds(name, compared[compared["test_set"] == name], of_set, results.own_metrics))
        if name != POOLED:
            section.parts.append(_by_seed(name, of_set, repeated, results.own_metrics))
    if (paired["system"] != "vanilla").any():
        section.parts.insert(1, _chart(paired, compared[compared["system"] != "vanilla"]))
    elif set(rows["system"]) == {"vanilla"}:
        section.parts = [_without_comparison(table) for table in section.parts if isinstance(table, Table)]
    signatures = dict.fromkeys(f"`{signature}`" for both in results.summary["signature"] for signature in both.split())
    section.parts.append(f"Scored by sacreBLEU on detokenized text: {' '.join(signatures)}")
    return section


def _without_comparison(table: Table) -> Table:
    columns = [column for column in table.columns if any(column.text(row) for row in table.rows)]
    return replace(table, columns=columns, note="")


def _with_differences(summary: pd.DataFrame) -> pd.DataFrame:
    vanilla = summary.loc[summary["system"] == "vanilla", ["test_set", "seed", "bleu"]]
    rows = summary.merge(vanilla, how="left", on=["test_set", "seed"], suffixes=("", "_vanilla"))
    marks = ["**" if p < 0.01 else "*" if p < 0.05 else "" for p in rows["p_sign"]]
    return rows.assign(difference=rows["bleu"] - rows["bleu_vanilla"], mark=marks)


def _by_seed(name: str, rows: pd.DataFrame, repeated: bool, own_metrics: list[str]) -> Table:
    own = [(Column(one, one, OWN_SCORE), Column(f"p_{one}", f"p ({one})", P_VALUE)) for one in own_metrics]
    columns = [
        Column("system", "System"),
        *[Column("seed", "Seed", "d")] * (len(set(rows["seed"])) > 1),
        Column("bleu", "BLEU", ".2f"),
        Column("difference", "Difference", "+.2f"),
        Column("mark", ""),
        Column("chrf", "chrF", ".2f"),
        Column("p_sign", "p (sign)", P_VALUE),
        Column("p_bootstrap", "p (bootstrap)", P_VALUE),
        *chain.from_iterable(own),
        *_own_settings(rows),
    ]
    records = rows.assign(difference=rows["difference"].mask(rows["system"] == "vanilla")).to_dict("records")
    note = f"{_MARKS} Both tests see the choice of test sentences, and not the spread over seeds."
    return Table(
        f"results-{name}", f"Test set {name}{', seed by seed' * repeated}", columns, records, note, folded=repeated
    )


def _over_seeds(name: str, compared: pd.DataFrame, by_seed: pd.DataFrame, own_metrics: list[str]) -> Table:
    rows = compared.to_dict("records")
    for row in rows:
        own = by_seed[by_seed["system"] == row["system"]].dropna(subset="difference")
        row["chrf_mean"], row["own_settings"] = own["chrf"].mean(), own["own_settings"].iloc[0]
        row |= {f"{metric}_mean": own[metric].mean() for metric in own_metrics}
        if row["system"] == "vanilla":
            row |= dict.fromkeys(["difference", "difference_low", "difference_high", "verdict"])
        else:
            # Short, so that the table fits a paper's page.
            row["verdict"] = re.split(" than|:", row["verdict"])[0].replace("seed noise", "noise")
            row["marks"] = " / ".join(mark or "ns" for mark in own["mark"])
    columns = [
        Column("system", "System"),
        Column("seeds", "Seeds", "d"),
        Column("bleu_mean", "BLEU", ".2f"),
        Column("bleu_sd", "SD", ".2f"),
        Column("chrf_mean", "chrF", ".2f"),
        Column("difference", "Diff.", "+.2f"),
        Column("difference_low", "Low", "+.2f"),
        Column("difference_high", "High", "+.2f"),
        *[Column("marks", "Sign tests")] * (name != POOLED),
        Column("verdict", "Verdict"),
        Column("seeds_needed", "Seeds needed", ",d"),
        *(Column(f"{metric}_mean", metric, OWN_SCORE) for metric in own_metrics),
        *_own_settings(by_seed),
    ]
    note = (
        "The difference in BLEU is from the vanilla of the same seeds. Low and High bound its 95% interval (paired t). "
        "The verdict is also corrected for the number of systems (Holm). An open one would probably be settled by the "
        "seeds needed, if the difference is truly as large as it looks."
    )
    if name == POOLED:
        return Table("comparison", "All test sets, mean over sets and seeds", columns, rows, note)
    note += f" For each seed, {_MARKS} ns is neither."
    return Table(f"comparison-{name}", f"Test set {name}, mean over seeds", columns, rows, note)


def _own_settings(rows: pd.DataFrame) -> list[Column]:
    return [Column("own_settings", "Unlike the vanilla")] if rows["own_settings"].notna().any() else []


def _chart(by_seed: pd.DataFrame, compared: pd.DataFrame) -> Chart:
    systems, names = list(compared["system"].unique()), list(compared["test_set"].unique())
    figure, panels = drawing.panels(names, "BLEU above the vanilla", "", height=0.45 + 0.22 * len(systems))
    for axes, name in zip(panels, names, strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        for row in compared[compared["test_set"] == name].to_dict("records"):
            seeds = by_seed[(by_seed["test_set"] == name) & (by_seed["system"] == row["system"])]
            _draw_difference(axes, systems.index(row["system"]), row, seeds["difference"])
    panels[0].set_yticks(range(len(systems)), [name + " (combined)" * (name == "mert") for name in systems], size=8)
    panels[0].set_ylim(len(systems) - 0.4, -0.6)
    drawing.add_legend(figure)
    note = (
        "An interval that crosses the line is within seed noise. One that barely clears it may be too, since only the "
        "verdicts are corrected for the number of systems. A system with one seed has no interval."
    )
    return Chart("differences", "Difference from the vanilla", figure, note)


def _draw_difference(axes: Axes, place: int, row: dict, by_seed: pd.Series) -> None:
    if row["seeds"] > 1:
        interval = [row["difference_low"], row["difference_high"]]
        axes.plot(interval, [place] * 2, color=drawing.PALE, linewidth=5, solid_capstyle="butt", label="95% interval")
        axes.plot(row["difference"], place, "|", color="black", markersize=11, markeredgewidth=1.6, label="mean")
    axes.plot(by_seed, [place] * len(by_seed), "o", color=drawing.BLUE, label="one seed")
