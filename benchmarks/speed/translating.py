"""Translating with the model of the stage `auto`, as whole processes, beside transformers on the same cores."""

import json
import shlex
from functools import partial
from pathlib import Path

import sacrebleu

from benchmarks.speed.auto import experiment_on_multi30k
from benchmarks.speed.bench import RECIPE, Bench, emptied
from benchmarks.speed.comparing import BASELINE, GROWTH, OURS, Row, Runs, compared, grown, in_turn
from benchmarks.speed.measuring import shell
from sgcl.config.machine import Machine
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_environment import process_variables

LINES, LINES_OF_FILE, PEER_BATCH = 10_000, 20, 32
_TRANSLATOR = "import sys, sgcl; sgcl.Translator('model').translate(sys.stdin.read().splitlines())"


def rows(bench: Bench, repeats: int) -> list[Row]:
    folder, cache = experiment_on_multi30k(bench), Machine().cache_folder
    shell("sgcl run experiment.yaml evaluate", folder)
    for form in ("model", "transformers"):
        shell(f"rm -rf {form}; sgcl export experiment.yaml --format {form} --out {form}", folder)
    lines = [source for source, _ in bench.multi30k["train"][: bench.scaled(LINES, least=GROWTH)]]
    peer = shlex.join(map(str, [bench.python, RECIPE / "generate.py", "transformers", cache, PEER_BATCH]))
    options = "--set machine.gpus=1" * bench.gpu
    found = []
    for name, some in {"one line": lines[:1], f"{len(lines):,} lines": lines}.items():
        write_lines(folder / "lines", some)
        commands = {
            OURS: f"sgcl translate model {options} <lines >ours",
            "Translator": f'python -c "{_TRANSLATOR}" <lines',
            BASELINE: f"OMP_NUM_THREADS={bench.cores} {peer} <lines >theirs",
        }
        runs = _timed(folder, commands, repeats, process_variables(cache))
        ours, theirs = ((folder / output).read_text().splitlines() for output in ("ours", "theirs"))
        agreement = f"chrF {sacrebleu.corpus_chrf(ours, [theirs]).score:.0f} against transformers' output"
        found.append(compared(f"`sgcl translate`, {name}", 8, runs, condition=agreement, holds=len(ours) == len(some)))
        found.append(compared(f"`Translator`, {name}", 8, runs, "Translator"))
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
        commands[inputs.name] = f"rm -rf drafts; sgcl translate model --input {inputs.name} --output drafts"
    small, large = (min(costs) for costs in _timed(folder, commands, repeats).values())
    return grown(
        f"`sgcl translate`, a folder of {len(lines) // GROWTH:,} lines and of {len(lines):,}",
        large.seconds / small.seconds,
        small,
        large,
        ours=f"{small.seconds:.1f} and {large.seconds:.1f} s, {large.megabytes / 1000:.2f} GB",
    )


def _timed(folder: Path, commands: dict[str, str], repeats: int, of_baseline: dict[str, str] | None = None) -> Runs:
    contenders = {
        name: partial(shell, command, folder, of_baseline if name == BASELINE else None)
        for name, command in commands.items()
    }
    return in_turn(contenders, repeats)
