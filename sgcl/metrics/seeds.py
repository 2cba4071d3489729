"""What several seeds say about the difference between each system and the vanilla."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy  # It loads `stats` at its first use, which one seed does not need.

CONFIDENCE, POWER = 0.95, 0.8
# No test set can have this name.
POOLED = "(pooled)"
_COLUMNS = [
    *("test_set", "system", "seeds", "bleu_mean", "bleu_sd", "difference", "difference_low", "difference_high"),
    *("verdict", "p_holm", "seeds_needed"),
]


def compare_over_seeds(summary: pd.DataFrame) -> pd.DataFrame:
    """From the rows of `summary.tsv` to those of `comparison.tsv`."""
    rows = [row for name, of_set in summary.groupby("test_set", sort=False) for row in _rows_of_set(name, of_set)]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"p_holm": float, "seeds_needed": "Int64"})
    return table.round(dict.fromkeys(_COLUMNS[3:8], 2) | {"p_holm": 4})


def with_pooled_sets(summary: pd.DataFrame, own_metrics: Iterable[str] = ()) -> pd.DataFrame:
    """Adds the mean over the test sets, for each model that has scores on them all."""
    if (sets := summary["test_set"].nunique()) < 2:
        return summary
    by_model = summary.groupby(["system", "seed"], sort=False)
    means = by_model[["bleu", "chrf", *own_metrics]].mean()[by_model.size() == sets].reset_index()
    return pd.concat([summary, means.assign(test_set=POOLED)], ignore_index=True)


def _rows_of_set(test_set: object, scores: pd.DataFrame) -> list[dict[str, object]]:
    bleu = {system: rows.set_index("seed")["bleu"] for system, rows in scores.groupby("system", sort=False)}
    vanilla = bleu.get("vanilla", pd.Series(dtype=float))
    differences = {system: (own - vanilla).dropna() for system, own in bleu.items() if system != "vanilla"}
    corrected = holm({system: _p_value(own) for system, own in differences.items() if len(own) > 1})
    rows = []
    for system, own in bleu.items():
        row = {"test_set": test_set, "system": system, "seeds": len(own), "bleu_mean": own.mean(), "bleu_sd": own.std()}
        if system in corrected:
            row |= _paired(differences[system], corrected[system], len(corrected))
        elif system in differences:
            row |= {"difference": differences[system].mean(), "verdict": "one seed: cannot be told from seed noise"}
        rows.append({"verdict": "baseline"} | row)
    return rows


def holm(p_values: dict[object, float]) -> dict[object, float]:
    """Holm's correction, which keeps the chance of any false verdict among them all at the stated level."""
    names = sorted(p_values, key=p_values.__getitem__)
    scaled = np.maximum.accumulate([p_values[name] * (len(names) - rank) for rank, name in enumerate(names)])
    return dict(zip(names, np.minimum(1, scaled).tolist(), strict=True))


def _p_value(differences: pd.Series) -> float:
    """The two-sided p-value of the paired t-test."""
    if not differences.std():
        return float(not differences.mean())
    return 2 * scipy.stats.t.sf(abs(differences.mean()) / differences.sem(), len(differences) - 1)


def _paired(differences: pd.Series, p_holm: float, comparisons: int) -> dict[str, object]:
    mean, count, is_settled = differences.mean(), len(differences), p_holm < 1 - CONFIDENCE
    margin = scipy.stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * differences.sem()
    beyond = f"{'better' if mean > 0 else 'worse'} than the vanilla, beyond seed noise"
    is_open = not is_settled and round(mean, 2)
    return {
        "difference": mean,
        "difference_low": mean - margin,
        "difference_high": mean + margin,
        "verdict": beyond if is_settled else "within seed noise",
        "p_holm": p_holm,
        "seeds_needed": max(count + 1, seeds_needed(abs(mean) / differences.std(), comparisons)) if is_open else None,
    }


def seeds_needed(effect: float, comparisons: int) -> int:
    """How many seeds detect a true difference of `effect` standard deviations in four experiments out of five."""
    stats, tail = scipy.stats, (1 - CONFIDENCE) / comparisons / 2
    # The normal distribution gives a little too few.
    seeds = max(2, math.floor(((stats.norm.isf(tail) + stats.norm.ppf(POWER)) / effect) ** 2))
    while stats.nct.sf(stats.t.isf(tail, seeds - 1), seeds - 1, effect * math.sqrt(seeds)) < POWER:
        seeds += 1
    return seeds
