"""The audit's time and memory as the corpus grows, and beside OpusFilter with eflomal and a language filter.

    python benchmarks/audit_speed.py SOURCE TARGET FOLDER [--pairs 29000 200000 2000000] [--peers VENV]

A corpus of more pairs than the given one repeats it, with an invented name before both sides of each repeat, so that
the pairs are distinct and the vocabulary keeps growing. VENV holds opusfilter, eflomal and py3langid 0.3,
since OpusFilter cannot load 0.4. All runs on one thread, and the first, untimed audit compiles the kernels.
"""

import argparse
import json
import os
import sys
from itertools import cycle, islice
from pathlib import Path

from scale import PROJECTED_PAIRS, word
from speed.measuring import measure
from tabulate import tabulate

from sgcl.corpus.reading import read_lines
from sgcl.runtime.atomic import write_lines

AUDIT = [sys.executable, "-c", "import sys; from sgcl.cli.main import main; sys.exit(main())", "audit"]
AUDIT += ["in.en", "in.de", "--languages", "en", "de", "--out", "audit", "--threads", "1"]
VARIABLES = os.environ | {"OMP_NUM_THREADS": "1"}


def write_corpus(files: list[Path], folder: Path, pairs: int) -> None:
    for file, language in zip(files, ("en", "de"), strict=True):
        lines = list(read_lines(file))
        numbered = enumerate(islice(cycle(lines), pairs))
        write_lines(
            folder / f"in.{language}", (f"{word(n).title()}: {t}" if n >= len(lines) else t for n, t in numbered)
        )


def opusfilter_config() -> str:
    tokenizers = {"src_tokenizer": ["moses", "en"], "tgt_tokenizer": ["moses", "de"]}
    filters = [{"WordAlignFilter": tokenizers}, {"LangidFilter": {"languages": ["en", "de"], "thresholds": [0, 0]}}]
    # One step aligns the whole corpus once. Training priors first, as OpusFilter's manual advises, would take longer.
    step = {"type": "score", "parameters": {"inputs": ["in.en", "in.de"], "output": "scores.jsonl", "filters": filters}}
    return json.dumps({"common": {"output_directory": ".", "chunksize": PROJECTED_PAIRS}, "steps": [step]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs=2)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, nargs="+", default=[29_000, 200_000, 2_000_000])
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--peer-pairs", type=int, default=200_000, help="the largest corpus that OpusFilter gets")
    arguments = parser.parse_args()
    folder, rows, audits = arguments.folder, [], []
    write_corpus(arguments.files, folder, 300)
    measure(AUDIT, folder, VARIABLES)
    for pairs in arguments.pairs:
        write_corpus(arguments.files, folder, pairs)
        audits.append((pairs, cost := measure(AUDIT, folder, VARIABLES)))
        rows.append(["sgcl audit", pairs, cost.cpu_seconds, cost.megabytes])
        if arguments.peers and pairs <= arguments.peer_pairs:
            (folder / "opusfilter.yaml").write_text(opusfilter_config())
            command = [str(arguments.peers.resolve() / "bin/opusfilter"), "--overwrite", "opusfilter.yaml"]
            cost = measure(command, folder, VARIABLES)
            rows.append(["OpusFilter", pairs, cost.cpu_seconds, cost.megabytes])
    if len(audits) > 1:
        (small, before), (large, after) = audits[-2:]
        further = (PROJECTED_PAIRS - large) / (large - small)
        projected = [last + (last - first) * further for first, last in zip(before[1:], after[1:], strict=True)]
        rows.append(["sgcl audit, projected", PROJECTED_PAIRS, *projected])
    print(tabulate(rows, ["program", "pairs", "CPU seconds", "peak MB"], floatfmt=".1f", intfmt=","))


if __name__ == "__main__":
    main()
