"""Trains `auto` and `starter-cpu` on eight real corpora, and prints their scores. Then it tests curricula on Sorbian.

DATA holds `sorbian/` (WMT22's very-low-resource task, with its validation set's odd lines as `valid` and even lines as
`test`), `python-docs-fr/po.tar.xz`, `multi30k/` and `americasnlp/`. The experiments are written to FOLDER, and a second
call goes on where the first has stopped.
"""

import argparse
import subprocess
from pathlib import Path

import sacrebleu

from benchmarks.documents import SGCL, prepare
from sgcl.corpus.pairs import read_pairs
from sgcl.runtime.atomic import read_json, write_json

AMERICAN = ("aym", "gn", "hch", "nah", "shp")
# A curriculum costs the vanilla, its translation of the corpus, and its own training. `longer` spends that on steps.
CURRICULA = {
    "extends": "auto",
    "systems": ["vanilla", "fixed", "dynamic"],
    "seeds": [1, 2, 3],
    "training": {"minutes": 1, "steps": 900},
    "own_systems": {"longer": {"criterion": "none", "restarts": False, "training": {"steps": 2100}}},
}


def corpora(data: Path, manual: Path) -> dict[str, dict]:
    def of(source: str, target: str, folder: str, *stems: str) -> dict:
        train, valid, test = (
            {"source": f"{data}/{folder}/{stem}.{source}.gz", "target": f"{data}/{folder}/{stem}.{target}.gz"}
            for stem in stems
        )
        return {"source": source, "target": target, "train": train, "valid": valid, "test": {"test": test}}

    train, valid, test = ({"file": str(manual / part)} for part in ("train", "faq", "tutorial"))
    return {
        "sorbian": of("de", "dsb", "sorbian", "train", "valid", "test"),
        "manual": {"source": "en", "target": "fr", "train": train, "valid": valid, "test": {"test": test}},
        "multi30k": of("en", "de", "multi30k", "train", "val", "test_2016_flickr"),
        **{
            code: of("es", code, "americasnlp", *(f"{part}.es-{code}" for part in ("train", "dev", "test")))
            for code in AMERICAN
        },
    }


def run(folder: Path, name: str, experiment: dict) -> Path:
    write_json(folder / f"{name}.yaml", experiment)
    subprocess.run([SGCL, "run", f"{name}.yaml", "--cores", "1"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "results" / name


def scores(results: Path) -> str:
    """By sacreBLEU itself. The length counts characters, as a share of the references'."""
    parts = [f"{read_json(results / 'models/vanilla/seed-1/training.json')['device_seconds']:.0f} s"]
    for name in ("valid", "test"):
        references = [pair.target for pair in read_pairs(results / f"corpus/{name}.pairs")]
        lines = (results / f"translations/vanilla/seed-1/{name}.txt").read_text().removesuffix("\n").split("\n")
        lines, references = zip(*(both for both in zip(lines, references, strict=True) if both[1]), strict=True)
        bleu, chrf = (metric(lines, [references]).score for metric in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf))
        length = sum(map(len, lines)) / sum(map(len, references))
        parts.append(f"{name} BLEU {bleu:.2f}, chrF {chrf:.2f}, length {length:.2f}")
    return "; ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=6.5)
    options = parser.parse_args()
    folder = options.folder.absolute()
    if not (folder / "manual").exists():
        prepare(options.data / "python-docs-fr/po.tar.xz", folder / "manual")
    by_name = corpora(options.data.absolute(), folder / "manual")
    for name, data in by_name.items():
        starter = {"extends": "starter-cpu", "systems": ["vanilla"], "data": data}
        print(f"{name}, starter-cpu: {scores(run(folder, f'{name}-starter', starter))}", flush=True)
        auto = {"extends": "auto", "training": {"minutes": options.minutes}, "data": data}
        auto["evaluation"] = {"metric": "chrf" if name in AMERICAN else "bleu"}
        print(f"{name}, auto: {scores(run(folder, name, auto))}", flush=True)
    print((run(folder, "curricula", CURRICULA | {"data": by_name["sorbian"]}) / "comparison.tsv").read_text())


if __name__ == "__main__":
    main()
