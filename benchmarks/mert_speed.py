"""Time and memory of `sgcl mert` on 2,000 sentences with 15 features and 21 starts, at 100 and 1,000 candidates.

    python benchmarks/mert_speed.py FOLDER --nbest LISTS --ref REFERENCES

The given lists are repeated, with 2% noise on the features. Each copy's text is made distinct, so that no cache helps.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from scale import measure
from tabulate import tabulate

from sgcl.corpus.reading import read_lines
from sgcl.mert import Lists, read_lists
from sgcl.mert.list_files import write_lists
from sgcl.runtime.atomic import write_lines

SENTENCES, FEATURES = 2000, 15


def write_input(folder: Path, real: Lists, references: list[str], candidates: int) -> None:
    chance = np.random.default_rng(1)
    originals = np.arange(SENTENCES) % real.sentence_count
    rows = np.concatenate([np.resize(np.flatnonzero(real.sentences == number), candidates) for number in originals])
    features = real.features[rows][:, np.arange(FEATURES) % len(real.labels)]
    features *= chance.normal(1, 0.02, features.shape)
    sentences = np.repeat(np.arange(SENTENCES), candidates)
    texts = [f"s{place // candidates} {real.texts[row]} c{place % candidates}" for place, row in enumerate(rows)]
    write_lists(folder / "nbest", Lists(sentences, texts, features.round(4), ["F0"] * FEATURES), np.ones(FEATURES))
    write_lines(folder / "reference", (f"s{number} {references[real]} end" for number, real in enumerate(originals)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nbest", type=Path, required=True)
    parser.add_argument("--ref", type=Path, required=True)
    parser.add_argument("--candidates", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    sgcl = str(Path(sys.executable).with_name("sgcl"))
    rows = []
    for candidates in arguments.candidates:
        folder = arguments.folder / str(candidates)
        write_input(folder, read_lists(arguments.nbest), list(read_lines(arguments.ref)), candidates)
        for threads in arguments.threads:
            options = f"--nbest nbest --ref reference --tokenize none --out weights --json --threads {threads}"
            cost = measure([sgcl, "mert", *options.split()], folder)
            output = (folder / "output.txt").read_text()
            report = json.loads(output[output.index("{") :])
            rows.append([candidates, threads, *report["seconds"].values(), cost.seconds, cost.megabytes])
            rows[-1].append(report["bleu_after"])
    print(tabulate(rows, ["candidates", "threads", "read s", "optimise s", "all s", "MB", "BLEU"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
