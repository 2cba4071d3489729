"""Which finished trainings the current settings would replace, and why."""

import json
from itertools import product

from sgcl.config.differences import differences
from sgcl.workflow.plan import Plan


def outdated_trainings(plan: Plan) -> dict[str, str]:
    """For each outdated `training.json`, by its path in the results folder, a sentence on what changed."""
    experiment, outdated = plan.experiment, {}
    for system, seed in product([*experiment.trained_systems, *experiment.feature_models], experiment.seeds):
        name = f"models/{system}/seed-{seed}/training.json"
        if not (plan.folder / name).exists():
            continue
        record = json.loads((plan.folder / name).read_text(encoding="utf-8"))
        if changes := differences(record.get("basis", {}), plan.basis(system), absent="default"):
            # Other settings act on a training only through its input, which they may leave as it was.
            certain = any(change.startswith(("model.", "training.")) for change in changes)
            outdated[name] = (
                f"{system}, seed {seed}, is finished, and {'will be' if certain else 'may have to be'} trained again "
                f"because of: {'; '.join(changes)}. The old model stays in {record['checkpoints']}."
            )
    return outdated
