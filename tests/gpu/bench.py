"""Made-up corpora, and trainings on them through the step that a run calls."""

import os
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from unittest import mock

import numpy as np

from sgcl.config.machine import BFLOAT16_VARIABLE
from sgcl.config.text import Bpe, Text
from sgcl.config.training import Model, Training
from sgcl.corpus.pairs import Pair, write_pairs
from sgcl.nmt.devices import Device
from sgcl.nmt.training.fairseq_trainer import RestartingTrainer
from sgcl.steps.text import binarize
from sgcl.steps.training import train

SMALL = Model(layers=1, width=64, feed_forward=128, heads=2, dropout=0.05, pre_norm=True)
AUTO = {"optimizer": "muon-ngrams", "pack": True, "join": 0.3, "learning_rate": 0.01, "decay": "linear", "hold": 0.5}


def as_in_auto(model):
    return model.model_copy(update={"pre_norm": True, "initialization": "local"})


def write_corpus(folder, pairs, words, longest):
    """A target has the words of its source, each with another first letter. Returns the validation pairs."""
    rng = np.random.default_rng(1)
    sentences = [rng.integers(words, size=size) for size in rng.integers(2, longest + 1, size=pairs + 40)]
    rows = [
        Pair(line, *(" ".join(f"{side}{word}" for word in sentence) for side in "st"))
        for line, sentence in enumerate(sentences, 1)
    ]
    write_pairs(folder / "train.pairs", rows[:pairs])
    write_pairs(folder / "valid.pairs", rows[pairs:])
    binarize.main(folder / "train.pairs", Text(), Bpe(), 1, folder / "binarized")
    return rows[pairs:]


@contextmanager
def after_each_update(note, kind=RestartingTrainer):
    """Calls `note` with the trainer, its batches and what the update returns."""
    train_step = kind.train_step

    def noting(trainer, samples, *more, **options):
        outcome = train_step(trainer, samples, *more, **options)
        # fairseq skips an update that overflows.
        if outcome is not None:
            note(trainer, samples, outcome)
        return outcome

    with mock.patch.object(kind, "train_step", noting):
        yield


class Bench:
    def __init__(self, folder, gpus):
        self.folder, self.device, self.corpus = folder, Device(gpus, threads=2 if gpus else 1), folder / "corpus"
        self.valid = write_corpus(self.corpus, pairs=3000, words=12, longest=6)

    def train(self, name, model, settings, corpus=None, bfloat16=True):
        """Returns the finished model's folder."""
        corpus, results, before = corpus or self.corpus, self.folder / name, Path.cwd()
        results.mkdir(exist_ok=True)
        os.chdir(results)
        try:
            with mock.patch.dict(os.environ, {BFLOAT16_VARIABLE: "1" * bfloat16}):
                train.main(
                    **{"data": corpus / "binarized", "valid": corpus / "valid.pairs", "language": "en", "text": Text()},
                    **{"seed": 1, "system": "vanilla", "cache": self.folder / "cache", "checkpoint_minutes": 10},
                    **self.device._asdict(),
                    model=model,
                    training=Training(**{"keep_best": 1} | settings).with_shares_in_steps(),
                )
        finally:
            os.chdir(before)
        return results / "models/vanilla/seed-1"

    @cached_property
    def trained_model(self):
        settings = {"steps": 150, "tokens_per_step": 400, "clip_norm": 1, "validate_every": "50%"}
        return self.train("auto", as_in_auto(SMALL), AUTO | settings)
