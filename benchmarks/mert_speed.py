"""Time and memory of `sgcl mert`, `score` and `compare`, beside the first release and sacreBLEU.

    python -m benchmarks.mert_speed FOLDER --nbest LISTS --ref REFERENCES --text FILE...

The lists are repeated to 2,000 sentences with 15 features and 2% noise. The lines of the text files are spliced into
references, of which the translations have 30% wrong words. All lines are distinct, so that no cache of lines helps.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
from tabulate import tabulate

from benchmarks.speed.bench import RECIPE
from benchmarks.speed.comparing import in_turn
from benchmarks.speed.corpus import distinct_pairs
from benchmarks.speed.measuring import Cost, measure
from sgcl.corpus.reading import read_lines
from sgcl.mert import Lists, read_lists
from sgcl.mert.kbest.list_files import write_lists
from sgcl.runtime.atomic import write_lines

RELEASE = "69446d0"
SENTENCES, FEATURES = 2000, 15
SGCL = [str(Path(sys.executable).with_name("sgcl"))]
MERT = [*SGCL, "mert", "--nbest", "nbest", "--ref", "reference", "--tokenize", "none", "--out", "weights", "--json"]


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


def write_translations(folder: Path, real: list[str], count: int) -> None:
    rng, references = random.Random(1), [line for line, _ in distinct_pairs([(line, line) for line in real], count)]
    write_lines(folder / "reference", references)
    sentences = [line.split() for line in references]
    for name in ("baseline", "system"):
        damaged = (
            " ".join(rng.choice(sentences[number - 1]) if rng.random() < 0.3 else word for word in words)
            for number, words in enumerate(sentences)
        )
        write_lines(folder / name, damaged)


class Commands:
    def __init__(self, folder: Path) -> None:
        self.folder, self.outputs = folder, {}

    def timed(self, name: str, command: list[str], variables: dict[str, str] | None = None) -> Callable[[], Cost]:
        def run() -> Cost:
            cost = measure(command, self.folder, os.environ | (variables or {}))
            self.outputs[name] = (self.folder / "output.txt").read_text()
            return cost

        return run

    def json(self, name: str) -> dict:
        return json.loads((output := self.outputs[name])[output.index("{") :])

    def rows(self, title: str, contenders: dict[str, list], repeats: int) -> Iterator[list]:
        """A contender is a command, and perhaps its variables. The ratios are to the first."""
        runs = in_turn({name: self.timed(name, *given) for name, given in contenders.items()}, repeats)
        ours = [median(column) for column in zip(*next(iter(runs.values())), strict=True)]
        for name, costs in runs.items():
            wall, cpu, megabytes = (median(column) for column in zip(*costs, strict=True))
            yield [title, name, cpu, wall, round(megabytes), cpu / ours[1], wall / ours[0]]


def mert_rows(arguments: argparse.Namespace) -> Iterator[list]:
    (release := arguments.folder / "release").mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
    contenders = {"sgcl": [MERT], "the first release": [MERT, {"PYTHONPATH": str(release.absolute())}]}
    for candidates in (1, 100, 1000):
        commands = Commands(arguments.folder / str(candidates))
        if not (commands.folder / "reference").exists():
            write_candidates(
                commands.folder, read_lists(arguments.nbest), [*read_lines(arguments.ref)], max(2, candidates)
            )
        chosen = {"sgcl": [MERT]} if candidates == 1000 else contenders
        rows = list(
            commands.rows(f"mert, {candidates:,} candidates", chosen, arguments.repeats if candidates == 100 else 1)
        )
        # The shortest lists only make both compile.
        if candidates > 1:
            yield from rows
            for name in chosen:
                report = commands.json(name)
                print(
                    f"{candidates:,} candidates, {name}: BLEU {report['bleu_after']:.3f}, seconds {report['seconds']}"
                )


def score_rows(arguments: argparse.Namespace) -> Iterator[list]:
    commands = Commands(arguments.folder / "score")
    write_translations(commands.folder, [line for path in arguments.text for line in read_lines(path)], 100_000)
    contenders = {
        "sgcl": [[*SGCL, "score", "--hyp", "system", "--ref", "reference"]],
        "a sacreBLEU loop": [[sys.executable, str(RECIPE / "score.py"), "system", "reference"]],
    }
    yield from commands.rows("score, 100,000 lines", contenders, arguments.repeats)
    assert len(set(commands.outputs.values())) == 1, "the scores differ"


def compare_rows(arguments: argparse.Namespace) -> Iterator[list]:
    commands = Commands(arguments.folder / "compare")
    write_translations(commands.folder, [line for path in arguments.text for line in read_lines(path)], 10_000)
    theirs = [sys.executable, "-m", "sacrebleu", "reference", "-i", "baseline", "system", "--paired-bs", "--quiet"]
    contenders = {
        "sgcl": [[*SGCL, "compare", "--ref", "reference", "baseline", "system", "--json"]],
        # As JSON, sacreBLEU fails to print chrF's interval.
        "sacreBLEU, BLEU and chrF": [[*theirs, "--metrics", "bleu", "chrf", "--format", "text"]],
        "sacreBLEU, BLEU alone": [theirs],
    }
    yield from commands.rows("compare, 10,000 lines", contenders, arguments.repeats)
    ours, expected = (json.loads(commands.outputs[name])[1] for name in ("sgcl", "sacreBLEU, BLEU alone"))
    assert (ours["bleu"], ours["p_bootstrap"]) == (expected["BLEU"]["score"], expected["BLEU"]["p_value"])


def main() -> None:
    stages = {"mert": mert_rows, "score": score_rows, "compare": compare_rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nbest", type=Path, required=True)
    parser.add_argument("--ref", type=Path, required=True)
    parser.add_argument("--text", type=Path, nargs="+", required=True)
    parser.add_argument("--commands", nargs="+", choices=stages, default=list(stages))
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    rows = [row for name in arguments.commands for row in stages[name](arguments)]
    print(tabulate(rows, ["", "", "CPU s", "wall s", "MB", "CPU ratio", "wall ratio"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
