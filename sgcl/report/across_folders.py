"""One table over several results folders, with the settings in which they differ."""

import logging
import os
from typing import Any

import pandas as pd

from sgcl.config.systems.sweeps import dotted
from sgcl.errors import UserError
from sgcl.metrics.seeds import compare_over_seeds
from sgcl.metrics.set_notes import is_copy_notable
from sgcl.plan.plan import Plan
from sgcl.report.parts import OWN_SCORE, Column, Table
from sgcl.report.results import Results
from sgcl.report.sections.settings import without_passwords
from sgcl.runtime.checksums import json_digest

log = logging.getLogger(__name__)
# Settings that are not compared. The table's rows show the first four, and the others change no result.
_LEFT_OUT = {"name", "systems", "seeds", "first_seed_only", "results", "mirror", "machine", "sweep_limit"}
_SCORES = [
    Column("test_set", "Test set"),
    Column("system", "System"),
    Column("seeds", "Seeds", "d"),
    Column("bleu_mean", "BLEU", ".2f"),
    Column("bleu_sd", "SD", ".2f"),
    Column("chrf_mean", "chrF", ".2f"),
    Column("difference", "Diff.", "+.2f"),
]


def table_of(plans: list[Plan]) -> Table:
    """A row for each folder, test set and system. Only fresh scores count."""
    folders = [plan.folder for plan in plans]
    common = os.path.commonpath([folder.parent for folder in folders])
    results = {str(plan.folder.relative_to(common)): Results(plan) for plan in plans}
    settings = {name: _settings(plan) for name, plan in zip(results, plans, strict=True)}
    keys = dict.fromkeys(key for own in settings.values() for key in own)
    differing = [key for key in keys if _differs(key, list(settings.values()))]
    rows = [{"results": name, **settings[name], **row} for name, own in results.items() for row in _scores(name, own)]
    if not rows:
        raise UserError("none of these folders has a fresh test score. `sgcl status` shows how far each is.")
    _warn_of_unlike_scores(results)
    test_sets = list(dict.fromkeys(row["test_set"] for row in rows))
    rows.sort(key=lambda row: test_sets.index(row["test_set"]))
    own_settings = [Column("own_settings", "Unlike its vanilla")] * any(row["own_settings"] for row in rows)
    columns = [Column("results", "Results"), *(Column(key, key) for key in differing), *_SCORES, *own_settings]
    if any(is_copy_notable(row["copy_bleu_mean"], row["bleu_mean"]) for row in rows):
        columns.append(Column("copy_bleu_mean", "BLEU of the source", ".2f"))
    metrics = dict.fromkeys(metric for own in results.values() for metric in own.own_metrics)
    columns += [Column(f"{metric}_mean", metric, OWN_SCORE) for metric in metrics]
    note = "BLEU and chrF are means over the seeds. The difference is from the same folder's vanilla."
    return Table("results", "Results", columns, rows, note)


def _differs(key: str, settings: list[dict[str, str]]) -> bool:
    """An own system is compared only among the folders that have it."""
    if key.startswith("own_systems."):
        settings = [own for own in settings if f"own_systems.{key.split('.')[1]}.criterion" in own]
    return len({own.get(key) for own in settings}) > 1


def _scores(name: str, results: Results) -> list[dict[Any, Any]]:
    if unfinished := results.unfinished:
        log.warning(f"{name} lacks fresh test scores for {len(unfinished)} model(s), the first {unfinished[0]}")
    summary = results.summary
    means = (
        summary.groupby(["test_set", "system"])[["chrf", "copy_bleu", *results.own_metrics]].mean().add_suffix("_mean")
    )
    return [
        row
        | means.to_dict("index")[row["test_set"], row["system"]]
        | {"own_settings": results.own_settings.get(row["system"])}
        for row in compare_over_seeds(summary).to_dict("records")
    ]


def _settings(plan: Plan) -> dict[str, str]:
    """A corpus counts by its content, and a swept key by its values."""
    experiment = plan.experiment
    given = experiment.model_dump(mode="json", exclude={*_LEFT_OUT, "sweep"})
    given["data"] = {key: value for key, value in given["data"].items() if key not in ("downloads", "test")}
    given["data"] |= {name: json_digest(plan.content(name))[:8] for name in ("train", "valid") if name in plan.corpora}
    values = dict(dotted(plan.by_content(given))) | {key: f"best of {own}" for key, own in experiment.sweep.items()}
    return {key: without_passwords(str(value)) for key, value in values.items() if value is not None}


def _warn_of_unlike_scores(results: dict[str, Results]) -> None:
    scorings = pd.DataFrame(
        {"test_set": test_set, "text": hash(tuple(pair[1:] for pair in pairs)), "signature": own.scorer.signature(1)}
        for own in results.values()
        for test_set, pairs in own.test_pairs.items()
    )
    for test_set, kinds in scorings.groupby("test_set").nunique().iterrows() if len(scorings) else ():
        if kinds.max() > 1:
            cause = "holds other sentences" if kinds["text"] > 1 else "is scored with another signature"
            log.warning(f"the test set '{test_set}' {cause} in some folders, so its scores cannot be compared")
