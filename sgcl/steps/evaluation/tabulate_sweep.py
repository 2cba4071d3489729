"""Write `sweep.tsv`: the trials of the first seed, and the other seeds at the chosen point."""

from pathlib import Path

from sgcl.config.evaluation import Metric
from sgcl.results.layout import Run
from sgcl.results.sweeps import outcome_columns
from sgcl.runtime.atomic import read_json
from sgcl.runtime.tables import read_table, write_table


def main(keys: list[str], trials: list[Path], later: list[Run], validation: Path, metric: Metric, output: Path) -> None:
    scores = {Run(row["system"], int(row["seed"])): row[metric] for row in read_table(validation)}
    rows = []
    for of_system in map(read_table, trials):
        [chosen] = (row for row in of_system if row["chosen"] == "1")
        rows += of_system
        for run in (run for run in later if run.system == chosen["system"]):
            seconds = read_json(Path(run.outcome)).get("device_seconds", "")
            own = {
                "seed": str(run.seed),
                f"valid_{metric}": scores[run],
                "device_seconds": seconds,
                "model": run.folder,
            }
            rows.append(chosen | own)
    write_table(output, ["system", "seed", *keys, *outcome_columns(metric)], rows)
