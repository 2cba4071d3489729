"""The BLEU that the audit wins back, beside dropping exactly the labelled noise, and beside OpusFilter.

    python benchmarks/audit_bleu.py DATA MIXED FOLDER [--peers VENV] [-- OPTIONS OF sgcl run]

MIXED holds train.*, news.* and the label of each training pair in kinds.txt.
VENV holds opusfilter. The same command goes on after an interruption.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from sgcl.corpus.reading import read_lines
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.runtime.atomic import write_lines

SGCL = Path(sys.executable).with_name("sgcl")
CORPORA = "train", "news"


def experiment(data: Path, mixed: Path) -> dict:
    def sides(stem: Path, ending: str = "") -> dict[str, str]:
        return {"source": f"{stem}.en{ending}", "target": f"{stem}.de{ending}"}

    return {
        "extends": "starter-cpu",
        "systems": ["cleaned", "repaired", "fixed", "filtered"],
        "seeds": [1, 2, 3],
        "training": {"steps": 700, "validate_every": "25%"},
        "data": {
            "source": "en",
            "target": "de",
            "train": [{"name": name, **sides(mixed / name)} for name in CORPORA],
            "valid": sides(data / "multi30k/val", ".gz"),
            "test": {"test2016": sides(data / "multi30k/test_2016_flickr", ".gz")},
        },
    }


def dropped_by_opusfilter(mixed: Path, folder: Path, peers: Path) -> list[bool]:
    """With the filters and thresholds that `opusfilter-autogen` finds by its default method."""
    sides = [[line for name in CORPORA for line in read_lines(mixed / f"{name}.{code}")] for code in ("en", "de")]
    if not all((folder / f"work/filtered.{code}.gz").exists() for code in ("en", "de")):
        for code, lines in zip(("en", "de"), sides, strict=True):
            write_lines(folder / f"all.{code}", lines)
        options = ["--files", "all.en", "all.de", "--langs", "en", "de", "--scripts", "Latin", "Latin"]
        subprocess.run([peers / "bin/opusfilter-autogen", *options, "-o", "config.yaml"], cwd=folder, check=True)
        subprocess.run([peers / "bin/opusfilter", "config.yaml"], cwd=folder, check=True)
    kept = set(zip(*(read_lines(folder / f"work/filtered.{code}.gz") for code in ("en", "de")), strict=True))
    return [pair not in kept for pair in zip(*sides, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "mixed", "folder", "--peers"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("options", nargs="*")
    arguments = parser.parse_intermixed_args()
    folder, mixed = arguments.folder, arguments.mixed
    settings = experiment(arguments.data, mixed)
    news = [False] * len(list(read_lines(mixed / "news.en")))
    dropped = {"labelled": [*(kind != "clean" for kind in read_lines(mixed / "kinds.txt")), *news]}
    if arguments.peers:
        dropped["opusfilter"] = dropped_by_opusfilter(mixed, folder / "opusfilter", arguments.peers)
    write_lines(folder / "mixed.yaml", [json.dumps(settings, indent=2)])
    subprocess.run([SGCL, "run", "mixed.yaml", "data"], cwd=folder, check=True)
    lines, settings["own_systems"] = kept_lines(folder / "results/mixed/binarized"), {}
    for name, marks in dropped.items():
        write_lines(folder / f"{name}.txt", (str(int(mark)) for mark in marks))
        # The share is one of the pairs that cleaning has left.
        share = float(np.array(marks)[lines - 1].mean())
        settings["own_systems"][name] = {"file": f"{name}.txt", "schedule": "filter", "drop": share}
    write_lines(folder / "mixed.yaml", [json.dumps(settings, indent=2)])
    sys.exit(subprocess.call([SGCL, "run", "mixed.yaml", *arguments.options], cwd=folder))


if __name__ == "__main__":
    main()
