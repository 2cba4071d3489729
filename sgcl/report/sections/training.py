"""Each training against its steps: validation score, learning rate, open data, and the schedule's checks."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sgcl.config.evaluation import METRIC_NAMES
from sgcl.report import drawing
from sgcl.report.parts import Chart, Column, Listing, Section, Table
from sgcl.report.results import Results
from sgcl.results.auto_choices import AUTO_CHOICE, chosen_text, read_auto_choice, verdict
from sgcl.results.layout import Run

Curve = tuple[pd.Series | list, pd.Series | list]
# More phases than this are not marked: they are the small stages of a competence schedule.
_MARKED_PHASES = 12
_VANILLA: dict = {"color": drawing.GREY, "linestyle": "--", "linewidth": 1, "label": "vanilla"}
_PHASE_COLUMNS = [
    Column("system", "System"),
    Column("seed", "Seed", "d"),
    Column("phase", "Phase", "d"),
    Column("first_step", "First step", ",d"),
    Column("last_step", "Last step", ",d"),
    Column("pairs_open", "Pairs open", ",d"),
    Column("ended_by", "Ended by"),
]


def section(results: Results) -> Section | None:
    names = ("phases", "validations", "log", "checks")
    runs = [run for run in results.trained if all(results.has(run.file(f"{name}.tsv")) for name in names)]
    if not runs:
        return None
    phases, validations, logs, checks = ({run: results.table(run.file(f"{n}.tsv")) for run in runs} for n in names)
    pairs = max(table["pairs_open"].max() for table in phases.values())

    def share_open(run: Run) -> Curve:
        rows = phases[run]
        steps = [step for row in rows.itertuples() for step in (row.first_step - 1, row.last_step)]
        return steps, (100 * rows["pairs_open"] / pairs).repeat(2)

    wanted = results.experiment.evaluation.metric
    metric = wanted if all(wanted in table for table in validations.values()) else "bleu"
    label = f"Validation {METRIC_NAMES[metric]}"
    score = _curves(phases, label, lambda run: (validations[run]["step"], validations[run][metric]))
    rate = _curves(phases, "Learning rate", lambda run: (logs[run]["step"], logs[run]["learning_rate"]))
    note = f"By greedy decoding. The first seed's phase changes are marked, unless there are over {_MARKED_PHASES}."
    section = Section(
        "Training",
        [
            Chart("validation", label, score, note),
            Chart("learning-rate", "Learning rate", rate),
            Chart("data-open", "Share of the data that is open", _curves(phases, "Pairs open (%)", share_open)),
        ],
    )
    if model := results.auto_model:
        heading, _, values = chosen_text(read_auto_choice(model / AUTO_CHOICE)).partition("\n")
        section.parts[:0] = [verdict(model), Listing(heading.removesuffix(":"), values)]
    if by_recovery := _checks_with_column(checks, "model_recovery"):
        note = "Corpus BLEU on a sample of the newest subset. A phase ends when the model keeps winning, or at its cap."
        figure = _checks(
            by_recovery, phases, "Recovery", {"model_recovery": "this model", "vanilla_recovery": "its guide"}
        )
        section.parts.append(Chart("checks", "The dynamic schedule's checks", figure, note))
    if by_uncertainty := _checks_with_column(checks, "uncertainty"):
        figure = _checks(by_uncertainty, phases, "Uncertainty", {"uncertainty": "this model"})
        section.parts.append(Chart("uncertainty", "The checks of model uncertainty", figure))
    if rows := [
        run._asdict() | row for run in runs if _phase_changes(phases[run]) for row in phases[run].to_dict("records")
    ]:
        section.parts.append(Table("phases", "Phases, and why each ended", _PHASE_COLUMNS, rows, folded=True))
    return section


def _curves(phases: dict[Run, pd.DataFrame], label: str, curve: Callable[[Run], Curve]) -> Figure:
    """A panel for each system, with the vanilla behind it."""
    systems = list(dict.fromkeys(run.system for run in phases))
    several = len(phases) > len(systems)
    figure, panels = drawing.panels(systems, "Step", label)
    for axes, system in zip(panels, systems, strict=True):
        first, *others = (run for run in phases if run.system == system)
        steps, values = curve(first)
        # A short training may have a single validation, which makes no line.
        look: dict = {"color": drawing.BLUE, "marker": "o" if len(steps) == 1 else None, "zorder": 3}
        axes.plot(steps, values, **look, label="first seed" if several else "this system")
        for run in others:
            axes.plot(*curve(run), color=drawing.PALE, linewidth=0.9, label="other seeds")
        if system != "vanilla" and (vanilla := Run("vanilla", first.seed)) in phases:
            axes.plot(*curve(vanilla), **_VANILLA)
        _mark_phases(axes, phases[first])
    panels[0].set(xlim=(0, None), ylim=(0, None))
    drawing.add_legend(figure)
    return figure


def _checks_with_column(checks: dict[Run, pd.DataFrame], column: str) -> dict[Run, pd.DataFrame]:
    return {run: table for run, table in checks.items() if column in table and table[column].notna().any()}


def _checks(
    checks: dict[Run, pd.DataFrame], phases: dict[Run, pd.DataFrame], label: str, lines: dict[str, str]
) -> Figure:
    figure, panels = drawing.panels(list(map(str, checks)), "Step", label)
    for axes, (run, table) in zip(panels, checks.items(), strict=True):
        for _, rows in table.groupby("phase"):
            for column, name in lines.items():
                look = _VANILLA | {"marker": "x"} if name == "its guide" else {"color": drawing.BLUE, "marker": "o"}
                axes.plot(rows["step"], rows[column], **look | {"label": name})
        _mark_phases(axes, phases[run])
    panels[0].set(xlim=(0, None), ylim=(0, None))
    drawing.add_legend(figure)
    return figure


def _phase_changes(phases: pd.DataFrame) -> list[int]:
    return phases["last_step"].tolist()[:-1] if len(phases) <= _MARKED_PHASES + 1 else []


def _mark_phases(axes: Axes, phases: pd.DataFrame) -> None:
    for step in _phase_changes(phases):
        axes.axvline(step, color="black", linestyle=":", linewidth=0.7, label="phase change")
    axes.xaxis.set_major_formatter(drawing.in_thousands())
