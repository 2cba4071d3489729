"""How long each job takes, from the size of its text and the speed of the machine.

The constants are fitted to runs on Multi30k on a CPU. `benchmarks/estimates.py` compares them with a finished run.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from sgcl.config.experiment import Experiment
from sgcl.config.training import Model, Training
from sgcl.plan.jobs.training import STEP, really_trains
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.records import Job
from sgcl.schema import in_steps

# In UTF-8, this holds roughly for alphabets and for Chinese alike.
BYTES_OF_SUBWORD = 4.5
# A job's start, and its seconds for a megabyte of training text in one process.
_OTHER_JOB = (1.0, 0.0)
_TEXT_JOBS = {
    "read_corpus": (1.0, 0.1),
    "clean_corpus": (1.5, 1.2),
    "learn_bpe": (5.0, 0.5),
    "segment_corpus": (1.0, 0.5),
    "binarize": (1.0, 0.3),
    "report_overlap": (1.0, 0.2),
    "audit_corpus": (15.0, 0.7),
    "score_recovery": (2.0, 1.0),
    "score_text": (2.0, 1.0),
    "learn_lexicon": (2.0, 1.0),
    "write_report": (8.0, 0.2),
}
_MERT_DECODING = ("tune_weights", "translate_tuned", "translate_training_set")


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
    operations_a_second = machine.gpus * machine.nodes * 3e13 or machine.threads * 3e10
    step = _operations(experiment, experiment.model, training) / operations_a_second
    return Speeds(5, step, (0.6 * max(1, machine.gpus * machine.nodes)) * step / training.tokens_per_step)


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
        start, of_megabyte = _TEXT_JOBS.get(job.rule, _OTHER_JOB)
        name = job.name.removeprefix("read/") if job.rule == "read_corpus" else "train"
        return start + of_megabyte * self._bytes.get(name, 0) / 1e6

    def corrected_by(self, seen: list[tuple[Job, float]]) -> Callable[[Job], float]:
        """By the seconds that some jobs took. Model jobs of a kind that is yet to run follow the trainings."""
        sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for job, seconds in seen:
            sums[_kind(job)][0] += seconds
            sums[_kind(job)][1] += self(job)
        factors = {kind: took / expected for kind, (took, expected) in sums.items()}
        return lambda job: self(job) * factors.get(_kind(job), factors.get(STEP, 1) if _runs_model(job) else 1)

    def _training(self, job: Job) -> float:
        experiment, speeds = self._experiment, self._speeds
        if not really_trains(experiment, job):
            return 0
        model = Model(**job.settings["model"]) if "model" in job.settings else experiment.model
        training = Training(**job.settings["training"]) if "training" in job.settings else experiment.training
        size = _operations(experiment, model, training) / _operations(experiment, experiment.model, experiment.training)
        validations = training.steps / in_steps(training.validate_every, training.steps)
        return training.steps * size * speeds.step + validations * (0.2 + self._tokens("valid") * speeds.decoded_token)

    def _decoded_tokens(self, job: Job) -> float:
        """As many as would take the job's time in a greedy search."""
        experiment, mert = self._experiment, self._experiment.mert
        of_shard, set_name = self._tokens("train") / job.options.get("shards", 1), job.name.rpartition("/")[2]
        models = len(mert.forward_systems(experiment.combined_systems)) + len(experiment.feature_models)
        match job.rule:
            case "decode_shard" | "decode_with_transformers" | "score_loss":
                return of_shard
            case "translate_set":
                is_ensemble = experiment.evaluation.checkpoints == "ensemble"
                return (
                    self._tokens(set_name)
                    * experiment.evaluation.beam
                    * (experiment.training.keep_best if is_ensemble else 1)
                )
            case "tune_weights":
                return mert.rounds * self._tokens("valid") * mert.candidates * models
            case "translate_tuned":
                return self._tokens(set_name) * mert.candidates * models
            case "translate_training_set":
                return of_shard * mert.distillation_beam * models
        return 0

    def _tokens(self, set_name: str) -> float:
        return self._bytes.get(set_name, 0) / 2 / BYTES_OF_SUBWORD


def _runs_model(job: Job) -> bool:
    return job.in_model_environment or job.rule in _MERT_DECODING


def _kind(job: Job) -> str:
    return STEP if job.step == STEP else job.rule


def _operations(experiment: Experiment, model: Model, training: Training) -> float:
    """Of one step. Forward and backward, a token costs six for each weight that it is multiplied with."""
    attention, feed_forward = 4 * model.width**2, 2 * model.width * model.feed_forward
    layers = model.layers * (attention + feed_forward) + (model.decoder_layers or model.layers) * (
        2 * attention + feed_forward
    )
    return 6 * (layers + model.width * experiment.bpe.merges) * training.tokens_per_step
