"""The one training loop. A schedule tells it which pairs are open and when the warm-up restarts."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from omegaconf import DictConfig

from sgcl.config.systems.guides import EARLY_PERCENTAGES
from sgcl.config.training import Model, Training
from sgcl.curriculum.linear_decay import LinearDecay
from sgcl.curriculum.schedules.base import Schedule
from sgcl.errors import UserError
from sgcl.migrations.stored import completed
from sgcl.nmt.decoding.searching import is_out_of_memory
from sgcl.nmt.devices import Device
from sgcl.nmt.fast.loss import sampled_words
from sgcl.nmt.fast.support import supports_packing
from sgcl.nmt.training import checkpoints
from sgcl.nmt.training.batches import BatchStream, Position
from sgcl.nmt.training.fairseq_trainer import build_trainer, fairseq_config
from sgcl.nmt.training.history import History
from sgcl.nmt.training.nodes import run_on_nodes
from sgcl.nmt.training.packing import packed_sample
from sgcl.nmt.training.probe import ModelProbe
from sgcl.nmt.training.tensorboard import Events
from sgcl.nmt.training.training_pairs import TrainingPairs
from sgcl.nmt.training.update import DivergenceError, Sample
from sgcl.nmt.training.validators import Validator
from sgcl.nmt.training.workers import Result, broadcast_from_rank_0, map_across_ranks, run_on_workers
from sgcl.runtime.progress import Progress, note_stop
from sgcl.runtime.signals import deferred_stop

log = logging.getLogger(__name__)
FORMAT = 1
_LOG_ROWS = 500


@dataclass
class Job:
    data: Path
    folder: Path
    model: Model
    settings: Training
    """With all lengths in steps, not as shares."""
    seed: int
    schedule: Schedule
    validator: Validator
    device: Device
    checkpoint_minutes: float
    vanillas_decay: LinearDecay | None = None
    """Set if the vanilla's patience ran out, so that this training gets the same rates."""
    repeats: np.ndarray | None = None
    """The weight of each pair's corpus, if they differ."""

    def __call__(self, config: DictConfig) -> dict[str, Any]:
        return Loop(self, config).train()


def train(job: Job, workers: int) -> dict[str, Any]:
    """Train to the end, from the folder's last checkpoint if it has one. Returns the training's record."""
    return on_devices(job, job, workers)


def on_devices(work: Callable[[DictConfig], Result], job: Job, workers: int) -> Result:
    """`workers` counts those of one node."""
    nodes, cuda = job.device.training_nodes, job.device.gpus > 0
    config = fairseq_config(job.data, job.folder, job.model, job.settings, job.seed, nodes * workers, cuda)
    return run_on_nodes(work, config, job.device, job.folder) if nodes > 1 else run_on_workers(work, config, job.device)


