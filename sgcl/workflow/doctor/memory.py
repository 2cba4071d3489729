"""Whether a training will fit in memory."""

import psutil

from sgcl.config.experiment import Experiment
from sgcl.config.systems.recipes import Recipe
from sgcl.config.weights import weight_counts
from sgcl.results.layout import VANILLA
from sgcl.runtime.gpus import query_gpus, visible_gpus
from sgcl.workflow.machine_checks import Finding

_TORCH_BYTES = 0.8e9
# The weights, their gradients, Adam's two moments, and the copy that validates.
_BYTES_OF_TRAINED, _BYTES_OF_FROZEN = 20, 8
# Checkpoints are read back and averaged in main memory. This was measured at OPUS-MT's size.
_MORE_BYTES_ON_CPU = 20
# A score, its logarithm and the gradients of both, for each token and each entry of the vocabulary.
_BYTES_OF_SCORE = 16


def memory_finding(experiment: Experiment, on_cluster: bool, cores: int) -> Finding:
    gpus = experiment.machine.gpus
    recipe = max(experiment.recipes.all(), key=lambda recipe: training_bytes(experiment, recipe))
    weights, needed = sum(weight_counts(experiment, recipe)), training_bytes(experiment, recipe)
    text = f"training the {weights / 1e6:,.1f}M weights takes about {needed / 1e9:,.1f} GB{' on each GPU' * bool(gpus)}"
    if on_cluster or not (there := _gpu_bytes() if gpus else psutil.virtual_memory().total):
        return Finding("ok" if on_cluster else "warning", "memory", f"{text}. Compare that with the device's memory.")
    text += f", and there are {there / 1e9:,.1f} GB."
    trainings = sum(1 for _ in experiment.recipes.all()) * len(experiment.seeds)
    at_once, fitting = min(trainings, cores // experiment.machine.threads), _fitting(there, needed)
    if not gpus and 0 < fitting < at_once:
        limit = f"--cores {fitting * experiment.machine.threads}"
        return Finding("warning", "memory", f"{text} {at_once} trainings may run at once, so give `{limit}`.")
    if fitting:
        return Finding("ok", "memory", text)
    fix = "Lower `training.batch_tokens`" + ", or freeze some weights." * bool(experiment.model.start_from)
    return Finding("problem" if needed > there else "warning", "memory", f"{text} {fix.rstrip('.')}.")


def fitting_trainings(experiment: Experiment) -> int:
    """How many of the vanilla's fit into the main memory that is free now."""
    return _fitting(psutil.virtual_memory().available, training_bytes(experiment, experiment.recipes.of(VANILLA)))


def _fitting(there: float, needed: float) -> int:
    return int(0.8 * there // needed)


def training_bytes(experiment: Experiment, recipe: Recipe) -> float:
    model, tokens, (trained, frozen) = recipe.model, recipe.training.batch_tokens, weight_counts(experiment, recipe)
    layers = model.layers + (model.decoder_layers or model.layers)
    states = 4 * layers * (16 * model.width + 2 * model.feed_forward)
    of_batch = tokens * (states + _BYTES_OF_SCORE * experiment.bpe.merges)
    of_checkpoints = 0 if experiment.machine.gpus else _MORE_BYTES_ON_CPU * (trained + frozen)
    return _TORCH_BYTES + _BYTES_OF_TRAINED * trained + _BYTES_OF_FROZEN * frozen + of_batch + of_checkpoints


def _gpu_bytes() -> int:
    """Of the smallest visible GPU, or 0 if that is unknown."""
    sizes = query_gpus("memory.total", f"--id={','.join(visible)}") if (visible := visible_gpus()) else []
    return min(map(int, sizes)) * 2**20 if sizes and all(map(str.isdecimal, sizes)) else 0
