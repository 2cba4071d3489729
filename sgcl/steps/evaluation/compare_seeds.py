"""Sum up each system's scores over its seeds."""

from pathlib import Path

import pandas as pd

from sgcl.metrics.seeds import compare_over_seeds
from sgcl.runtime.atomic import written_aside


def main(summary: Path, output: Path) -> None:
    scores = pd.read_csv(summary, sep="\t", converters={"test_set": str, "system": str})
    with written_aside(output) as aside:
        compare_over_seeds(scores).to_csv(aside, sep="\t", index=False)
