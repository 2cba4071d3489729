"""Exporting a scored `starter-cpu`. `$RELEASE` names an earlier `sgcl`, which trains and exports the same."""

import os
from functools import partial

from benchmarks.speed.bench import Bench
from benchmarks.speed.comparing import BASELINE, OURS, Row, compared, in_turn, time_and_memory
from benchmarks.speed.measuring import shell

_TARGETS = {"model": 5, "transformers": 3}


def rows(bench: Bench, repeats: int) -> list[Row]:
    sets, steps = {name: bench.multi30k[name] for name in ("valid", "test")}, bench.scaled(1400, least=30)
    settings = {"systems": ["vanilla"], "bpe": {"model": "sentencepiece"}, "training": {"steps": steps}}
    folder = bench.workspace("exporting", sets, "starter-cpu", **settings).folder
    programs = {OURS: "sgcl"} | ({BASELINE: "$RELEASE"} if os.environ.get("RELEASE") else {})
    for name, program in programs.items():
        shell(f"{program} run experiment.yaml evaluate --results {name}", folder)
    found = []
    for form, target in _TARGETS.items():
        stage, export = f"`sgcl export --format {form}`", f"export experiment.yaml --format {form} --out out --results"
        lines = {name: f"rm -rf out; {program} {export} {name}" for name, program in programs.items()}
        runs = in_turn({name: partial(shell, line, folder) for name, line in lines.items()}, repeats)
        if BASELINE in runs:
            found.append(compared(stage, target, runs))
        else:
            found.append(Row(stage, f"{target}x", "no `$RELEASE`", met=True, ours=time_and_memory(runs[OURS])))
    return found
