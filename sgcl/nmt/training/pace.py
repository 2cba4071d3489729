"""How long a training's steps and validations take, from a few steps of the real loop."""

import gc
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from omegaconf import DictConfig

from sgcl.auto.choice import Pace
from sgcl.nmt.training import checkpoints
from sgcl.nmt.training.batches import Position
from sgcl.nmt.training.loop import Job, Loop, on_devices
from sgcl.nmt.training.workers import broadcast_from_rank_0

# Detokenizing and scoring, for each subword of a validation.
_SCORING_SECONDS = 8e-6


def measure_pace(job: Job, workers: int, sources: list[str], seconds: float) -> Pace:
    """`sources` are those of the validation set. It takes about `seconds`, and writes into the job's folder."""
    # The weights stay as they are. After a few real updates, a model may end each sentence at once.
    job = replace(job, settings=job.settings.model_copy(update={"learning_rate": 1e-12}))
    pace = on_devices(partial(_measure, job, sources, seconds), job, workers)
    # The trainer refers to itself, and would hold its memory beside the next.
    gc.collect()
    return pace


def _measure(job: Job, sources: list[str], seconds: float, config: DictConfig) -> Pace:
    return _TimedLoop(job, config).pace(sources, seconds)


class _TimedLoop(Loop):
    def pace(self, sources: list[str], seconds: float) -> Pace:
        # The first update also builds the optimizer and loads libraries.
        self._update()
        count, _ = self._time_updates(lambda _, elapsed: elapsed < seconds / 2)
        if self._precision == "bfloat16" and not self._job.device.gpus:
            # A long training has a compiled kernel for each of its shapes, as these batches now have.
            self._enter_phase(Position())
            self._batches.next_step()
        _, step = self._time_updates(lambda done, _: done < count)
        if self._events:
            self._events.close()
        return Pace(step, self._time_validation(sources) + self._time_checkpoint())

    def _time_updates(self, goes_on: Callable[[int, float], bool]) -> tuple[int, float]:
        """Their number, and the seconds of one."""
        began, done = self._clock(), 0
        # All workers must take the same number of steps.
        while not done or broadcast_from_rank_0(goes_on(done, self._clock() - began)):
            self._update()
            done += 1
        return done, (self._clock() - began) / done

    def _time_validation(self, sources: list[str]) -> float:
        """From about half a step's sources of the middle length. Their translations' lengths mean nothing yet."""
        by_length, middle = sorted(sources, key=lambda source: len(source.split())), len(sources) // 2
        tokens = sum(len(source.split()) + 1 for source in sources)
        half = max(1, len(sources) * self._settings.tokens_per_step // tokens // 4)
        began = self._clock()
        found = self._probe.translate(by_length[max(0, middle - half) : middle + half])
        of_token = (self._clock() - began) / sum(len(translation.split()) + 1 for translation in found)
        written = tokens * float(self._pairs.target.sizes.mean() / self._pairs.source.sizes.mean())
        return written * (of_token + _SCORING_SECONDS)

    def _time_checkpoint(self) -> float:
        began = self._clock()
        if self._is_writer:
            checkpoints.save_weights(self._trainer, checkpoints.weights_of_step(self._job.folder, 0))
            checkpoints.save_for_resuming(self._trainer, self._job.folder, {})
        return self._clock() - began

    def _clock(self) -> float:
        """On a CPU, the time of the thread that leads each operation. A passing load then shortens no training."""
        return time.monotonic() if self._job.device.gpus or torch.distributed.is_initialized() else time.thread_time()
