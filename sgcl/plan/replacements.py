"""Which finished trainings a run would replace, and why."""

import json
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from sgcl.config.differences import differences
from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.results.training_folder import RECORD


class _Finished(NamedTuple):
    path: str
    """Of its `training.json`, in the results folder."""
    system: str
    seed: int
    record: dict[str, Any]


def _finished_trainings(plan: Plan) -> Iterator[_Finished]:
    experiment = plan.experiment
    trained = [*experiment.trained_systems, *experiment.feature_models, *experiment.trained_guides]
    for system, seed in product(trained, experiment.seeds):
        path = f"models/{system}/seed-{seed}/training.json"
        if (plan.folder / path).exists():
            yield _Finished(path, system, seed, json.loads((plan.folder / path).read_text(encoding="utf-8")))


def outdated_trainings(plan: Plan) -> dict[str, str]:
    """For each outdated `training.json`, by its path in the results folder, a sentence on what changed."""
    outdated = {}
    for path, system, seed, record in _finished_trainings(plan):
        if changes := differences(record.get("basis", {}), plan.basis(system), absent="default"):
            # Other settings act on a training only through its input, which they may leave as it was.
            certain = any(change.startswith(("model.", "training.")) for change in changes)
            outdated[path] = (
                f"{system}, seed {seed}, is finished, and {'will be' if certain else 'may have to be'} trained again "
                f"because of: {'; '.join(changes)}. The old model stays in {record['checkpoints']}."
            )
    return outdated


def replacement_notices(plan: Plan, pending_outputs: Collection[str]) -> list[str]:
    """Refuses a run in which Snakemake would delete the only copy of a model."""
    outdated, notices = outdated_trainings(plan), []
    for path, system, seed, record in _finished_trainings(plan):
        if path not in pending_outputs:
            continue
        if not (plan.folder / record["checkpoints"] / RECORD).exists():
            raise UserError(
                f"this run would replace {plan.folder / Path(path).parent}, the only copy of that model, and train it "
                f"again. Restore {record['checkpoints']}, or move the model away if you want a new one."
            )
        unchanged = f"{system}, seed {seed}, is finished. It is trained again only if its inputs come out different."
        notices.append(outdated.get(path, unchanged))
    return notices
