"""What all stages share: the data, the settings, and the commands of sgcl and of the recipe."""

import functools
import json
import math
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.speed.comparing import BASELINE, WITH_ALLOCATOR
from benchmarks.speed.measuring import Cost, measure
from sgcl.config.experiment import Experiment
from sgcl.config.files.loading import load_experiment
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_pairs
from sgcl.results import layout
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.model_environment import interpreter_for, process_variables

PRESET = "multi30k-cpu"
RECIPE, PROBE = Path(__file__).with_name("recipe"), Path(__file__).with_name("probe.py")
_SGCL = str(Path(sys.executable).with_name("sgcl"))
_TRANSFORMER_BASE = {
    "bpe": {"merges": 32000},
    "model": {"layers": 6, "width": 512, "feed_forward": 2048, "heads": 8, "dropout": 0.2, "pre_norm": False},
    "training": {"steps": 4000, "tokens_per_step": 16384, "learning_rate": 5e-4, "warmup": "25%"},
}
# The hand-written recipe has Moses' tokens, and translates whole lines in float32.
_LIKE_THE_RECIPE = {"text": {"reversible": False, "marks": False}, "evaluation": {"bare": True, "precision": "float32"}}
Pairs = Sequence[tuple[str, str]]


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@dataclass(frozen=True)
class Bench:
    folder: Path
    mirror: Path | None
    trained: Path | None
    cores: int
    gpu: bool
    size: float
    budget: float

    @property
    def jobs(self) -> int:
        """Model jobs side by side. A small model uses the CPU best as jobs of one thread."""
        return 1 if self.gpu else self.cores

    @property
    def python(self) -> Path:
        return interpreter_for(Machine(gpus=int(self.gpu)))

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.size))

    @functools.cached_property
    def multi30k(self) -> dict[str, Pairs]:
        files = {"train": "corpus/train.pairs", "valid": "corpus/valid.pairs", "test": "corpus/test2016.pairs"}
        mirror = ["--mirror", str(self.mirror)] if self.mirror else []
        measure([_SGCL, "run", PRESET, *files.values(), "--results", "real", *mirror], self.folder)
        read = {name: read_pairs(self.folder / "real" / PRESET / file) for name, file in files.items()}
        return {name: [(pair.source, pair.target) for pair in pairs] for name, pairs in read.items()}

    def workspace(
        self,
        name: str,
        sets: dict[str, Pairs],
        preset: str = PRESET,
        languages: tuple[str, str] = ("en", "de"),
        **settings: Any,
    ) -> "Workspace":
        """Sets that are not given are the start of Multi30k's: as much as `size` says, and little to validate on."""
        real, folder, (source, target) = self.multi30k, self.folder / name, languages
        train = real["train"][: self.scaled(len(real["train"]))]
        for set_name, pairs in (
            {"train": train, "valid": real["valid"][:20], "test": real["test"][:20]} | sets
        ).items():
            for side, language in enumerate(languages):
                write_lines(folder / f"{set_name}.{language}", (pair[side] for pair in pairs))
        train_files, valid, test = ({"source": f"{part}.{source}", "target": f"{part}.{target}"} for part in real)
        data = {"source": source, "target": target, "train": train_files, "valid": valid, "test": {"test": test}}
        # A given number of threads would also hold for `auto`'s translating.
        machine = {"gpus": 1, "threads": self.cores} if self.gpu else {"gpus": 0}
        base = {"extends": preset, "data": data, "machine": machine, "seeds": [1]}
        base |= _LIKE_THE_RECIPE if preset == PRESET else {}
        write_json(folder / "base.yaml", base | (_TRANSFORMER_BASE if self.gpu else {}))
        write_json(folder / "experiment.yaml", {"extends": "base.yaml", "name": name, **settings})
        return Workspace(self, folder)


