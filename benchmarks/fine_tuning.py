"""The trials of fine-tuning, each of which goes on after an interruption.

    python benchmarks/fine_tuning.py DATA FOLDER adaptation       news from the Multi30k model, by way of transformers
    python benchmarks/fine_tuning.py DATA FOLDER guide MIXED      t5-small's recovery on a sample of labelled noise
    python benchmarks/fine_tuning.py DATA FOLDER size MODEL       a few steps of a model in transformers' format

MIXED holds train.* and the label of each pair in kinds.txt.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

from sgcl.corpus.reading import read_lines
from sgcl.metrics.auc import auc
from sgcl.results.records import Records
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.tables import read_table

SGCL = Path(sys.executable).with_name("sgcl")
SAMPLE = 1500


def sgcl(*words: object) -> None:
    subprocess.run([SGCL, *map(str, words)], check=True)


def run(name: str, settings: dict, *words: str) -> None:
    write_lines(Path(f"{name}.yaml"), [json.dumps(settings, indent=2)])
    sgcl("run", f"{name}.yaml", *words, "--cores", 1)


def sides(stem: Path, ending: str = ".gz") -> dict[str, str]:
    return {"source": f"{stem}.en{ending}", "target": f"{stem}.de{ending}"}


def captions(data: Path) -> dict:
    train, valid, test = (sides(data / "multi30k" / name) for name in ("train", "val", "test_2016_flickr"))
    return {"source": "en", "target": "de", "train": train, "valid": valid, "test": {"multi30k": test}}


def adaptation(data: Path, _: None) -> None:
    from_nothing = {"extends": "starter-cpu", "systems": ["vanilla"], "bpe": {"model": "sentencepiece"}}
    run("captions", from_nothing | {"data": captions(data)}, "summary.tsv")
    if not Path("exported").exists():
        sgcl("export", "captions.yaml", "--format", "transformers", "--out", "exported")

    def news(year: int) -> dict[str, str]:
        return sides(data / f"wmt/plain/newstest{year}", "")

    tests = {"newstest2016": news(2016), **captions(data)["test"]}
    corpus = {
        "source": "en",
        "target": "de",
        "train": [news(2012), news(2014)],
        "hold_out": {"valid": 300},
        "test": tests,
    }
    # Both trainings see as many tokens.
    fine_tuning = {"extends": "fine-tune", "model": {"start_from": "exported"}, "data": corpus}
    fine_tuning |= {
        "training": {"steps": 340, "validate_every": "25%"},
        "sweep": {"training.learning_rate": [1e-3, 4e-3]},
    }
    run("adapted", fine_tuning)
    run("news", from_nothing | {"data": corpus, "training": {"steps": 700, "validate_every": "25%"}}, "summary.tsv")
    sgcl("table", "results/captions", "results/adapted", "results/news")
    first, back = (
        Path(f"results/{name}/translations/{system}/seed-1/multi30k.txt").read_text().splitlines()
        for name, system in (("captions", "vanilla"), ("adapted", "pretrained"))
    )
    print(
        f"After the way through transformers, {sum(map(str.__eq__, first, back))} of {len(first)} lines are the same."
    )


def guide(data: Path, mixed: Path) -> None:
    rows = list(zip(*(read_lines(mixed / name) for name in ("train.en", "train.de", "kinds.txt")), strict=True))
    sources, targets, kinds = zip(*random.Random(1).sample(rows, SAMPLE), strict=True)
    for name, lines in {"sample.en": sources, "sample.de": targets}.items():
        write_lines(Path(name), lines)
    t5 = {"transformers": "google-t5/t5-small", "prefix": "translate English to German:"}
    settings = {"extends": "starter-cpu", "systems": ["vanilla"], "guides": {"t5": t5}}
    settings |= {"recovery": {"guide": "t5", "shards": 1}, "also_rank": ["recovery", {"metric": "chrf"}]}
    run("guided", settings | {"data": captions(data) | {"train": sides(Path("sample"), "")}}, "split")
    for ranking in ("recovery", "recovery-chrf"):
        ranked = read_table(Path(f"results/guided/rankings/{ranking}/seed-1/subsets.tsv"))
        hardness = -np.array([float(row["score"]) for row in ranked])
        labels = np.array([kinds[int(row["line"]) - 1] for row in ranked])
        clean = hardness[labels == "clean"]
        print(f"{ranking}: {len(labels):,} pairs, AUC {auc(hardness[labels != 'clean'], clean):.3f}")
        for kind in sorted(set(labels) - {"clean"}):
            print(f"  {kind}: {(labels == kind).sum()} pairs, {auc(hardness[labels == kind], clean):.3f}")


def size(data: Path, model: Path) -> None:
    corpus = captions(data) | {"valid": None, "hold_out": {"valid": 5}}
    training = {"steps": 4, "warmup": 1, "tokens_per_step": 1024, "validate_every": 4}
    run(
        "size",
        {"extends": "fine-tune", "model": {"start_from": str(model)}, "data": corpus, "training": training},
        "vanilla",
    )
    subprocess.run([SGCL, "doctor", "size.yaml"], check=False)
    for job in ("import_start", "train/vanilla/seed-1"):
        print(job, Records(Path("results/size"), Path()).of(job)[0].usage)


def main() -> None:
    trials = {"adaptation": adaptation, "guide": guide, "size": size}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "folder"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("trial", choices=trials)
    parser.add_argument("more", nargs="?", type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    trials[arguments.trial](arguments.data, arguments.more)


if __name__ == "__main__":
    main()
