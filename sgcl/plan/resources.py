"""What each rule's jobs ask for at their first attempt. Memory is in MB and time in minutes, and both are generous."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sgcl.config.experiment import Experiment
from sgcl.config.training import Model
from sgcl.plan.weights import layer_weights

_TORCH_MB, _FOREIGN_MB = 3000, 16_000
# Far below what current devices reach.
_OPERATIONS_A_SECOND = {"cpu thread": 5e9, "gpu": 3e12}
# A number, or a function of the megabytes of the job's inputs and of its threads.
Amount = int | Callable[[float, int], float]
# Jobs that can show a fault in the user's files go first, and scores come before further trainings.
_EARLY, _SOON = 2, 1


class Needs(NamedTuple):
    memory: Amount
    minutes: Amount
    threads: int = 1
    gpus: int = 0
    priority: int = 0
    is_local: bool = False
    """It runs on the login node: it needs the network, or is too small to be worth a queue."""
    nodes: int = 1
    """Memory, threads and GPUs are those of each."""


def needs_by_rule(experiment: Experiment) -> dict[str, Needs]:
    machine, shards = experiment.machine, experiment.recovery.shards
    small = Needs(2000, 30, is_local=True)
    text = Needs(_text_memory, _text_minutes, machine.text_threads)
    training = Needs(
        training_memory(experiment), training_minutes(experiment), machine.threads * max(1, machine.gpus), machine.gpus
    )._replace(nodes=machine.nodes)
    decoding = Needs(model_memory(experiment, copies=3), 240, machine.threads, min(1, machine.gpus))
    megabytes_a_minute = 4 if machine.gpus else 0.5
    searches = experiment.mert.distillation_beam * (len(experiment.systems) + len(experiment.feature_models))
    # Allows for compressed text, in one process.
    monolingual_minutes = 30 + sum(_megabytes(Path(file)) for file in experiment.mert.monolingual) / 3
    return {
        "build_environment": small._replace(priority=_SOON),
        "download_file": small._replace(minutes=600),
        "generate_synthetic": small,
        "read_corpus": Needs(2000, 180, priority=_EARLY),
        "misalign": Needs(_text_memory, 60),
        "hold_out": text,
        **dict.fromkeys(["clean_corpus", "learn_bpe", "segment_corpus", "binarize", "mark_trusted"], text),
        **dict.fromkeys(["tokenize_set", "segment_set"], small),
        "measure_round_trip": small._replace(priority=_EARLY),
        "protect_sets": small._replace(priority=_EARLY),
        "report_overlap": text._replace(priority=_EARLY),
        **dict.fromkeys(["train_vanilla", "train_guide", "train_curriculum"], training._replace(priority=_SOON)),
        "import_start": Needs(model_memory(experiment, copies=4), 60, priority=_EARLY),
        "choose_point": small._replace(priority=_EARLY),
        "copy_early_weights": small._replace(priority=_SOON),
        "convert_guide": Needs(model_memory(experiment, copies=4), 30, priority=_SOON),
        "segment_for_guide": text._replace(priority=_EARLY),
        "decode_shard": decoding._replace(
            minutes=lambda size, _: 20 + size / shards / megabytes_a_minute, priority=_EARLY
        ),
        # Nothing is known of the size of these models and programs.
        "decode_with_transformers": decoding._replace(
            memory=_FOREIGN_MB, minutes=lambda size, _: 30 + 20 * size / shards / megabytes_a_minute, priority=_EARLY
        ),
        "apply_own_metric": decoding._replace(memory=_FOREIGN_MB),
        "score_own_metric": decoding._replace(
            memory=_FOREIGN_MB, minutes=lambda size, _: 30 + 10 * size / megabytes_a_minute, priority=_SOON
        ),
        **dict.fromkeys(["read_translations", "read_scores"], Needs(2000, 60, priority=_EARLY)),
        "score_recovery": text._replace(priority=_SOON),
        "score_text": Needs(6000, 240, priority=_SOON),
        "score_loss": decoding._replace(
            memory=model_memory(experiment, copies=3) + 3000, minutes=training.minutes, priority=_SOON
        ),
        "audit_corpus": text._replace(
            memory=lambda size, n: 1500 + _text_memory(size, n), minutes=_audit_minutes, priority=_SOON
        ),
        "score_audit": Needs(4000, 30, priority=_SOON),
        "list_dropped": text._replace(minutes=_audit_minutes),
        "score_at_random": Needs(2000, 30, priority=_SOON),
        "split": Needs(4000, 30, priority=_SOON),
        "learn_lexicon": Needs(6000, 120),
        "reverse_corpus": Needs(2000, 30),
        "language_model_corpus": text._replace(minutes=int(monolingual_minutes), priority=_EARLY),
        "train_feature_model": training,
        "tune_weights": decoding._replace(memory=decoder_memory(experiment), minutes=60 * experiment.mert.rounds),
        "translate_tuned": decoding._replace(memory=decoder_memory(experiment)),
        "translate_training_set": decoding._replace(
            memory=decoder_memory(experiment),
            # Its inputs are the corpus twice. Each model searches with a beam, and then scores what it found.
            minutes=lambda size, _: 20 + size / shards / megabytes_a_minute * searches,
        ),
        "distillation_corpus": text,
        "train_distilled": training,
        "translate_set": decoding._replace(
            memory=model_memory(experiment, copies=2 * max(one.training.keep_best for one in experiment.recipes.all())),
            priority=_EARLY,
        ),
        "compare_rankings": Needs(6000, 120),
        "find_noise": Needs(4000, 120),
        **dict.fromkeys(["summarize", "compare_seeds", "count_costs", "tabulate_sweep", "write_report"], small),
    }


def amount_for(amount: Amount, inputs: list[Path], threads: int) -> int:
    return amount if isinstance(amount, int) else int(amount(sum(map(_megabytes, inputs)), threads))


def _megabytes(path: Path) -> float:
    """A folder, or a file that has yet to be made, counts as nothing."""
    return path.stat().st_size / 2**20 if path.is_file() else 0


def _text_memory(megabytes: float, threads: int) -> float:
    return 1000 + 400 * threads + min(megabytes, 8000)


def _text_minutes(megabytes: float, threads: int) -> float:
    # One process tokenizes and checks about 20 MB a minute; learning BPE has a part that threads do not speed up.
    return 20 + megabytes / 10 / threads + megabytes / 100


def _audit_minutes(megabytes: float, threads: int) -> float:
    # Identifying each sentence's language takes several times as long as tokenizing it.
    return 5 * _text_minutes(megabytes, threads)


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
    machine = experiment.machine
    speed = machine.gpus * _OPERATIONS_A_SECOND["gpu"] or machine.threads * _OPERATIONS_A_SECOND["cpu thread"]
    # Forward and backward, a token costs about six operations for each parameter.
    seconds = max(
        one.training.steps
        * (0.2 + 6 * _parameters(one.model, experiment.bpe.merges) * one.training.tokens_per_step / speed)
        for one in experiment.recipes.all()
    )
    # Even if this is too low, the job lives to write checkpoints.
    return int(30 + 2 * machine.checkpoint_minutes + seconds / 60)
