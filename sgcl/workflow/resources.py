"""Memory (MB) and time (minutes) that rules ask a cluster for. They are generous, and grow with each attempt."""

from collections.abc import Callable
from typing import Any

from sgcl.config.experiment import Experiment

# A training that needs longer goes on in a new job.
TRAINING_MINUTES = 24 * 60
_TORCH_MB = 3000


def text_memory(wildcards: Any, input: Any, threads: int, attempt: int) -> int:
    return int(attempt * (1000 + 400 * threads + min(input.size_mb, 8000)))


def text_minutes(wildcards: Any, input: Any, threads: int, attempt: int) -> int:
    # One process tokenizes and checks about 20 MB a minute; learning BPE has a part that threads do not speed up.
    return int(attempt * (20 + input.size_mb / 10 / threads + input.size_mb / 100))


def model_memory(experiment: Experiment, copies: int) -> int:
    model = experiment.model
    layers = model.layers * (12 * model.width**2 + 4 * model.width * model.feed_forward)
    parameters = layers + 2 * experiment.bpe.merges * model.width
    return _TORCH_MB + copies * 4 * parameters // 2**20


def training_memory(experiment: Experiment) -> Callable[..., int]:
    workers = max(1, experiment.machine.gpus)
    # On the CPU, a batch's scores for the whole vocabulary and their gradients lie in main memory too.
    scores = 0 if experiment.machine.gpus else 24 * experiment.training.batch_tokens * experiment.bpe.merges // 2**20
    return lambda wildcards, attempt: workers * (model_memory(experiment, copies=8) + scores + 2000)


def decoding_minutes(experiment: Experiment) -> Callable[..., int]:
    megabytes_a_minute = 4 if experiment.machine.gpus else 0.5
    shards = experiment.recovery.shards
    return lambda wildcards, input, attempt: int(attempt * (20 + input.size_mb / shards / megabytes_a_minute))
