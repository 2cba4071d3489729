"""What jobs ask for at their first attempt. Memory is in MB and time in minutes, and both are generous."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from sgcl.auto.choice import speed_of
from sgcl.config.experiment import Experiment
from sgcl.config.training import Model
from sgcl.config.weights import layer_weights, step_operations

_TORCH_MB = 3000
# For a model or program of the user's, of whose size nothing is known.
FOREIGN_MB = 16_000
# LaBSE, while it is converted, and for one corpus on a slow core.
ENCODER_MB, ENCODER_MINUTES = 6000, 90
# A device may be this many times slower than a typical one.
_SLOWEST = 15
# Priorities. Jobs that can show a fault in the user's files go first, and scores come before further trainings.
EARLY, SOON = 2, 1


def text_memory(wildcards: Any, input: Iterable[str], threads: int) -> int:
    return int(1000 + 400 * threads + min(_megabytes(input), 8000))


def text_minutes(wildcards: Any, input: Iterable[str], threads: int) -> int:
    # One process tokenizes and checks about 20 MB a minute; learning BPE has a part that threads do not speed up.
    return int(20 + _megabytes(input) * (1 / 10 / threads + 1 / 100))


def audit_memory(wildcards: Any, input: Iterable[str], threads: int) -> int:
    return 1500 + text_memory(wildcards, input, threads)


def audit_minutes(wildcards: Any, input: Iterable[str], threads: int) -> int:
    # Identifying each sentence's language takes several times as long as tokenizing it.
    return 5 * text_minutes(wildcards, input, threads)


def plus(need: Callable[..., int], more: int) -> Callable[..., int]:
    return lambda wildcards, input, threads: need(wildcards, input, threads) + more


def monolingual_minutes(experiment: Experiment) -> int:
    """Allows for compressed text, in one process."""
    return int(30 + _megabytes(experiment.mert.monolingual) / 3)


def shard_minutes(experiment: Experiment, searches: int = 1) -> Callable[[Any, Iterable[str]], int]:
    """For a job that takes as long as this many greedy searches over its shard."""
    megabytes_a_minute = (4 if experiment.machine.gpus else 0.5) * experiment.recovery.shards
    return lambda wildcards, input: int(30 + searches * _megabytes(input) / megabytes_a_minute)


def _megabytes(paths: Iterable[str]) -> float:
    """A folder, or a file that has yet to be made, counts as nothing."""
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 2**20


def parameters(experiment: Experiment) -> int:
    """Of the largest system, roughly, and rather too many."""
    return max(_parameters(recipe.model, experiment.bpe.merges) for recipe in experiment.recipes.all())


def _parameters(model: Model, merges: int) -> int:
    return layer_weights(model) + 2 * merges * model.width


def model_memory(experiment: Experiment, copies: int) -> int:
    return _TORCH_MB + copies * 4 * parameters(experiment) // 2**20


def decoder_memory(experiment: Experiment) -> int:
    """The search with all its models, and the pool of candidates beside it."""
    return 3000 + model_memory(experiment, copies=4 + 2 * len(experiment.systems) + 2 * len(experiment.feature_models))


def training_memory(experiment: Experiment) -> int:
    workers, batch = max(1, experiment.machine.gpus), max(one.training.batch_tokens for one in experiment.recipes.all())
    # On the CPU, a batch's scores for the whole vocabulary and their gradients lie in main memory too.
    scores = 0 if experiment.machine.gpus else 24 * batch * experiment.bpe.merges // 2**20
    return workers * (model_memory(experiment, copies=8) + scores + 2000)


def training_minutes(experiment: Experiment) -> int:
    machine, merges, speed = experiment.machine, experiment.bpe.merges, speed_of(experiment.machine) / _SLOWEST
    seconds = 1.5 * 60 * (experiment.training.minutes or 0) or max(
        one.training.steps * (0.2 + step_operations(one.model, one.training, merges) / speed)
        for one in experiment.recipes.all()
    )
    # Even if this is too low, the job lives to write checkpoints.
    return int(30 + 2 * machine.checkpoint_minutes + seconds / 60)
