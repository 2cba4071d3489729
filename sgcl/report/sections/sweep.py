"""The sweep: validation BLEU at each point, and which point each system took."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from sgcl.report import drawing
from sgcl.report.parts import SECONDS, Chart, Column, Section, Table
from sgcl.report.results import Results
from sgcl.results import layout
from sgcl.wording import counted, listed


def section(results: Results) -> Section | None:
    paths = {system: layout.trials(system) for system in results.experiment.trained_systems}
    keys = list(results.experiment.sweep)
    trials = {system: results.table(path, keys) for system, path in paths.items() if results.has(path)}
    if not trials:
        return None
    rows = pd.concat(trials.values())
    keys = [key for key in keys if key in rows]
    columns = [
        Column("system", "System"),
        *(Column(key, key) for key in keys),
        Column("valid_bleu", "Validation BLEU", ".2f"),
        Column("device_seconds", "Device time", SECONDS),
        Column("outcome", "Outcome"),
    ]
    records = rows.to_dict("records")
    for row in records:
        row["outcome"] = "chosen" * row["chosen"] + ", at the edge" * isinstance(row["at_edge"], str)
    introduction = (
        f"The sweep trained {counted(len(rows), 'model')} with seed {results.experiment.seeds[0]}. Each system took "
        "the point with its best validation BLEU, for all its seeds. Test sets played no part in that."
    )
    charts = [_chart(key, {system: own for system, own in trials.items() if key in own}) for key in keys]
    table = Table("sweep", "Every point", columns, records, folded=True)
    return Section("Sweep", [introduction, *_edges(records, keys), *charts, table])


def _edges(rows: list[dict[Any, Any]], keys: list[str]) -> list[str]:
    sentences = []
    for key in keys:
        if at_edge := [f"`{row['system']}` ({row[key]})" for row in rows if key in str(row["at_edge"]).split()]:
            sentences += [f"The best `{key}` lies at the edge for {listed(at_edge)}. A value beyond it may do better."]
    return sentences


def _chart(key: str, trials: dict[str, pd.DataFrame]) -> Chart:
    figure, panels = drawing.panels(list(trials), key, "Validation BLEU")
    values = list(next(iter(trials.values()))[key].unique())
    for axes, rows in zip(panels, trials.values(), strict=True):
        _draw(axes, rows.assign(place=rows[key].map(values.index)))
        axes.set_xticks(range(len(values)), values, rotation=45 * (len("".join(values)) * len(panels) > 90))
    panels[0].set_xlim(-0.4, len(values) - 0.6)
    drawing.add_legend(figure)
    return Chart(f"sweep-{key.replace('.', '-')}", f"Validation BLEU by {key}", figure, "The values are evenly spaced.")


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    best, chosen = rows.groupby("place")["valid_bleu"].max(), rows[rows["chosen"] == 1]
    axes.plot(best.index, best, color=drawing.PALE)
    axes.plot(rows["place"], rows["valid_bleu"], "o", color=drawing.BLUE, label="one training")
    ring: dict[str, Any] = {"markersize": 9, "markerfacecolor": "none", "color": "black", "label": "chosen"}
    axes.plot(chosen["place"], chosen["valid_bleu"], "o", **ring)
    axes.margins(y=0.15)
