"""Choose the point of the sweep at which one system has its best validation score."""

import logging
from pathlib import Path

from sgcl.config.evaluation import METRIC_NAMES, Evaluation
from sgcl.config.systems.sweeps import edges
from sgcl.corpus.pairs import read_pairs
from sgcl.metrics.scorer import Scorer
from sgcl.metrics.summary import read_translations
from sgcl.results.layout import Run
from sgcl.results.sweeps import Choice, outcome_columns
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)


def main(
    system: str,
    seed: int,
    trials: dict[str, Choice],
    valid: Path,
    language: str,
    lowercase: bool,
    evaluation: Evaluation,
    choice: Path,
    table: Path,
) -> None:
    scorer, references = Scorer(language, lowercase), [pair.references for pair in read_pairs(valid)]
    runs, metric = {name: Run(name, seed) for name in trials}, evaluation.metric
    scores = {
        name: getattr(scorer, metric)(read_translations(Path(run.translation("valid")), len(references)), references)
        for name, run in runs.items()
    }
    best = max(sorted(trials), key=scores.__getitem__)
    point = trials[best].point
    at_edge = edges(point, [trial.point for trial in trials.values()])
    rows = [
        {
            "system": system,
            "seed": seed,
            # An empty cell would mean that the key is not swept for this system.
            **{key: "null" if value is None else value for key, value in trials[name].point.items()},
            f"valid_{metric}": round(scores[name], 2),
            "chosen": int(name == best),
            "at_edge": " ".join(at_edge) if name == best else "",
            "device_seconds": read_json(Path(run.outcome)).get("device_seconds"),
            "model": run.folder,
        }
        for name, run in sorted(runs.items(), key=lambda item: _in_order(trials[item[0]]))
    ]
    write_table(table, ["system", "seed", *point, *outcome_columns(metric)], rows)
    write_json(choice, trials[best].all_values())
    log.info("chose %s, with validation %s %.2f", best, METRIC_NAMES[metric], scores[best])
    for key in at_edge:
        log.warning(f"the best value of `{key}`, {point[key]}, lies at the edge of the sweep. Add one beyond it.")


def _in_order(trial: Choice) -> list[tuple[float, str]]:
    return [(value, "") if isinstance(value, int | float) else (0, str(value)) for value in trial.point.values()]
