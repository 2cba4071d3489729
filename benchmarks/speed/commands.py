"""Each command as a whole process, on an input and on one of ten times its size, and beside its fastest peer.

`translating.py` has the commands that need a good model, and `mert_speed.py` those for k-best lists. The time of `pack`
is that of the network. Ratios are of CPU time, which a busy machine disturbs less.
"""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.bench import RECIPE, Bench, emptied
from benchmarks.speed.comparing import GROWTH, Row, grown, in_turn
from benchmarks.speed.corpus import damaged, distinct_pairs
from benchmarks.speed.measuring import SHELL_PATH, Cost, shell
from sgcl.runtime.atomic import write_json, write_lines

PAIRS = 29_000
# Test sets are smaller than corpora by this factor.
_TO_TEST_SET = 10


class Command(NamedTuple):
    """Lines for the shell. A peer that is not on the path is left out, and `$RELEASE` names an earlier `sgcl`."""

    line: str
    peer: str = ""
    before: str = ""
    """Untimed, before each of the two."""


_SENTENCEPIECE = (
    "import sys, sentencepiece; cut = sentencepiece.SentencePieceProcessor(sys.argv[1]).encode;"
    "sys.stdout.writelines(' '.join(cut(line, out_type=str)) + '\\n' for line in sys.stdin)"
)
# In this order, each finds the results that it needs.
COMMANDS = [
    Command("sgcl --help", "$RELEASE --help"),
    Command("sgcl init new.yaml", before="rm -f new.yaml"),
    Command("sgcl doctor auto.yaml"),
    Command("sgcl run auto.yaml data", before="rm -rf results"),
    Command("sgcl run auto.yaml overlap.tsv -- --forcerun report_overlap"),
    # With a budget of a second, this is the time of auto's choices.
    Command("sgcl run auto.yaml vanilla", before="rm -rf results/auto/{,store/}{models,checkpoints,auto}"),
    Command("sgcl run auto.yaml report", before="sgcl run auto.yaml evaluate; rm -f results/auto/report.html"),
    Command("sgcl run auto.yaml evaluate"),
    Command("sgcl status starter.yaml", "$RELEASE status starter.yaml"),
    Command("sgcl status auto.yaml"),
    Command("sgcl table results/auto"),
    Command("sgcl prune auto.yaml --dry-run"),
    Command(
        "sgcl subwords auto.yaml <train.en",
        f'python -c "{_SENTENCEPIECE}" results/auto/bpe/sentencepiece.source.model <train.en',
    ),
    # OpusFilter needs eflomal, and py3langid 0.3.
    Command("sgcl audit train.en train.de --languages en de --out audit", "opusfilter --overwrite opusfilter.yaml"),
    Command("sgcl score --hyp system.de --ref train.de --lang de", f"python {RECIPE}/score.py system.de train.de"),
    Command(
        "sgcl compare test.1 test.2 --ref test.ref --lang de",
        "sacrebleu test.ref -i test.1 test.2 -m bleu chrf --paired-bs -f text",
    ),
]


def rows(bench: Bench, repeats: int) -> list[Row]:
    folders = [_inputs(bench, bench.scaled(PAIRS) * factor) for factor in (1, GROWTH)]

    def cost(line: str, before: str, folder: Path) -> Cost:
        shell(before, folder)
        return shell(line, folder)

    # The first audit compiles its kernels, and the first look at an experiment asks Snakemake for its jobs.
    shell("sgcl audit train.en train.de --languages en de --out audit", _inputs(bench, 300))
    for folder in folders:
        shell("sgcl status starter.yaml", folder)
    found = []
    for command in COMMANDS:
        has_peer = command.peer and shutil.which(os.path.expandvars(command.peer.split()[0]), path=SHELL_PATH)
        lines = [command.line, command.peer] if has_peer else [command.line]
        contenders = {
            f"{line[:50]}, {folder.name} pairs": partial(cost, line, command.before, folder)
            for line in lines
            for folder in folders
        }
        runs = in_turn(contenders, repeats).values()
        found.append(_row(command, *(Cost(*map(median, zip(*costs, strict=True))) for costs in runs)))
    found[0].note = f"The commands got {bench.scaled(PAIRS):,} pairs, and then {GROWTH} times as many."
    return found


def _row(command: Command, small: Cost, large: Cost, *peer: Cost) -> Row:
    def shown(*costs: Cost) -> str:
        return " and ".join(f"{cost.cpu_seconds:.2f}" for cost in costs) + f" s, {costs[-1].megabytes / 1000:.2f} GB"

    speedups = [
        f"{theirs.cpu_seconds / own.cpu_seconds:.1f}x" for theirs, own in zip(peer, (small, large), strict=False)
    ]
    return grown(
        f"`{command.line}`",
        large.cpu_seconds / small.cpu_seconds,
        small,
        large,
        ours=shown(small, large),
        baseline=f"`{command.peer.split()[0]}`: {shown(*peer)}, so {' and '.join(speedups)}" if peer else "",
    )


def _inputs(bench: Bench, count: int) -> Path:
    folder, pairs = emptied(bench.folder / f"commands/{count}"), distinct_pairs(bench.multi30k["train"], count)
    for name, some in {
        "train": pairs,
        "valid": bench.multi30k["valid"][:5],
        "test": bench.multi30k["test"][:5],
    }.items():
        for side, language in enumerate(("en", "de")):
            write_lines(folder / f"{name}.{language}", (pair[side] for pair in some))
    references = [target for _, target in pairs]
    write_lines(folder / "system.de", damaged(references, seed=1))
    write_lines(folder / "test.ref", references := references[: count // _TO_TEST_SET])
    for seed in (1, 2):
        write_lines(folder / f"test.{seed}", damaged(references, seed))
    train, valid, test = ({"source": f"{name}.en", "target": f"{name}.de"} for name in ("train", "valid", "test"))
    data = {"source": "en", "target": "de", "train": train, "valid": valid, "test": {"test": test}}
    write_json(folder / "auto.yaml", {"extends": "auto", "data": data, "training": {"minutes": 1 / 60}})
    write_json(folder / "starter.yaml", {"extends": "starter-cpu", "data": data})
    (folder / "opusfilter.yaml").write_text(_opusfilter_config(count))
    return folder


def _opusfilter_config(pairs: int) -> str:
    tokenizers = {"src_tokenizer": ["moses", "en"], "tgt_tokenizer": ["moses", "de"]}
    filters = [{"WordAlignFilter": tokenizers}, {"LangidFilter": {"languages": ["en", "de"], "thresholds": [0, 0]}}]
    # One step aligns the whole corpus once. Training priors first, as OpusFilter's manual advises, would take longer.
    options = {"inputs": ["train.en", "train.de"], "output": "scores.jsonl", "filters": filters}
    steps = [{"type": "score", "parameters": options}]
    return json.dumps({"common": {"output_directory": ".", "chunksize": pairs}, "steps": steps})
