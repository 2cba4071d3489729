"""Runs a step, and notes in the file $SPY what the trainer is handed at each update.

$FAULT, such as `update:7`, kills the process inside that call: the 7th update, `save` of a checkpoint, or `check`.
`full-disk:3` makes the third save fail instead, and `stop:7` sends SIGTERM in the 7th update.

Further workers are forked, which spares them the imports, unless $SPAWN is set.
"""

import hashlib
import json
import multiprocessing
import os
import pickle
import runpy
import signal
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import torch

from sgcl.nmt.training.fairseq_trainer import RestartingTrainer as Trainer
from sgcl.nmt.training.validators import TranslationValidator

FORK, calls = multiprocessing.get_context("fork"), Counter()
train_step, save, recovery = Trainer.train_step, torch.save, TranslationValidator.recovery


def is_due(kind):
    calls[kind] += 1
    return os.environ.get("FAULT") == f"{kind}:{calls[kind]}"


def spied_train_step(self, samples, **options):
    rate = self.optimizer.param_groups[0]["lr"]
    outcome = train_step(self, samples, **options)
    if is_due("update"):
        os.kill(os.getpid(), signal.SIGKILL)
    if is_due("stop"):
        os.kill(os.getpid(), signal.SIGTERM)
    weights = b"".join(parameter.detach().numpy().tobytes() for parameter in self.get_model().parameters())
    note = {
        "step": self.get_num_updates(),
        "worker": self.data_parallel_rank,
        "batches": [sample["id"].tolist() for sample in samples],
        "targets": [row[row != 1].tolist() for sample in samples for row in sample["target"]],
        "pair_weights": [weight for sample in samples for weight in sample["weights"].tolist()],
        "learning_rate": rate,
        "adam_steps": int(next(iter(self.optimizer.optimizer.state.values()))["step"]),
        "weights": hashlib.sha256(weights).hexdigest(),
    }
    with Path(os.environ["SPY"]).open("a") as file:
        file.write(json.dumps(note) + "\n")
    return outcome


def spied_save(checkpoint, file):
    save(checkpoint, file)
    if is_due("save"):
        file.truncate(file.tell() // 2)
        os.kill(os.getpid(), signal.SIGKILL)
    if is_due("full-disk"):
        raise OSError(28, "No space left on device")


def spied_recovery(self, *arguments):
    if is_due("check"):
        os.kill(os.getpid(), signal.SIGKILL)
    return recovery(self, *arguments)


Trainer.train_step, torch.save, TranslationValidator.recovery = spied_train_step, spied_save, spied_recovery


def forked(target, args, daemon):
    """The job is pickled all the same, as for a spawned worker."""
    job, *others = args
    return FORK.Process(target=target, args=(pickle.loads(pickle.dumps(job)), *others), daemon=daemon)


if __name__ == "__main__":
    if not os.environ.get("SPAWN"):
        multiprocessing.get_context = lambda _: SimpleNamespace(Process=forked)
    sys.exit(runpy.run_path(str(Path(__file__).parents[3] / "tools/run_step.py"))["run"](sys.argv[1:]))
