"""`python probe.py -m MODULE ...` runs sgcl's or fairseq's trainer, and notes the time and tokens of each update.

The notes go to a file in the folder $PROBE_NOTES. $PROBE_WEIGHTS names a checkpoint to start from, and the process is
killed before the update $PROBE_KILL_AT.
"""

import atexit
import hashlib
import json
import os
import runpy
import signal
import sys
import time
from pathlib import Path

import torch

_, _, module, *words = sys.argv
if module == "sgcl.steps.job":
    from sgcl.nmt.training.fairseq_trainer import RestartingTrainer as Trainer
else:
    from fairseq.trainer import Trainer

started, updates, train_step = time.perf_counter(), [], Trainer.train_step


def noted_train_step(trainer, samples, **options):
    start = time.perf_counter()
    if not updates:
        atexit.register(write_notes, trainer.get_model())
        if checkpoint := os.environ.get("PROBE_WEIGHTS"):
            trainer.get_model().load_state_dict(torch.load(checkpoint, map_location="cpu", weights_only=False)["model"])
    if os.environ.get("PROBE_KILL_AT") == str(len(updates) + 1):
        os.kill(os.getpid(), signal.SIGKILL)
    outcome = train_step(trainer, samples, **options)
    # Mixed precision skips an update that overflows.
    tokens = 0 if outcome is None else sum(sample["ntokens"] for sample in samples if sample)
    updates.append({"start": start, "end": time.perf_counter(), "tokens": tokens})
    return outcome


def write_notes(model):
    seconds = time.perf_counter() - started
    weights = hashlib.sha256(b"".join(tensor.detach().cpu().numpy().tobytes() for tensor in model.parameters()))
    notes = {"words": words, "seconds": seconds, "updates": updates, "weights": weights.hexdigest()}
    Path(os.environ["PROBE_NOTES"], f"{os.getpid()}.json").write_text(json.dumps(notes))


Trainer.train_step = noted_train_step
sys.argv = [module, *words]
runpy.run_module(module, run_name="__main__", alter_sys=True)
