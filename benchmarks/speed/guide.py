"""An experiment of a few steps whose models are as good as trained ones: an untrained one decodes far more slowly."""

import filecmp
import functools
import json
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.bench import Bench, Pairs, Workspace, emptied

# The paper's schedule in its shortest form: a first check at step 2 of a phase, one at each later step, a cap of 6.
STEPS, CHECKS = 30, 15


class Guide(NamedTuple):
    space: Workspace
    weights: Path
    vanilla_notes: dict


@functools.cache
def guide_for(bench: Bench) -> Guide:
    """Each training starts from the trained weights, at a learning rate that leaves them as they are."""
    trained = bench.trained or _train(bench)
    weights = trained / "models/vanilla/seed-1/weights/best-1.pt"
    space = bench.workspace(
        "guided",
        _unseen(bench),
        systems=["vanilla", "fixed", "dynamic"],
        training={"steps": STEPS, "learning_rate": 1e-20, "validate_every": "100%", "keep_best": 1},
        # So that no phase ends before its last check.
        curriculum={"dynamic": {"wins": CHECKS // 3, "sample": min(1000, bench.scaled(1000))}},
    )
    emptied(space.results)
    space.sgcl("binarized")
    model = json.loads((trained / "provenance.json").read_text())["settings"]["model"]
    model["dropout"] = space.settings.model.dropout
    dictionaries = (folder / "dict.target.txt" for folder in (weights.parent, space.results / "binarized"))
    if model != space.settings.model.model_dump() or not filecmp.cmp(*dictionaries, shallow=False):
        sys.exit(f"--trained: {trained} has another model or vocabulary than {space.folder / 'experiment.yaml'}")
    _, [notes] = space.probed("vanilla", PROBE_WEIGHTS=str(weights))
    return Guide(space, weights, notes)


def _unseen(bench: Bench) -> dict[str, Pairs]:
    """Cleaning drops the sentences of each set. With these it drops what the presets do, which keeps the vocabulary."""
    return {"test": [*bench.multi30k["valid"], *bench.multi30k["test"]]}


def _train(bench: Bench) -> Path:
    """It is kept for later runs."""
    space = bench.workspace("trained", _unseen(bench) | {"valid": bench.multi30k["valid"][: bench.scaled(1000)]})
    steps = min(space.settings.training.steps, bench.scaled(space.settings.training.steps, least=STEPS))
    print("  training a model to decode with; --trained spares this", file=sys.stderr, flush=True)
    space.sgcl("vanilla", "--set", f"training.steps={steps}", "--set", "training.validate_every=20%")
    return space.results
