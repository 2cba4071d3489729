"""A user's folder with a small experiment `e.yaml`, which runs with the stand-ins."""

import json
import random
import shutil
import sys
from functools import partial

from tests import warm
from tests.results.stand_ins import install
from tests.running import ROOT

SETTINGS = {
    "data": {
        "source": "en",
        "target": "de",
        "train": {"source": "train.a", "target": "train.b"},
        "valid": {"source": "valid.a", "target": "valid.b"},
        "test": {"news": {"source": "news.a", "target": "news.b"}},
    },
    "systems": ["vanilla", "fixed"],
    "text": {"tokenize": False},
    "bpe": {"merges": 30},
    "training": {"steps": 20},
    "recovery": {"shards": 1},
    "machine": {"interpreter": sys.executable, "cache": "cache"},
}


class Project:
    def __init__(self, folder):
        self.folder, self.results, self._ledger = folder, folder / "results/e", folder / "ledger"

    @classmethod
    def create(cls, folder):
        folder.mkdir(parents=True, exist_ok=True)
        project = cls(folder)
        for name in ("train", "valid", "news"):
            project.write_text(name)
        (folder / "e.yaml").write_text(json.dumps(SETTINGS))
        return project

    def copy(self, folder):
        """As `cp -r` does, without the file times."""
        return Project(shutil.copytree(self.folder, folder, copy_function=shutil.copyfile))

    def write_text(self, name, version=0, sides="ab"):
        rng = random.Random(f"{name} {version}")
        words = [f"word{letter}" for letter in "abcdefghijkl"]
        rows = [rng.choices(words, k=rng.randint(5, 9)) for _ in range(24 if name == "train" else 6)]
        for side in sides:
            (self.folder / f"{name}.{side}").write_text("".join(f"{' '.join(row)} {side}\n" for row in rows))

    def edit(self, changes):
        """Sets dotted keys in the experiment's file."""
        settings = json.loads((self.folder / "e.yaml").read_text())
        for key, value in changes.items():
            *parents, last = key.split(".")
            node = settings
            for parent in parents:
                node = node.setdefault(parent, {})
            node[last] = value
        (self.folder / "e.yaml").write_text(json.dumps(settings))

    def sgcl(self, *words, status=0, **how):
        return self._call(warm.sgcl, words, status, how)

    def snakemake(self, *words, status=0, **how):
        """Plain Snakemake, with sgcl's Snakefile unless this folder has its own."""
        own = (self.folder / "Snakefile").exists()
        words = [*words, "--cores", 1, *([] if own else ["--snakefile", ROOT / "Snakefile", "--configfile", "e.yaml"])]
        return self._call(warm.snakemake, words, status, how)

    def _call(self, command, words, status, how):
        if "kill_at" in how:
            (self.folder / "renames").write_text("0")
        return command(*words, cwd=self.folder, status=status, before=partial(install, self._ledger, **how))

    def run(self, *words, **options):
        return self.sgcl("run", "e.yaml", *words or ["evaluate"], "--cores", 1, **options)

    def selection(self, *targets):
        return warm.selection("e.yaml", *targets or ["evaluate"], cwd=self.folder)

    def pending(self, *targets):
        return [job.label for job in self.selection(*targets).pending if job.is_recorded]

    def work(self):
        """The trainings' steps and the decodings since the last call."""
        lines = self._ledger.read_text().splitlines() if self._ledger.exists() else []
        self._ledger.write_text("")
        return lines

    def weights(self):
        """Those of each model that can be used, whether present or replaced."""
        return {
            path.read_text()
            for path in self.results.glob("**/seed-*/**/weights/best-1.pt")
            if "/." not in str(path.relative_to(self.results))
        }

    def delete(self, *patterns):
        for path in (path for pattern in patterns for path in list(self.results.glob(pattern))):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