class Loop:
    def __init__(self, job: Job, config: DictConfig) -> None:
        self._job, self._settings, self._schedule = job, job.settings, job.schedule
        self._precision = job.device.training_precision
        self._trainer = build_trainer(config, self._precision)
        if not supports_packing(self._trainer.get_model()):
            self._settings = self._settings.model_copy(update={"pack": False})
        self._pairs = TrainingPairs(job.data)
        self._is_writer = self._trainer.is_data_parallel_master
        self._history = History(job.validator.metric)
        position = self._resume()
        if job.device.gpus:
            self._settle_gpu_precision()
        self._set_last_step()
        self._saved_best = self._history.kept_steps(self._settings.keep_best)
        self._saved_at, self._device_time_saved = time.monotonic(), job.device.clock()
        self._probe = ModelProbe(
            self._trainer, self._pairs, job.validator, self._history, job.device, job.settings.tokens_per_step
        )
        if not self._step:
            self._schedule.begin(self._probe)
        self._enter_phase(position)
        self._events = Events(job.folder) if self._is_writer else None

    @property
    def _step(self) -> int:
        return self._trainer.get_num_updates()

    def train(self) -> dict[str, Any]:
        progress, metric = Progress("steps", self._settings.steps, self._step), self._history.metric
        with deferred_stop() as must_stop:
            while not (reason := self._reason_to_stop()):
                validated, stops = self._take_step(), must_stop()
                # Worker 0 alone writes and stops. The others end with it.
                if self._events:
                    self._events.catch_up(self._history, self._schedule.phases)
                    self._save(at_once=validated or stops)
                    if stops:
                        note_stop(f"stopped at step {self._step:,}, and will go on from there")
                        raise KeyboardInterrupt
                score = "".join(f"{metric} {row[metric]:.1f}" for row in self._history.validations[-1:])
                progress.advance(note=f"phase {self._schedule.current.phase}", score=score.replace("bleu", "BLEU"))
        self._schedule.end_phase(self._step, reason)
        if self._events:
            self._events.close()
        return self._record(reason)

    def _take_step(self) -> bool:
        """Returns whether it has validated."""
        self._update()
        last = self._step == self._last_step
        if validates := last or self._step % self._settings.validate_every == 0:
            self._validate()
        if not last and self._schedule.after_step(self._step, self._probe):
            ended = self._schedule.phases[-2]
            log.info("phase %d ended at step %d by: %s", ended.phase, self._step, ended.ended_by)
            self._enter_phase(Position(self._schedule.current.phase))
        return validates

    def _settle_gpu_precision(self) -> None:
        ranks = range(self._trainer.data_parallel_world_size)
        # Nodes may differ, and the gradients of all workers must have one scale.
        is_possible = all(map_across_ranks(lambda _: [self._precision == "bfloat16"], ranks))
        self._precision = "bfloat16" if is_possible else "float16"
        self._trainer.criterion.precision = getattr(torch, self._precision)

    def _reason_to_stop(self) -> str | None:
        if self._step >= self._last_step:
            return "budget" if self._last_step == self._settings.steps else "patience"
        return "patience" if self._is_out_of_patience() and self._settings.decay != "linear" else None

    def _is_out_of_patience(self) -> bool:
        patience = self._settings.patience
        return patience is not None and self._history.validations_since_best() >= patience

    def _set_last_step(self) -> None:
        settings, self._last_step = self._settings, self._settings.steps
        if settings.decay == "linear":
            own = LinearDecay(int(settings.warmup), settings.steps, self._history.out_of_patience_at)
            self._trainer.follow(curve := self._job.vanillas_decay or own, settings.hold)
            self._last_step = curve.last_step

    def _enter_phase(self, position: Position) -> None:
        if self._schedule.new_targets:
            self._pairs.target.replace(self._schedule.new_targets)
        sizes, job = (self._pairs.source.sizes, self._pairs.target.sizes), self._job
        self._batches = BatchStream(sizes, self._schedule.open_pairs(), self._settings, job.seed, position, job.repeats)
        self._prefetched: list[Sample] = []
        self._trainer.warm_up_from(self._schedule.first_step_of_warmup)

    def _update(self) -> None:
        batches = self._batches.next_step()
        learning_rate = self._trainer.get_lr()
        self._history.unlogged_losses.append(self._train_on(batches))
        self._history.tokens += sum(int(self._pairs.target.sizes[batch].sum()) for batch in batches)
        phase = self._schedule.current
        if self._step % max(1, self._settings.steps // _LOG_ROWS) == 0 or self._step == phase.first_step:
            self._history.write_log_row(self._step, phase.phase, learning_rate)

    def _train_on(self, batches: list[np.ndarray]) -> float:
        """One update. Returns the loss, in bits per token."""
        samples, self._prefetched = self._prefetched or self._samples(batches, self._step), []
        try:
            return self._trainer.train_step(samples, meanwhile=self._prefetch)
        except DivergenceError:
            raise UserError(
                f"training diverged at step {self._step + 1}: the gradients are not finite. "
                "Lower `training.learning_rate`, or lengthen `training.warmup`."
            ) from None
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise UserError("training ran out of memory. Lower `training.batch_tokens`.") from error

    def _prefetch(self) -> None:
        """Only a new phase changes the coming batches or their weights, and it drops these."""
        self._prefetched = self._samples(self._batches.coming_step(), self._step + 1)

    def _samples(self, batches: list[np.ndarray], step: int) -> list[Sample]:
        """This worker's share."""
        rank, workers = self._trainer.data_parallel_rank, self._trainer.data_parallel_world_size
        return [self._sample(batch, step) for batch in batches[rank::workers]]

    def _sample(self, batch: np.ndarray, step: int) -> Sample:
        settings, weights = self._settings, self._schedule.weights(batch)
        rng = np.random.default_rng([self._job.seed, step, batch[0]])
        if settings.pack:
            sample = packed_sample(self._pairs, batch, weights, settings.join, rng)
        else:
            sample = self._pairs.sample(batch, weights)
        if settings.sampled_words and not self._job.device.gpus:
            vocabulary = len(self._pairs.target.dictionary)
            sample["words"] = sampled_words(sample["target"], vocabulary, settings.sampled_words, rng)
        return sample

    def _validate(self) -> None:
        phase, scores = self._schedule.current.phase, self._job.validator.validate(self._probe)
        self._history.validations.append({"step": self._step, "phase": phase, **scores})
        if self._settings.decay == "linear" and not self._history.out_of_patience_at and self._is_out_of_patience():
            log.info("patience ran out at step %d, so the learning rate now falls to zero", self._step)
            self._history.out_of_patience_at = self._step
            self._set_last_step()

    def _save(self, at_once: bool) -> None:
        folder, now = self._job.folder, time.monotonic()
        for percentage in EARLY_PERCENTAGES:
            if self._step == max(1, round(self._settings.steps * percentage / 100)):
                checkpoints.save_weights(self._trainer, folder / f"early-{percentage}.pt")
        if not at_once and now - self._saved_at < 60 * self._job.checkpoint_minutes:
            return
        best = self._history.kept_steps(self._settings.keep_best)
        if self._step in best:
            checkpoints.save_weights(self._trainer, checkpoints.weights_of_step(folder, self._step))
        device_time = self._job.device.clock()
        self._history.seconds += now - self._saved_at
        self._history.device_seconds += device_time - self._device_time_saved
        state = {
            "format": FORMAT,
            "precision": self._precision,
            "position": asdict(self._batches.position),
            "schedule": self._schedule.state(),
            "history": asdict(self._history),
        }
        checkpoints.save_for_resuming(self._trainer, folder, state)
        # Resuming from the previous checkpoint would need the weights that were best at that time.
        checkpoints.prune(folder, best | self._saved_best)
        self._saved_best, self._saved_at, self._device_time_saved = best, now, device_time

    def _resume(self) -> Position:
        path = broadcast_from_rank_0(checkpoints.newest_intact(self._job.folder) if self._is_writer else None)
        if path is None:
            return Position()
        state = completed("resume_state", self._trainer.load_checkpoint(str(path))["sgcl"])
        self._schedule.restore(state["schedule"])
        # A training that began in float16 goes on in it.
        if self._job.device.gpus and state["precision"] == "float16":
            self._precision = "float16"
        self._history = History(**state["history"])
        log.info("going on from step %d", self._step)
        return Position(**state["position"])

    def _record(self, reason: str) -> dict[str, Any]:
        history, is_linear = self._history, self._settings.decay == "linear"
        cut_short = {"out_of_patience_at": history.out_of_patience_at} if is_linear and reason == "patience" else {}
        return {
            "format": FORMAT,
            "steps": self._step,
            "ended_by": reason,
            **cut_short,
            "best_steps": history.best_steps(self._settings.keep_best),
            "best_steps_by_chrf": history.best_steps(self._settings.keep_best, "chrf"),
            # BLEU always rises while the rate falls to zero, so such a curve does not tell.
            "still_improving": reason == "budget" and not is_linear and history.still_improving(),
            "target_tokens": history.tokens,
            "seconds": round(history.seconds, 1),
            "device_seconds": round(history.device_seconds, 1),
            "precision": self._precision,
            "versions": {name: version(name) for name in ("fairseq", "torch", "numpy")},
            "log": history.log,
            "validations": history.validations,
            **self._schedule.tables(),
        }
