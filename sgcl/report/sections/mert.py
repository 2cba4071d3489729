"""MERT's verdict, weights and error surface."""

import pandas as pd

from sgcl.config.evaluation import METRIC_NAMES
from sgcl.report import drawing
from sgcl.report.parts import Chart, Column, Section, Table
from sgcl.report.results import Results
from sgcl.results.layout import Run
from sgcl.results.tunings import Outcome, read_outcome

_SURFACES = 16


def section(results: Results) -> Section | None:
    runs = [run for run in results.tuned if results.has(run.file("surface.tsv"))]
    if not (outcomes := {run.seed: read_outcome(results.folder / run.outcome) for run in runs}):
        return None
    section = Section("MERT", [f"Seed {seed}: {outcome.in_words()}" for seed, outcome in outcomes.items()])
    section.parts.append(_weights(outcomes))
    seed = next(iter(outcomes))
    if len(surface := results.table(Run("mert", seed).file("surface.tsv"))):
        section.parts.append(_surface(surface, outcomes[seed].weights, seed))
    return section


def _weights(outcomes: dict[int, Outcome]) -> Table:
    rows: dict[str, dict] = {}
    for seed, outcome in outcomes.items():
        for feature, weight in outcome.weights.items():
            rows.setdefault(feature, {"feature": feature})[f"seed_{seed}"] = weight
    columns = [Column("feature", "Feature"), *(Column(f"seed_{seed}", f"Seed {seed}", "+.4f") for seed in outcomes)]
    note = "Features have different scales, so a larger weight need not matter more. The error surface shows which do."
    return Table("mert-weights", "Tuned weights", columns, list(rows.values()), note)


def _surface(surface: pd.DataFrame, weights: dict[str, float], seed: int) -> Chart:
    metric = surface.columns[-1]
    scores, name = surface.groupby("feature", sort=False)[metric], METRIC_NAMES[metric]
    features = list((scores.max() - scores.min()).sort_values(ascending=False, kind="stable").index)
    shown = features[:_SURFACES]
    figure, panels = drawing.panels(shown, "Weight", f"Validation {name}", share_x=False)
    for axes, feature in zip(panels, shown, strict=True):
        points = surface[surface["feature"] == feature]
        axes.plot(points["weight"], points[metric], color=drawing.BLUE, linewidth=1, drawstyle="steps-mid")
        axes.axvline(weights[feature], color="black", linestyle=":", linewidth=0.8, label="tuned weight")
        axes.title.set_fontsize(7.5)
    drawing.add_legend(figure)
    note = f"Seed {seed}. One weight moves while the others stay. The features that change {name} most come first"
    ending = "." if shown == features else f", {len(shown)} of {len(features)}."
    return Chart("mert-surface", "Error surface", figure, note + ending)
