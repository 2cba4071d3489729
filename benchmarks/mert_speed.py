"""Time and memory of `sgcl mert` and `sgcl rerank`, as whole commands, beside the last release.

    python -m benchmarks.mert_speed FOLDER --nbest LISTS --ref REFERENCES

The lists are repeated to 2,000 sentences with 15 features and 2% noise. All lines are distinct, so that no cache of
lines helps.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np
from tabulate import tabulate

from benchmarks.speed.measuring import measure
from sgcl.corpus.reading import read_lines
from sgcl.mert import Lists, read_lists
from sgcl.mert.kbest.list_files import write_lists
from sgcl.runtime.atomic import write_lines

RELEASE = "b516251"
SENTENCES, FEATURES = 2000, 15
SGCL = str(Path(sys.executable).with_name("sgcl"))
MERT = [SGCL, "mert", "--nbest", "nbest", "--ref", "reference", "--tokenize", "none", "--out", "weights", "--json"]
RERANK = [SGCL, "rerank", "--nbest", "nbest", "--weights", "weights"]


def write_candidates(folder: Path, real: Lists, references: list[str], candidates: int) -> None:
    rng = np.random.default_rng(1)
    originals = np.arange(SENTENCES) % real.sentence_count
    rows = np.concatenate([np.resize(np.flatnonzero(real.sentences == number), candidates) for number in originals])
    features = real.features[rows][:, np.arange(FEATURES) % len(real.labels)]
    features *= rng.normal(1, 0.02, features.shape)
    sentences = np.repeat(np.arange(SENTENCES), candidates)
    texts = [f"s{place // candidates} {real.texts[row]} c{place % candidates}" for place, row in enumerate(rows)]
    write_lists(folder / "nbest", Lists(sentences, texts, features.round(4), ["F0"] * FEATURES), np.ones(FEATURES))
    write_lines(folder / "reference", (f"s{number} {references[real]} end" for number, real in enumerate(originals)))


def figures(folder: Path, variables: dict[str, str], seed: int) -> list[float]:
    (folder / "weights").unlink(missing_ok=True)
    tuning = measure([*MERT, "--seed", str(seed)], folder, variables)
    report = json.loads((output := (folder / "output.txt").read_text())[output.index("{") :])
    return [*tuning, report["bleu_after"], measure(RERANK, folder, variables).seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nbest", type=Path, required=True)
    parser.add_argument("--ref", type=Path, required=True)
    parser.add_argument("--candidates", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    (release := arguments.folder.absolute() / "release").mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
    contenders = {"sgcl": dict(os.environ), RELEASE: os.environ | {"PYTHONPATH": str(release)}}
    runs: dict[str, list] = {}
    # The shortest lists only make both compile.
    for candidates, seeds in ((2, 1), (arguments.candidates, arguments.seeds)):
        folder, runs = arguments.folder / str(candidates), {name: [] for name in contenders}
        write_candidates(folder, read_lists(arguments.nbest), [*read_lines(arguments.ref)], candidates)
        for seed, name in product(range(1, seeds + 1), contenders):
            runs[name].append(figures(folder, contenders[name], seed))
    rows = [[name, *map(mean, zip(*by_seed, strict=True))] for name, by_seed in runs.items()]
    print(tabulate(rows, ["", "mert, s", "CPU s", "MB", "BLEU", "rerank, s"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