@dataclass(frozen=True)
class Workspace:
    """A corpus and its experiment file, on which both sgcl and the recipe run."""

    bench: Bench
    folder: Path

    @property
    def results(self) -> Path:
        return self.folder / "results" / self.folder.name

    @property
    def by_hand(self) -> Path:
        return self.folder / "by-hand"

    @functools.cached_property
    def settings(self) -> Experiment:
        return load_experiment([self.folder / "experiment.yaml"], [])

    def forget(self, *parts: str) -> None:
        """From the store too, or the next run would be timed for putting them back."""
        for part in parts:
            for folder in (self.results, self.results / layout.STORE):
                shutil.rmtree(folder / part, ignore_errors=True)

    def sgcl(self, *words: str, variables: dict[str, str] | None = None, status: int = 0) -> Cost:
        command = [_SGCL, "run", "experiment.yaml", "--cores", str(self.bench.cores), *words]
        return measure(command, self.folder, {**os.environ, **(variables or {})}, status)

    def probed(self, *words: str, status: int = 0, **probe: str) -> tuple[Cost, list[dict]]:
        """`sgcl` with the probe in each training, and the notes of those."""
        python, interpreter = shlex.quote(str(self.bench.python)), self.folder / "probing-python"
        probing = f'case "$5" in */settings/train.*) exec {python} {shlex.quote(str(PROBE))} "$@" ;; esac'
        write_lines(interpreter, ["#!/bin/sh", probing, f'exec {python} "$@"'])
        interpreter.chmod(0o755)
        words = (*words, "--set", f"machine.interpreter={json.dumps(str(interpreter))}")
        return self.with_notes(lambda notes: self.sgcl(*words, variables=notes | probe, status=status))

    def with_notes(self, run: Callable[[dict[str, str]], Cost]) -> tuple[Cost, list[dict]]:
        notes = emptied(self.folder / "notes")
        return run({"PROBE_NOTES": str(notes)}), [json.loads(file.read_text()) for file in notes.iterdir()]

    def recipe(self, script: str, allocator: bool = False, **more: str) -> Cost:
        """Runs shell commands in an emptied `by_hand`."""
        bench = self.bench
        variables = process_variables(Machine().cache_folder) if allocator else dict(os.environ)
        # fairseq's own commands need this to open a checkpoint.
        variables["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
        folders = [RECIPE, Path(sys.executable).parent, bench.python.parent, variables["PATH"]]
        variables |= {"PATH": os.pathsep.join(map(str, folders)), "RAW": str(self.folder), **more}
        variables |= {name: str(value) for name, value in self._recipe_settings().items()}
        return measure(["bash", "-euc", script], emptied(self.by_hand), variables)

    def _recipe_settings(self) -> dict[str, Any]:
        bench, settings, model = self.bench, self.settings, self.settings.model
        training = settings.training.with_shares_in_steps()
        batches = math.ceil(training.tokens_per_step / training.batch_tokens)
        flags = [
            f"--arch transformer --share-all-embeddings --dropout {model.dropout}",
            f"--criterion label_smoothed_cross_entropy --label-smoothing {training.label_smoothing}",
            f"--optimizer adam --adam-betas (0.9,0.98) --lr {training.learning_rate}",
            f"--lr-scheduler polynomial_decay --total-num-update {training.steps}"
            if training.decay == "linear"
            else "--lr-scheduler inverse_sqrt --warmup-init-lr 0",
            f"--warmup-updates {training.warmup} --log-format simple --distributed-world-size 1",
            f"--max-tokens {training.tokens_per_step // batches} --update-freq {batches}",
        ]
        for half in ("encoder", "decoder"):
            flags += [
                f"--{half}-layers {model.layers} --{half}-embed-dim {model.width}",
                f"--{half}-ffn-embed-dim {model.feed_forward} --{half}-attention-heads {model.heads}",
                f"--{half}-normalize-before" * model.pre_norm,
            ]
        # With every core busy, a loader process only adds work; and only a GPU gains by rounding batches down.
        on_cpu = "--cpu --num-workers 0 --required-batch-size-multiple 1"
        return {
            "CORES": bench.cores,
            "JOBS": bench.jobs,
            "OMP_NUM_THREADS": settings.machine.threads,
            "MERGES": settings.bpe.merges,
            "DEVICE_FLAGS": "--fp16" if bench.gpu else on_cpu,
            "DECODING_TOKENS": 32000 if bench.gpu else 8000,
            "TRAINING_FLAGS": " ".join(flags),
            "STEPS": training.steps,
            "VALIDATE_EVERY": training.validate_every,
            "KEEP_BEST": training.keep_best,
            "OPENING_PHASES": " ".join(
                map(str, settings.curriculum.fixed.opening_phases(settings.curriculum.subsets, training.steps))
            ),
            "BEAM": settings.evaluation.beam,
        }


def both_baselines(run: Callable[[bool], Cost]) -> dict[str, Callable[[], Cost]]:
    """`run` is told whether to use our allocator settings."""
    return {BASELINE: functools.partial(run, False), WITH_ALLOCATOR: functools.partial(run, True)}
