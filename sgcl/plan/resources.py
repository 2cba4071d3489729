"""Memory (MB) and time (minutes) that rules ask a cluster for at their first attempt. They are generous."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sgcl.config.experiment import Experiment

_TORCH_MB = 3000
# Far below what current devices reach.
_OPERATIONS_A_SECOND = {"cpu thread": 5e9, "gpu": 3e12}


def text_memory(wildcards: Any, input: Any, threads: int) -> int:
    return int(1000 + 400 * threads + min(input.size_mb, 8000))


def text_minutes(wildcards: Any, input: Any, threads: int) -> int:
    # One process tokenizes and checks about 20 MB a minute; learning BPE has a part that threads do not speed up.
    return int(20 + input.size_mb / 10 / threads + input.size_mb / 100)


def monolingual_minutes(experiment: Experiment) -> int:
    # Allows for compressed text, in one process.
    return 30 + sum(Path(file).stat().st_size for file in experiment.mert.monolingual) // 3_000_000


def parameters(experiment: Experiment) -> int:
    """Roughly, and rather too many."""
    model = experiment.model
    layers = model.layers * (12 * model.width**2 + 4 * model.width * model.feed_forward)
    return layers + 2 * experiment.bpe.merges * model.width


def model_memory(experiment: Experiment, copies: int) -> int:
    return _TORCH_MB + copies * 4 * parameters(experiment) // 2**20


def decoder_memory(experiment: Experiment) -> int:
    """The search with all its models, and the pool of candidates beside it."""
    return 3000 + model_memory(experiment, copies=4 + 2 * len(experiment.systems) + 2 * len(experiment.feature_models))


def training_memory(experiment: Experiment) -> int:
    workers = max(1, experiment.machine.gpus)
    # On the CPU, a batch's scores for the whole vocabulary and their gradients lie in main memory too.
    scores = 0 if experiment.machine.gpus else 24 * experiment.training.batch_tokens * experiment.bpe.merges // 2**20
    return workers * (model_memory(experiment, copies=8) + scores + 2000)


def training_minutes(experiment: Experiment) -> int:
    machine, training = experiment.machine, experiment.training
    speed = machine.gpus * _OPERATIONS_A_SECOND["gpu"] or machine.threads * _OPERATIONS_A_SECOND["cpu thread"]
    # Forward and backward, a token costs about six operations for each parameter.
    step_seconds = 0.2 + 6 * parameters(experiment) * training.tokens_per_step / speed
    # Even if this is too low, the job lives to write checkpoints.
    return int(30 + 2 * machine.checkpoint_minutes + training.steps * step_seconds / 60)


def decoding_minutes(experiment: Experiment) -> Callable[..., int]:
    megabytes_a_minute = 4 if experiment.machine.gpus else 0.5
    shards = experiment.recovery.shards
    return lambda wildcards, input: int(20 + input.size_mb / shards / megabytes_a_minute)
