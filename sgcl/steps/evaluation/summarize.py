"""Score every system on some sets, and test it against the vanilla of its seed."""

import math
from itertools import product
from pathlib import Path

from sgcl.metrics.scorer import Scorer
from sgcl.metrics.summary import SCORE_COLUMNS, SET_COLUMNS, ScoredSet
from sgcl.plan.plan import Plan
from sgcl.results.layout import Run
from sgcl.results.leaks import listed_leaks
from sgcl.results.sweeps import own_settings
from sgcl.runtime.tables import write_table


def main(
    sets: list[Path],
    overlap_lines: Path,
    seeds: list[int],
    systems: list[str],
    translations: list[Path],
    language: str,
    lowercase: bool,
    output: Path,
    plan: Plan | None = None,
    own_metrics: list[str] = [],  # noqa: B006
) -> None:
    """The vanilla comes first among the `systems`. Others may lack the `translations` of some seeds.

    The `plan` is given where a system's model or training can differ from the vanilla's.
    """
    differing = own_settings(plan.recipes(lambda path: Path(path).exists())) if plan else {}
    scorer = Scorer(language, lowercase)
    scored = {corpus.stem: ScoredSet(corpus, listed_leaks(overlap_lines, corpus.stem)) for corpus in sets}
    rows = []
    for name, seed, system in product(scored, seeds, systems):
        run, vanilla = Run(system, seed), Run("vanilla", seed)
        if (path := output.parent / run.translation(name)) not in translations or not scored[name].pairs:
            continue
        path_of_vanilla = output.parent / vanilla.translation(name)
        row = {**run._asdict(), "test_set": name, "translation": run.translation(name)}
        row |= scored[name].scores(scorer, path, None if run == vanilla else path_of_vanilla)
        for metric in own_metrics:
            own, baseline = (Path(one.sentence_scores(name, metric)) for one in (run, vanilla))
            row |= scored[name].own_scores(metric, own, None if run == vanilla else baseline)
        rows.append(row | {"own_settings": differing.get(system)})
    columns = ["system", "seed", "test_set", *SCORE_COLUMNS, "translation", *["own_settings"] * bool(differing)]
    columns += [*(column for metric in own_metrics for column in (metric, f"p_{metric}")), *SET_COLUMNS]
    write_table(output, columns, ({column: _cell(row.get(column)) for column in columns} for row in rows))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else f"{value:.5g}"
    return value
