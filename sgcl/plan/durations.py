"""How long each job takes, from the size of its text and the speed of the machine.

The constants are fitted to a run of `multi30k-cpu`. `benchmarks/estimates.py` compares the estimates with real runs.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from sgcl.auto.choice import speed_of
from sgcl.config.experiment import Experiment
from sgcl.config.weights import step_operations
from sgcl.plan.plan import Plan
from sgcl.plan.training import STEP, really_trains, run_of
from sgcl.results import layout
from sgcl.results.records import Job
from sgcl.results.sweeps import recipe_of
from sgcl.schema import in_steps

# In UTF-8, this holds roughly for alphabets and for Chinese alike.
BYTES_OF_SUBWORD = 4.5
# A job's start, and its seconds for a megabyte of training text on two cores.
_OTHER_JOB = (0.7, 0.0)
_TEXT_JOBS = {
    "read_corpus": (0.5, 0.05),
    **dict.fromkeys(["clean_corpus", "learn_bpe", "segment_corpus", "score_recovery", "score_text"], (0.7, 0.2)),
    **dict.fromkeys(["binarize", "report_overlap", "build_memory"], (0.5, 0.1)),
    "hold_out": (4.0, 0.1),
    "audit_corpus": (15.0, 0.7),
    "learn_lexicon": (1.0, 2.3),
    "write_report": (7.0, 0.01),
}
# The time of one hypothesis of one model, over that of a greedy search. A beam shares the encoder's work.
_IN_BEAM, _IN_CTRANSLATE2 = 0.45, 0.25
# MERT also scores its candidates again.
_IN_COMBINATION = 0.7
# These start a process for their model, and do not run in its environment themselves.
_WITH_WORKER = ("translate_set", "tune_weights", "translate_tuned", "translate_training_set")


class Speeds(NamedTuple):
    """In seconds, for the vanilla's model."""

    start: float
    """Of a model job, until its model is built."""
    step: float
    decoded_token: float
    """In a greedy search."""


def typical_speeds(experiment: Experiment) -> Speeds:
    """A guess, whose proportions matter. A run corrects it by the pace of its first training."""
    machine, training = experiment.machine, experiment.training
    step = step_operations(experiment.model, training, experiment.bpe.merges) / speed_of(machine)
    return Speeds(5, step, (0.8 * max(1, machine.gpus * machine.nodes)) * step / training.tokens_per_step)


def set_bytes(plan: Plan) -> dict[str, float]:
    """The size of both sides of each set that a run has read."""
    sizes: dict[str, float] = {}
    for name in ("train", *plan.sets):
        with suppress(OSError):
            sizes[name] = (plan.folder / layout.corpus(name)).stat().st_size
    return sizes


class Durations:
    def __init__(self, experiment: Experiment, set_bytes: Mapping[str, float], speeds: Speeds) -> None:
        self._experiment, self._bytes, self._speeds = experiment, set_bytes, speeds

    def __call__(self, job: Job) -> float:
        if job.step == STEP:
            return self._speeds.start + self._training(job)
        if _runs_model(job):
            return self._speeds.start + self._decoded_tokens(job) * self._speeds.decoded_token
        start, of_megabyte = _TEXT_JOBS.get(job.step_name, _OTHER_JOB)
        name = job.name.removeprefix("read/") if job.step_name == "read_corpus" else "train"
        return start + of_megabyte * self._bytes.get(name, 0) / 1e6

    def corrected_by(self, seen: list[tuple[Job, float]]) -> Callable[[Job], float]:
        """By the seconds that some jobs took. Model jobs of a kind that is yet to run follow the trainings."""
        sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for job, seconds in seen:
            sums[job.step][0] += seconds
            sums[job.step][1] += self(job)
        factors = {step: took / expected for step, (took, expected) in sums.items()}
        return lambda job: self(job) * factors.get(job.step, factors.get(STEP, 1) if _runs_model(job) else 1)

    def _training(self, job: Job) -> float:
        experiment, speeds = self._experiment, self._speeds
        if not really_trains(experiment, job):
            return 0
        recipe, merges = recipe_of(experiment, run_of(job)), experiment.bpe.merges
        training, usual = recipe.training, experiment.training
        size = step_operations(recipe.model, training, merges) / step_operations(experiment.model, usual, merges)
        if usual.minutes:
            return 60 * usual.minutes * size * training.steps / usual.steps
        validations = training.steps / in_steps(training.validate_every, training.steps)
        return training.steps * size * speeds.step + validations * (0.2 + self._tokens("valid") * speeds.decoded_token)

    def _decoded_tokens(self, job: Job) -> float:
        """As many as would take the job's time in a greedy search."""
        experiment, mert = self._experiment, self._experiment.mert
        of_shard, set_name = self._tokens("train") / job.options.get("shards", 1), job.name.rpartition("/")[2]
        models = len(mert.forward_systems(experiment.combined_systems)) + len(experiment.feature_models)
        match job.step_name:
            case "decode_shard":
                return of_shard * (1 if experiment.recovery.engine == "fairseq" else _IN_CTRANSLATE2)
            case "decode_with_transformers" | "score_loss":
                return of_shard
            case "translate_set":
                checkpoints = experiment.training.keep_best if experiment.evaluation.checkpoints == "ensemble" else 1
                return self._tokens(set_name) * max(1, _IN_BEAM * experiment.evaluation.beam) * checkpoints
            case "tune_weights":
                return self._tokens("valid") * _IN_COMBINATION * mert.list_length * models
            case "translate_tuned":
                return self._tokens(set_name) * _IN_COMBINATION * mert.list_length * models
            case "translate_training_set":
                return of_shard * _IN_COMBINATION * mert.list_length * mert.distillation_beam / mert.candidates * models
        return 0

    def _tokens(self, set_name: str) -> float:
        return self._bytes.get(set_name, 0) / 2 / BYTES_OF_SUBWORD


def _runs_model(job: Job) -> bool:
    return job.in_model_environment or job.step_name in _WITH_WORKER
