"""MERT's weights, rounds and error surface."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from sgcl.report import drawing
from sgcl.report.parts import Chart, Column, Section, Table
from sgcl.report.results import Results
from sgcl.results.layout import Run

_ENDINGS = {"pool": "no new candidate was found", "weights": "the weights settled", "rounds": "the rounds ran out"}
_SURFACES = 16
_ROUND_COLUMNS = [
    Column("seed", "Seed", "d"),
    Column("round", "Round", "d"),
    Column("pool_size", "Candidates", ",d"),
    Column("predicted", "Predicted", ".2f"),
    Column("reached", "Reached", ".2f"),
    Column("oracle", "Oracle", ".2f"),
]


def section(results: Results) -> Section | None:
    records = {
        run.seed: results.outcome(run)
        for run in results.tuned
        if all(results.has(run.file(f"{name}.tsv")) for name in ("rounds", "surface"))
    }
    if not records:
        return None
    rounds = {seed: results.table(Run("mert", seed).file("rounds.tsv")) for seed in records}
    rows = [{**row, "seed": seed} for seed, table in rounds.items() for row in table.to_dict("records")]
    section = Section("MERT", [_outcome(seed, record) for seed, record in records.items()])
    section.parts += [
        _weights(records),
        _rounds(rounds, records),
        Table("mert-rounds", "Each round's validation BLEU", _ROUND_COLUMNS, rows, folded=True),
    ]
    seed = next(iter(records))
    if len(surface := results.table(Run("mert", seed).file("surface.tsv"))):
        section.parts.append(_surface(surface, records[seed]["weights"], seed))
    return section


def _outcome(seed: int, record: dict) -> str:
    text = (
        f"Seed {seed}: validation BLEU went from {record['bleu_before']:.2f} to {record['bleu_after']:.2f} in round "
        f"{record['best_round']}, and tuning ended because {_ENDINGS[record['ended_by']]}. The best single system, "
        f"`{record['best_single_system']}`, has {record['bleu_of_best_single_system']:.2f}."
    )
    if (unseen := record.get("bleu_cross_validated")) is not None:
        text += f" Cross-validation on the pool gives {unseen:.2f} for sentences that the weights have not seen."
    return text + " No weights beat it, so `mert` repeats its translations." * record["falls_back"]


def _weights(records: dict[int, dict]) -> Table:
    rows: dict[str, dict] = {}
    for seed, record in records.items():
        for feature, weight in record["weights"].items():
            rows.setdefault(feature, {"feature": feature})[f"seed_{seed}"] = weight
    columns = [Column("feature", "Feature"), *(Column(f"seed_{seed}", f"Seed {seed}", "+.4f") for seed in records)]
    note = "Features have different scales, so a larger weight need not matter more. The error surface shows which do."
    return Table("mert-weights", "Tuned weights", columns, list(rows.values()), note)


def _rounds(rounds: dict[int, pd.DataFrame], records: dict[int, dict]) -> Chart:
    figure, panels = drawing.panels([f"seed {seed}" for seed in rounds], "Round", "Validation BLEU")
    for axes, (seed, table) in zip(panels, rounds.items(), strict=True):
        axes.plot(table["round"], table["reached"], "o-", color=drawing.BLUE, label="reached by decoding")
        axes.plot(table["round"], table["predicted"], "^:", color=drawing.ORANGE, label="predicted on the pool")
        single = records[seed]["bleu_of_best_single_system"]
        axes.axhline(single, color=drawing.GREY, linestyle="--", linewidth=1, label="best single system")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    drawing.add_legend(figure)
    return Chart("mert-rounds", "Rounds", figure, "MERT is tuned on this set, so only its test score is a fair one.")


def _surface(surface: pd.DataFrame, weights: dict[str, float], seed: int) -> Chart:
    bleu = surface.groupby("feature", sort=False)["bleu"]
    features = list((bleu.max() - bleu.min()).sort_values(ascending=False, kind="stable").index)
    shown = features[:_SURFACES]
    figure, panels = drawing.panels(shown, "Weight", "BLEU on the pool", share_x=False)
    for axes, feature in zip(panels, shown, strict=True):
        points = surface[surface["feature"] == feature]
        axes.plot(points["weight"], points["bleu"], color=drawing.BLUE, linewidth=1, drawstyle="steps-mid")
        axes.axvline(weights[feature], color="black", linestyle=":", linewidth=0.8, label="tuned weight")
        axes.title.set_fontsize(7.5)
    drawing.add_legend(figure)
    note = f"Seed {seed}. One weight moves while the others stay. The features that change BLEU most come first"
    ending = "." if shown == features else f", {len(shown)} of {len(features)}."
    return Chart("mert-surface", "Error surface", figure, note + ending)
