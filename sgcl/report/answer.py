"""The report's summary: which system won, by how much, and whether that is beyond noise."""

from typing import Any, NamedTuple

import pandas as pd

from sgcl.config.mert import DISTILLED
from sgcl.config.start import PRETRAINED
from sgcl.metrics.seeds import POOLED, compare_over_seeds, with_pooled_sets
from sgcl.wording import counted

# The row of the plain ensemble, by a name that no system of the user's can have.
PLAIN = "plain ensemble"


class Answer(NamedTuple):
    headline: str
    details: list[str]


def answer(
    summary: pd.DataFrame, controls: list[str], is_fine_tuned: bool = False, has_distilled: bool = False
) -> Answer:
    """`mert` is not ranked with the others, because it combines them, and neither is `distilled` or an untouched start.

    The first test set gives the headline or, with several seeds, all of them pooled.
    """
    if has_distilled:
        rest = answer(summary[summary["system"] != DISTILLED], controls, is_fine_tuned)
        return Answer(rest.headline, rest.details + _distilled(summary))
    if is_fine_tuned and (gains := _gains_of_fine_tuning(summary)):
        trained = answer(summary[summary["system"] != PRETRAINED], controls)
        if set(summary["system"]) == {"vanilla", PRETRAINED}:
            return Answer(gains[0], gains[1:])
        return Answer(trained.headline, [*gains, *trained.details])
    if summary.empty:
        return Answer("No system has translated a test set yet.", [])
    sets = dict(iter(with_pooled_sets(summary).groupby("test_set", sort=False)))
    pooled = sets.pop(POOLED, summary[:0])
    has_seeds = any(best.seeds > 1 for best in _compared_systems(pooled)[:1])
    first, *others = [*[pooled] * has_seeds, *sets.values()]
    details = []
    if (rivals := _compared_systems(first)) and (best := rivals[0]):
        details += _significance_notes(best, first)
        if ahead := _ahead_with_one_seed(rivals):
            details += [f"`{ahead.system}` does better, at {_gap(ahead)}, but one seed cannot be told from seed noise."]
        details += _against_controls(best, rivals, first, controls)
        if len(rivals) > 1 and best.difference > 0:
            details += [
                f"Picking the best of {len(rivals)} systems tends to overstate its lead. "
                "Verdicts over seeds are corrected for that, but intervals and the p-values of one seed are not."
            ]
    details += [_headline(rows) for rows in others]
    return Answer(_headline(first), details + _mert(first))


def _gains_of_fine_tuning(summary: pd.DataFrame) -> list[str]:
    """A sentence for each test set, since a gain in one domain may cost BLEU in another."""
    sentences = []
    for name, rows in summary.groupby("test_set", sort=False):
        before, after = (rows.loc[rows["system"] == system, "bleu"] for system in (PRETRAINED, "vanilla"))
        if len(before) and len(after):
            sentences.append(
                f"On `{name}`, fine-tuning (`vanilla`) takes the untouched model from {before.mean():.2f} to "
                f"{after.mean():.2f} BLEU: {after.mean() - before.mean():+.2f} with {counted(len(after), 'seed')}."
            )
    return sentences


def _compared_systems(rows: pd.DataFrame) -> list[Any]:
    """The systems that can be compared with the vanilla of their seed, the best first.

    Those with several seeds come before those with one, whose lead may be luck.
    """
    paired = rows[rows["seed"].isin(rows.loc[rows["system"] == "vanilla", "seed"])]
    if paired.empty:
        return []
    compared = compare_over_seeds(paired)
    compared = compared[~compared["system"].isin(["vanilla", "mert", PLAIN])]
    by_difference: Any = compared.sort_values("difference", ascending=False, kind="stable").itertuples()
    return sorted(by_difference, key=lambda rival: rival.seeds == 1)


def _ahead_with_one_seed(rivals: list[Any]) -> Any:
    return next((rival for rival in rivals if rival.difference > rivals[0].difference), None)


def _headline(rows: pd.DataFrame) -> str:
    where = _where(rows)
    if not (rivals := _compared_systems(rows)):
        system = rows["system"].iloc[0]
        bleu = rows.loc[rows["system"] == system, "bleu"].mean()
        return f"{where}, `{system}` scores {bleu:.2f} BLEU."
    best = rivals[0]
    where += ", among the systems with several seeds" * bool(_ahead_with_one_seed(rivals))
    if best.difference == 0:
        return f"{where}, no training beats the vanilla, and `{best.system}` ties with it."
    if best.difference > 0:
        outcome = f"`{best.system}` leads, {best.difference:.2f} BLEU above the vanilla"
    else:
        outcome = (
            f"no training beats the vanilla. The closest is `{best.system}`, {abs(best.difference):.2f} BLEU below"
        )
    if best.seeds == 1:
        return f"{where}, {outcome}. With one seed, it is unknown whether that is beyond seed noise."
    return f"{where}, {outcome}. Over {best.seeds} seeds, that is {_verdict(best)}."


