"""`python -m sgcl.nmt.speed_trial FOLDER GPUS THREADS LAUNCHED` prints the seconds of a start, a step and a token.

FOLDER holds a binarized corpus and `trial.json`. LAUNCHED is the time at which this process was started.
"""

import gc
import json
import sys
import time
from pathlib import Path

import numpy as np

from sgcl.config.training import Model, Training
from sgcl.nmt.devices import Device
from sgcl.runtime.atomic import read_json

_SECONDS_OF_STEPS, _ENOUGH_STEPS = 4, 25
# A step of 25,000 tokens would take minutes on a CPU.
_MOST_BATCHES = 2


def measure(folder: Path, device: Device, launched: float) -> tuple[float, float, float]:
    # As in a real step, which imports these without collecting garbage.
    gc.disable()
    from sgcl.nmt.decoding.searching import translate
    from sgcl.nmt.fast.search import greedy_search
    from sgcl.nmt.training.batches import BatchStream, Position
    from sgcl.nmt.training.fairseq_trainer import build_trainer, fairseq_config
    from sgcl.nmt.training.training_pairs import TrainingPairs

    gc.freeze()
    gc.enable()
    given = read_json(folder / "trial.json")
    model, training = Model(**given.get("model", {})), Training(**given.get("training", {}))
    device.prepare_torch()
    config = fairseq_config(folder, folder, model, training, seed=1, workers=1, cuda=device.gpus > 0)
    trainer, pairs = build_trainer(config, device.training_precision), TrainingPairs(folder)
    sizes = pairs.source.sizes, pairs.target.sizes
    stream = BatchStream(sizes, np.arange(len(sizes[0])), training, 1, Position())
    start = time.time() - launched

    # An untrained model seldom ends a sentence, so the tokens are counted.
    sources = [pairs.source.subwords(pair) for batch in stream.next_step()[:_MOST_BATCHES] for pair in batch]
    search, began = greedy_search(trainer.get_model().eval()), time.monotonic()
    tokens = sum(len(found[0].split()) + 1 for found in translate(search, sources, device.decoding_tokens))
    token = (time.monotonic() - began) / tokens

    def step() -> float:
        batches = stream.next_step()
        # Such a training soon has a compiled kernel for each of its shapes.
        for _ in range(1 + (device.training_precision == "bfloat16")):
            began = time.monotonic()
            trainer.train_step([pairs.sample(batch) for batch in batches[:_MOST_BATCHES]])
        return (time.monotonic() - began) * max(1, len(batches) / _MOST_BATCHES)

    step()
    steps, deadline = [step()], time.monotonic() + _SECONDS_OF_STEPS
    while time.monotonic() < deadline and len(steps) < _ENOUGH_STEPS:
        steps.append(step())
    return start, float(np.median(steps)), token


if __name__ == "__main__":
    folder, gpus, threads, launched = sys.argv[1:]
    print(json.dumps(measure(Path(folder), Device(int(gpus), int(threads)), float(launched))))
