"""Exporting and translating with `starter-cpu`, as whole processes. Ratios are of CPU time.

`$RELEASE` names an earlier `sgcl`, which then trains and exports the same experiment.
"""

import json
import os
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Any

import sacrebleu

from benchmarks.speed.bench import RECIPE, Bench, emptied
from benchmarks.speed.comparing import BASELINE, OURS, Row, Runs, compared, in_turn, time_and_memory
from benchmarks.speed.measuring import Cost, measure
from sgcl.config.machine import Machine
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_environment import process_variables

LINES, GROWTH, LINES_OF_FILE, PEER_BATCH = 10_000, 10, 20, 32
_SGCL = shlex.quote(str(Path(sys.executable).with_name("sgcl")))
_TRANSLATOR = "import sys, sgcl; sgcl.Translator('model').translate(sys.stdin.read().splitlines())"


def rows(bench: Bench, repeats: int) -> list[Row]:
    real, steps = bench.multi30k, bench.scaled(1400, least=30)
    settings = {"systems": ["vanilla"], "bpe": {"model": "sentencepiece"}, "training": {"steps": steps}}
    folder = bench.workspace(
        "translating", {name: real[name] for name in ("valid", "test")}, "starter-cpu", **settings
    ).folder
    _shell(folder, f"{_SGCL} run experiment.yaml evaluate")
    if os.environ.get("RELEASE"):
        _shell(folder, "$RELEASE run experiment.yaml evaluate --results released")
    lines = [source for source, _ in real["train"][: bench.scaled(LINES, least=GROWTH)]]
    return [*exporting(folder, repeats), *translating(bench, folder, lines, repeats)]


def exporting(folder: Path, repeats: int) -> list[Row]:
    """It leaves the exports `model` and `transformers` in `folder`."""
    found = []
    for form, target in {"model": 5, "transformers": 3}.items():
        export = f"export experiment.yaml --format {form} --out"
        commands = {OURS: f"rm -rf {form}; {_SGCL} {export} {form}"}
        if os.environ.get("RELEASE"):
            commands[BASELINE] = f"rm -rf old-{form}; $RELEASE {export} old-{form} --results released"
        found.append(_row(f"`sgcl export --format {form}`", target, _timed(folder, commands, repeats)))
    return found


def translating(bench: Bench, folder: Path, lines: list[str], repeats: int) -> list[Row]:
    python, cache = shlex.quote(sys.executable), Machine().cache_folder
    peer = shlex.join(map(str, [bench.python, RECIPE / "generate.py", "transformers", cache, PEER_BATCH]))
    options = "--set machine.gpus=1" * bench.gpu
    found = []
    for name, some in {"one line": lines[:1], f"{len(lines):,} lines": lines}.items():
        write_lines(folder / "lines", some)
        commands = {
            OURS: f"{_SGCL} translate model {options} <lines >ours",
            "Translator": f'{python} -c "{_TRANSLATOR}" <lines',
            BASELINE: f"OMP_NUM_THREADS={bench.cores} {peer} <lines >theirs",
        }
        runs = _timed(folder, commands, repeats, process_variables(cache))
        ours, theirs = ((folder / output).read_text().splitlines() for output in ("ours", "theirs"))
        agreement = f"chrF {sacrebleu.corpus_chrf(ours, [theirs]).score:.0f} against transformers' output"
        found.append(_row(f"`sgcl translate`, {name}", 8, runs, condition=agreement, holds=len(ours) == len(some)))
        found.append(_row(f"`Translator`, {name}", 8, runs, "Translator"))
    return [*found, translating_folder(folder, lines, repeats)]


def translating_folder(folder: Path, lines: list[str], repeats: int) -> Row:
    """Half of its files are text, and half are PO."""
    commands = {}
    for count in (len(lines) // GROWTH, len(lines)):
        inputs = emptied(folder / f"folder-{count}")
        for number, start in enumerate(range(0, count, LINES_OF_FILE)):
            some = dict.fromkeys(lines[start : min(count, start + LINES_OF_FILE)])
            entries = (f'msgid {json.dumps(line, ensure_ascii=False)}\nmsgstr ""\n' for line in some)
            write_lines(inputs / f"{number}.{'po' if number % 2 else 'txt'}", entries if number % 2 else some)
        commands[inputs.name] = f"rm -rf drafts; {_SGCL} translate model --input {inputs.name} --output drafts"
    small, large = (min(costs) for costs in _timed(folder, commands, repeats).values())
    time, memory = large.seconds / small.seconds, large.megabytes / (small.megabytes or large.megabytes or 1)
    return Row(
        f"`sgcl translate`, a folder of {len(lines) // GROWTH:,} lines and of {len(lines):,}",
        target=f"grows at most {GROWTH}x",
        measured=f"{time:.1f}x the time, {memory:.1f}x the memory",
        met=max(time, memory) <= GROWTH,
        ours=f"{small.seconds:.1f} and {large.seconds:.1f} s, {large.megabytes / 1000:.2f} GB",
    )


def _shell(folder: Path, command: str, variables: dict[str, str] | None = None) -> Cost:
    cost = measure(["bash", "-ec", command], folder, variables)
    return cost._replace(seconds=cost.cpu_seconds)


def _timed(folder: Path, commands: dict[str, str], repeats: int, of_baseline: dict[str, str] | None = None) -> Runs:
    contenders = {
        name: partial(_shell, folder, command, of_baseline if name == BASELINE else None)
        for name, command in commands.items()
    }
    return in_turn(contenders, repeats)


def _row(stage: str, target: float, runs: Runs, ours: str = OURS, **rest: Any) -> Row:
    if BASELINE in runs:
        return compared(stage, target, runs, ours, **rest)
    return Row(stage, target=f"{target:g}x", measured="no `$RELEASE`", met=True, ours=time_and_memory(runs[ours]))