def _where(rows: pd.DataFrame) -> str:
    name = rows["test_set"].iloc[0]
    return "Over all test sets" if name == POOLED else f"On `{name}`"


def _verdict(row: Any) -> str:
    return "beyond seed noise" if "beyond" in row.verdict else "within seed noise"


def _gap(row: Any) -> str:
    if row.seeds == 1:
        return f"{row.difference:+.2f} BLEU (one seed)"
    return f"{row.difference:+.2f} BLEU ({row.seeds} seeds, {_verdict(row)})"


def _significance_notes(best: Any, rows: pd.DataFrame) -> list[str]:
    own = rows[(rows["system"] == best.system) & rows["seed"].isin(rows.loc[rows["system"] == "vanilla", "seed"])]
    vanilla = rows[(rows["system"] == "vanilla") & rows["seed"].isin(own["seed"])]["bleu"].mean()
    scores = f"`{best.system}` scores {best.bleu_mean:.2f} BLEU and the vanilla {vanilla:.2f}"
    if best.seeds > 1:
        interval = f"{best.difference_low:+.2f} to {best.difference_high:+.2f}"
        needed = (
            "" if pd.isna(best.seeds_needed) else f" If it is real, about {best.seeds_needed:,} seeds would show it."
        )
        return [f"On average {scores}. The 95% interval of their difference is {interval}.{needed}"]
    p_values = own["p_sign"].iloc[0], own["p_bootstrap"].iloc[0]
    agreeing = sum(p < 0.05 for p in p_values)
    finding = [
        "The choice of test sentences alone could explain the difference",
        "The two tests disagree on whether the choice of test sentences could explain the difference",
        "The choice of test sentences is unlikely to explain the difference",
    ][agreeing]
    sign, bootstrap = ("p < 0.001" if p < 0.001 else f"p = {p:.3f}" for p in p_values)
    return [
        f"{scores}. {finding} (sign test {sign}, bootstrap {bootstrap}). Neither test sees how much a second "
        "training would differ: that takes several seeds of both systems."
    ]


def _against_controls(best: Any, rivals: list[Any], rows: pd.DataFrame, names: list[str]) -> list[str]:
    """A gain over the vanilla may come from the warm-up restarts, or from dropping noise, and not from the order."""
    if best.difference <= 0:
        return []
    controls = [rival for rival in rivals if rival.system in names]
    if best.system in names:
        curricula = [rival for rival in rivals if rival.system not in names]
        runner_up = [f"The best curriculum is `{rival.system}`: {_gap(rival)}." for rival in curricula[:1]]
        return [" ".join([f"`{best.system}` is a control: its lead is no gain of an easy-to-hard order.", *runner_up])]
    if not controls:
        return ["Without a control such as `random-order`, it is open whether the order of the data caused the lead."]
    # With the best as the baseline, the verdicts are corrected for as many systems as those against the vanilla.
    exchanged = rows.replace({"system": {best.system: "vanilla", "vanilla": best.system}})
    gaps = [
        f"`{row.system}` by {_gap(row._replace(difference=0 - row.difference))}"
        for row in _compared_systems(exchanged)
        if row.system in names
    ]
    return [f"`{best.system}` differs from the control {'; from '.join(gaps)}."] if gaps else []


def _mert(rows: pd.DataFrame) -> list[str]:
    tuned = rows[rows["system"] == "mert"]
    singles = rows[~rows["system"].isin(["mert", PLAIN]) & rows["seed"].isin(tuned["seed"])]
    if singles.empty:
        return []
    gain = (tuned.set_index("seed")["bleu"] - singles.groupby("seed")["bleu"].max()).mean()
    over_plain = (tuned.set_index("seed")["bleu"] - rows[rows["system"] == PLAIN].set_index("seed")["bleu"]).mean()
    also = "" if pd.isna(over_plain) else f", and {over_plain:+.2f} against the plain ensemble"
    return [
        f"{_where(rows)}, `mert` scores {tuned['bleu'].mean():.2f} BLEU "
        f"({counted(len(tuned), 'seed')}), {gain:+.2f} against the best single system{also}. It combines trained "
        "models and other features, so its score says nothing about curricula."
    ]


def _distilled(summary: pd.DataFrame) -> list[str]:
    """How `distilled` does on the first test set that it has translated."""
    for _, rows in summary.groupby("test_set", sort=False):
        bleu = rows.pivot(index="seed", columns="system", values="bleu").reindex(columns=[DISTILLED, "vanilla", "mert"])
        if len(bleu := bleu.dropna()):
            own, vanilla, tuned = bleu.mean()
            return [
                f"{_where(rows)}, `distilled` scores {own:.2f} BLEU ({counted(len(bleu), 'seed')}): "
                f"{own - vanilla:+.2f} against the vanilla, and {own - tuned:+.2f} against its teacher `mert`."
            ]
    return []
