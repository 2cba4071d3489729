"""How the archives beside this file were made: `python tests/released/make.py SGCL ARCHIVE`.

SGCL is the command of an installed release. It runs some tiny experiments on generated text, exports their models,
and translates with each. An archive is never made again, since it stands for what users have stored.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

FOLDER = Path("/tmp/released")
WORDS = {"dog": "Hund", "bird": "Vogel", "fish": "Fisch", "wolf": "Wolf", "tiger": "Tiger", "bear": "Bär"}
VERBS = {"sees": "sieht", "hears": "hört", "finds": "findet", "seeks": "sucht"}
COMMON = """
data: {source: en, target: de, train: {source: a.en, target: a.de}, hold_out: {valid: 12, test: 12}}
model: {layers: 1, width: 16, feed_forward: 16, heads: 2}
bpe: {merges: 60}
recovery: {shards: 1}
evaluation: {beam: 2}
curriculum: {dynamic: {sample: 5}}
mert: {candidates: 3, rounds: 2}
"""
TRAINING = "training: {steps: 100, tokens_per_step: 400, learning_rate: 0.02, validate_every: 25%, keep_best: 2}\n"
EXPERIMENTS = {
    "finished": f"systems: [dynamic, mert]\n{TRAINING}",
    "half": f"systems: [vanilla]\n{TRAINING}",
    # The first release had no sweeps.
    "swept": "extends: starter-cpu\nsystems: [fixed]\nsweep: {curriculum.subsets: [2, 3]}\n"
    "training: {steps: 400, tokens_per_step: 400, batch_tokens: 200, validate_every: 50%}\n",
}


def write_corpus() -> None:
    draw, pairs = random.Random(1), {}
    while len(pairs) < 200:
        (one, other), verb = draw.sample(sorted(WORDS), 2), draw.choice(sorted(VERBS))
        often = draw.choice([("", ""), (" today", " heute"), (" here", " hier"), (", too", " auch")])
        pairs[f"A {one} {verb} a {other}{often[0]}."] = f"Ein {WORDS[one]} {VERBS[verb]}{often[1]} den {WORDS[other]}."
    Path("a.en").write_text("".join(f"{line}\n" for line in pairs))
    Path("a.de").write_text("".join(f"{line}\n" for line in pairs.values()))


def train_half(sgcl: str) -> None:
    with subprocess.Popen([sgcl, "run", "half.yaml", "--cores", "1"]) as driver:
        while not list(Path("results/half").glob("checkpoints/vanilla/seed-1/*/resume-*.pt")):
            time.sleep(0.005)
        from sgcl.runtime import locks

        os.kill(int(locks.running(Path("results/half"))["train vanilla seed-1"].split()[1]), signal.SIGKILL)
        driver.wait()


def export(sgcl: str, name: str, system: str) -> None:
    """The exported folder is named by its format, and has its translations of the test set beside it."""
    rows = Path(f"results/{name}/corpus/held-out.pairs").read_text().splitlines()
    subprocess.run([sgcl, "export", f"{name}.yaml", "--system", system, "--out", "out"], check=True)
    folder = Path("out").rename(f"format-{json.loads(Path('out/model.json').read_text())['format']}")
    folder.with_suffix(".en").write_text("".join(row.split("\t")[1] + "\n" for row in rows))
    with folder.with_suffix(".en").open() as sources, folder.with_suffix(".de").open("w") as translations:
        subprocess.run([sgcl, "translate", folder], stdin=sources, stdout=translations, check=True)


def as_archived(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """The report is as large as all else, and each release writes its own."""
    if Path(member.name).name in ("report", "report.html"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def write_archive(sgcl: str, archive: Path) -> None:
    """Logs and records name the installation and the cache, and nothing rests on these names."""
    places = {Path(sgcl).parents[2]: "/opt/sgcl", Path.home(): "/home/user"}
    for part in (".snakemake", "logs", "records", "fetched"):
        for path in filter(Path.is_file, Path().glob(f"results/*/{part}/**/*")):
            for place, neutral in places.items():
                path.write_text(path.read_text().replace(str(place), neutral))
    with tarfile.open(archive, "w:xz") as file:
        for path in sorted(Path().iterdir()):
            file.add(path, filter=as_archived)


def main(sgcl: str, archive: Path) -> None:
    (folder := FOLDER / archive.name.removesuffix(".tar.xz")).mkdir(parents=True)
    os.chdir(folder)
    write_corpus()
    is_first = archive.name.startswith("0.1.0")
    for name, text in list(EXPERIMENTS.items())[: 2 if is_first else 3]:
        Path(f"{name}.yaml").write_text(text + COMMON)
        if name == "half":
            train_half(sgcl)
        else:
            subprocess.run([sgcl, "run", f"{name}.yaml", "--cores", "1"], check=True)
    for name, system in [("finished", "vanilla")] if is_first else [("swept", "fixed"), ("finished", "mert")]:
        export(sgcl, name, system)
    write_archive(sgcl, archive)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).absolute())
