"""Copy out the vanilla's weights at a share of its steps, as a guide."""

import shutil
from pathlib import Path

from sgcl.errors import UserError
from sgcl.runtime.atomic import atomic_write, read_json


def main(outcome: Path, weights: Path, percentage: int, output: Path) -> None:
    training = read_json(outcome)
    early = Path(training["checkpoints"]) / f"early-{percentage}.pt"
    if not early.exists():
        raise UserError(
            f"there is no {early}. It was deleted, or the vanilla stopped before {percentage}% of `training.steps`: "
            f"it took {training['steps']} steps. Choose another guide."
        )
    with atomic_write(output) as folder:
        folder.mkdir()
        shutil.copyfile(early, folder / "best-1.pt")
        for dictionary in weights.glob("dict.*.txt"):
            shutil.copyfile(dictionary, folder / dictionary.name)
