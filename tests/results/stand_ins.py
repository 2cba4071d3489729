"""In place of the trainer and the decoders, so that whole experiments take a second. All else is the real code.

A model's weights are a digest of all that its training was given, and its translations depend on them.
"""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

from sgcl.auto import recipe
from sgcl.auto.choice import Pace
from sgcl.config.weights import step_operations
from sgcl.curriculum.schedules.fixed import FixedSchedule
from sgcl.nmt.decoding import ct2_engine
from sgcl.plan.run_folder import RunFolder
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_process import ModelProcess

STEPS = (10, 20)


def install(ledger, processor="", kill_at=None, speed=1e11, revised_rules=False):
    """The file `ledger` gets a line for each piece of dear work.

    `kill_at` is the number of a rename, counted over all processes, or the name of the file that it would give.
    `speed` is the machine's, in operations a second. With `revised_rules`, `auto` chooses as another release might.
    """
    if revised_rules:
        rules = recipe.training
        recipe.merges, recipe.training = lambda *_: 7, lambda *known: rules(*known) | {"training.clip_norm": 3.0}

    def note(line):
        with ledger.open("a") as file:
            file.write(f"{line}\n")

    def train(job, workers):
        data, folder, model, settings, seed, schedule, *_ = job
        given = [model, settings, seed, schedule.open_pairs().tolist(), schedule.order.subsets.tolist()]
        given += [path.read_bytes() for path in sorted(data.glob("*.bin"))]
        for step in STEPS:
            if not (folder / f"resume-{step}.pt").exists():
                write_lines(folder / f"step-{step}.pt", [_digest(given, step)])
                write_lines(folder / f"resume-{step}.pt", [_digest(given, step)] * 3)
                note(f"train {folder.name} {step}")
        for step in range(1, settings.steps * isinstance(schedule, FixedSchedule)):
            schedule.after_step(step, None)
        schedule.end_phase(settings.steps, "budget")
        write_lines(folder / "early-50.pt", [_digest(given)])
        validations = [{"step": step, "phase": 1, "bleu": step + seed, "chrf": 50 - step} for step in STEPS]
        outcome = {"steps": settings.steps, "ended_by": "budget", "best_steps": STEPS[::-1], "still_improving": False}
        outcome |= {"best_steps_by_chrf": STEPS}
        outcome |= {"target_tokens": 1, "seconds": 1, "versions": {}, "validations": validations}
        return outcome | {"log": [], **schedule.tables()}

    def measure_pace(job, *_):
        _, _, model, settings, *_ = job
        note(f"time {model.width}")
        return Pace(step := step_operations(model, settings, 300) / speed, 3 * step)

    def export(folder, best_steps, data, target):
        target.mkdir()
        for dictionary in data.glob("dict.*.txt"):
            shutil.copyfile(dictionary, target / dictionary.name)
        for dictionary in data.glob("dict.*.txt"):
            shutil.copyfile(dictionary, target / dictionary.name)
        for name, step in zip(["best-1", "best-2", "average"], [*best_steps, best_steps[0]], strict=True):
            shutil.copyfile(folder / f"step-{step}.pt", target / f"{name}.pt")

    def convert(checkpoint, folder, decoding=None):
        folder.mkdir(exist_ok=True)
        shutil.copyfile(checkpoint, folder / "model.bin")

    def beam_search(folder, *_, **__):
        note(f"decode {(weights := (folder / 'model.bin').read_text().strip())}")
        return lambda sources: [[_garbled(source, weights + processor)] for source in sources]

    def ask(process, method, checkpoints=(), beam=0, decoding=None, sources=()):
        if method == "load_checkpoints":
            process.weights = f"{checkpoints[0].read_text()}{beam}"
        return [[(" ".join(_garbled(source.split(), process.weights)), -1)] for source in sources]

    modules = {
        "training.loop": {"Job": lambda *parts: parts, "train": train},
        "training.pace": {"measure_pace": measure_pace},
        "training.checkpoints": {"export": export},
        "training.validators": {"validator_for": lambda *_: None},
    }
    sys.modules.update({f"sgcl.nmt.{name}": SimpleNamespace(**parts) for name, parts in modules.items()})
    read = RunFolder.job
    RunFolder.job = lambda *which: read(*which).model_copy(update={"in_model_environment": False})
    ModelProcess.ask, ct2_engine.convert, ct2_engine.beam_search = ask, convert, beam_search
    if kill_at is not None:
        _kill_at_rename(ledger.with_name("renames"), kill_at)


def _digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _garbled(subwords, weights):
    return [subword for place, subword in enumerate(subwords) if _digest(subwords, place, weights) > "3"]


def _kill_at_rename(counter, moment):
    def counted(rename):
        def die_or_rename(*paths):
            counter.write_text(json.dumps(count := int(counter.read_text()) + 1))
            if moment in (count, Path(paths[-1]).name):
                os._exit(137)
            rename(*paths)

        return die_or_rename

    Path.replace, Path.rename = counted(Path.replace), counted(Path.rename)
