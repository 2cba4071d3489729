"""How long a training's steps and validations take, from a few steps of the real loop."""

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
    return on_devices(partial(_measure, job, sources, seconds), job, workers)


def _measure(job: Job, sources: list[str], seconds: float, config: DictConfig) -> Pace:
    return _TimedLoop(job, config).pace(sources, seconds)


class _TimedLoop(Loop):
    def pace(self, sources: list[str], seconds: float) -> Pace:
        # The first update also builds the optimizer and loads libraries.
        self._update()
        count = self._update_for(seconds / 2)
        if self._trainer.criterion.few_shapes:
            # A long training has a compiled kernel for each of its shapes, as these batches now have.
            self._enter_phase(Position())
            self._batches.next_step()
            step = self._timed(lambda: [self._update() for _ in range(count)]) / count
        else:
            began = self._clock()
            count = self._update_for(seconds / 2)
            step = (self._clock() - began) / count
        validation = self._validation_seconds(sources)
        if self._events:
            self._events.close()
        return Pace(step, validation)

    def _update_for(self, seconds: float) -> int:
        began, first = self._clock(), self._step
        # All workers must take the same number of steps.
        while self._step == first or broadcast_from_rank_0(self._clock() - began < seconds):
            self._update()
        return self._step - first

    def _validation_seconds(self, sources: list[str]) -> float:
        """From about half a step's sources of the middle length. Their translations' lengths mean nothing yet."""
        by_length = sorted(sources, key=lambda source: len(source.split()))
        tokens = sum(len(source.split()) + 1 for source in sources)
        half = max(1, len(sources) * self._settings.tokens_per_step // tokens // 4)
        sample, found = by_length[max(0, len(sources) // 2 - half) : len(sources) // 2 + half], list[str]()
        decoding = self._timed(lambda: found.extend(self._probe.translate(sample)))
        of_token = decoding / sum(len(translation.split()) + 1 for translation in found)
        written = tokens * float(self._pairs.target.sizes.mean() / self._pairs.source.sizes.mean())
        saving = self._timed(
            lambda: self._is_writer and checkpoints.save_for_resuming(self._trainer, self._job.folder, {})
        )
        # The best weights are saved too.
        return written * (of_token + _SCORING_SECONDS) + 1.5 * saving

    def _timed(self, work: Callable[[], object]) -> float:
        began = self._clock()
        work()
        return self._clock() - began

    def _clock(self) -> float:
        """On a CPU, the time of the thread that leads each operation. A passing load then shortens no training."""
        return time.monotonic() if self._job.device.gpus or torch.distributed.is_initialized() else time.thread_time()
