"""The sweep: the validation score at each point, and which point each system took."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from sgcl.config.evaluation import METRIC_NAMES, Metric
from sgcl.report import drawing
from sgcl.report.parts import SECONDS, Chart, Column, Section, Table
from sgcl.report.results import Results
from sgcl.results import layout
from sgcl.wording import counted, listed


def section(results: Results) -> Section | None:
    paths = {system: layout.trials(system) for system in results.experiment.trained_systems}
    keys, metric = list(results.experiment.sweep), results.experiment.evaluation.metric
    trials = {system: results.table(path, keys) for system, path in paths.items() if results.has(path)}
    if not trials:
        return None
    rows = pd.concat(trials.values())
    keys = [key for key in keys if key in rows]
    columns = [
        Column("system", "System"),
        *(Column(key, key) for key in keys),
        Column(f"valid_{metric}", f"Validation {METRIC_NAMES[metric]}", ".2f"),
        Column("device_seconds", "Device time", SECONDS),
        Column("outcome", "Outcome"),
    ]
    records = rows.to_dict("records")
    for row in records:
        row["outcome"] = "chosen" * row["chosen"] + ", at the edge" * isinstance(row["at_edge"], str)
    introduction = (
        f"The sweep trained {counted(len(rows), 'model')} with seed {results.experiment.seeds[0]}. Each system took "
        f"the point with its best validation {METRIC_NAMES[metric]}, for all its seeds. Test sets played no part."
    )
    charts = [_chart(key, metric, {system: own for system, own in trials.items() if key in own}) for key in keys]
    table = Table("sweep", "Every point", columns, records, folded=True)
    return Section("Sweep", [introduction, *_edges(records, keys), *charts, table])


def _edges(rows: list[dict[Any, Any]], keys: list[str]) -> list[str]:
    sentences = []
    for key in keys:
        if at_edge := [f"`{row['system']}` ({row[key]})" for row in rows if key in str(row["at_edge"]).split()]:
            sentences += [f"The best `{key}` lies at the edge for {listed(at_edge)}. A value beyond it may do better."]
    return sentences


def _chart(key: str, metric: Metric, trials: dict[str, pd.DataFrame]) -> Chart:
    label = f"Validation {METRIC_NAMES[metric]}"
    figure, panels = drawing.panels(list(trials), key, label)
    values = list(next(iter(trials.values()))[key].unique())
    for axes, rows in zip(panels, trials.values(), strict=True):
        _draw(axes, rows.assign(place=rows[key].map(values.index), score=rows[f"valid_{metric}"]))
        axes.set_xticks(range(len(values)), values, rotation=45 * (len("".join(values)) * len(panels) > 90))
    panels[0].set_xlim(-0.4, len(values) - 0.6)
    drawing.add_legend(figure)
    return Chart(f"sweep-{key.replace('.', '-')}", f"{label} by {key}", figure, "The values are evenly spaced.")


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    best, chosen = rows.groupby("place")["score"].max(), rows[rows["chosen"] == 1]
    axes.plot(best.index, best, color=drawing.PALE)
    axes.plot(rows["place"], rows["score"], "o", color=drawing.BLUE, label="one training")
    ring: dict[str, Any] = {"markersize": 9, "markerfacecolor": "none", "color": "black", "label": "chosen"}
    axes.plot(chosen["place"], chosen["score"], "o", **ring)
    axes.margins(y=0.15)
