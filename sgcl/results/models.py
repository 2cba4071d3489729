"""Finished models, and the checkpoint folders of trainings. Both are found by the identity of the training.

The identity is all that decides the weights. Its name is that of the checkpoint folder, whichever system has that.
"""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sgcl.config.evaluation import Metric
from sgcl.errors import UserError
from sgcl.migrations.stored import RESULTS_FORMAT, as_released, migrated_identity, migrated_manifest
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.runtime.atomic import atomic_write, copy_file, files_in, read_json, remove, write_json
from sgcl.runtime.checksums import checksum, json_digest
from sgcl.runtime.tables import read_table

# In a checkpoint folder.
IDENTITY, FINISHED = "identity.json", "finished.json"
# In a model's folder.
MANIFEST, OUTCOME, WEIGHTS, VALID = "manifest.json", "training.json", "weights", "valid.pairs"
# The configuration and tokenizer of a model that came from transformers, for its way back.
TRANSFORMERS = "transformers"


class Manifest(BaseModel):
    format: int
    identity: str
    """The name of the training."""
    trained_with: dict[str, Any] | None
    """The identity itself, where it is known."""
    text_form: dict[str, Any] | None
    """The languages and text settings. A model that translates no raw text, such as a language model, has none."""
    sha256: dict[str, str]
    """Of each other file, by its path in the model's folder."""


class Models:
    """Those of one results folder."""

    def __init__(self, results: Path, cache: Path) -> None:
        self._results, self._cache = results, cache

    def manifest(self, model: Path) -> Manifest | None:
        """None if the folder does not say which training it came from."""
        with suppress(OSError, UserError, ValidationError):
            return Manifest.model_validate(migrated_manifest(read_json(model / MANIFEST)))
        # A model must not be trained again just because it has lost its manifest.
        with suppress(OSError, UserError, KeyError):
            outcome, files = read_json(model / OUTCOME), self._checksums(model)
            names = ["average.pt", *(f"best-{rank + 1}.pt" for rank in range(len(outcome["best_steps"])))]
            # Without checksums, only a missing file or one that was cut short can be told.
            broken = [f"{WEIGHTS}/{name}" for name in names if not zipfile.is_zipfile(model / WEIGHTS / name)]
            return _manifest(Path(outcome["checkpoints"]).name, None, None, files | dict.fromkeys(broken, ""))
        return None

    def name_of(self, identity: dict[str, Any]) -> str:
        """That of the training with this identity, or a new one. A name tells nothing, since identities gain keys."""
        known = {found.identity: found.trained_with for found in map(self.manifest, self.folders()) if found}
        for file in sorted(self._results.glob(f"{layout.CHECKPOINTS}/*/*/*/{IDENTITY}")):
            # Another job may be moving the folder.
            with suppress(OSError, UserError):
                known[file.parent.name] = migrated_identity(read_json(file))
        released = json_digest(as_released("identity", identity))
        names = (name for name, other in known.items() if other == identity or name == released)
        return next(names, json_digest(identity))

    def damaged(self, model: Path, part: str = "") -> list[str]:
        """The files whose paths begin with `part`, and that are missing or changed."""
        listed = manifest.sha256 if (manifest := self.manifest(model)) else {MANIFEST: ""}
        return [
            name
            for name, value in listed.items()
            if (name.startswith(part) or not manifest)
            and not ((model / name).is_file() and checksum(model / name, self._cache) == value)
        ]

    def folders(self) -> list[Path]:
        """The present models, and then the replaced ones."""
        present = [self._results / run.folder for run in layout.runs_in(self._results / layout.MODELS)]
        replaced = layout.runs_in(self._results / layout.REPLACED / layout.MODELS)
        return [*present, *(path for run in replaced for path in sorted((self._results / run.replaced).iterdir()))]

    def copies(self, identity: str) -> list[Path]:
        return [path for path in self.folders() if (found := self.manifest(path)) and found.identity == identity]

    def with_whole_weights(self, identity: str) -> Path | None:
        return next((path for path in self.copies(identity) if not self.damaged(path, WEIGHTS)), None)

    def require_restorable(self, run: Run, identity: str) -> None:
        """Refuses to train a model again whose only copy has lost its weights, or the tables that others rest on."""
        place, checkpoints = self._results / run.folder, self.checkpoints(identity, run)
        copy = self.with_whole_weights(identity)
        if copy and not (checkpoints / FINISHED).exists():
            place, lost = copy, [name for name in self.damaged(copy) if name in (OUTCOME, "validations.tsv")]
        else:
            lost = (
                []
                if copy or has_best_weights(checkpoints) or place not in self.copies(identity)
                else self.damaged(place)
            )
        if lost:
            raise UserError(
                f"{place / lost[0]} is missing or damaged, and there is no other copy of that model. "
                "Restore the file, or move the model's folder away to train it again."
            )

    def checkpoints(self, identity: str, run: Run) -> Path:
        """The folder of this training: the run's own, unless it was started under another system's name."""
        own = self._results / run.checkpoints / identity
        return own if own.exists() else next(self._results.glob(f"{layout.CHECKPOINTS}/*/*/{identity}"), own)

    def start(self, name: str, identity: dict[str, Any], run: Run) -> Path:
        """The run's folder for a training that has yet to finish, with the checkpoints that it has so far."""
        found, own = self.checkpoints(name, run), self._results / run.checkpoints / name
        if (found / FINISHED).exists():
            if any(found.glob("step-*.pt")):
                raise UserError(f"{found} lacks some of its best weights. Restore them, or remove it to train again.")
            shutil.rmtree(found)
        own.parent.mkdir(parents=True, exist_ok=True)
        if found.exists():
            found.rename(own)
        write_json(own / IDENTITY, identity)
        return own

    @contextmanager
    def installing(
        self, run: Run, identity: str, text_form: dict[str, Any] | None, trained_with: dict[str, Any] | None
    ) -> Iterator[Path]:
        """Yields a place for a model's folder. The earlier model stays until this one is whole, and is then kept."""

        def keep(earlier: Path) -> None:
            # Snakemake makes the folder before the job.
            if not files_in(earlier):
                remove(earlier)
            else:
                name = found.identity if (found := self.manifest(earlier)) else "unknown"
                places = (self._results / run.replaced / f"{name}{f'-{n}' * (n > 1)}" for n in count(1))
                (self._results / run.replaced).mkdir(parents=True, exist_ok=True)
                earlier.rename(next(place for place in places if not place.exists()))

        with atomic_write(self._results / run.folder, displace=keep) as folder:
            yield folder
            self.write_manifest(folder, identity, text_form, trained_with)
        for copy in self.copies(identity):
            if copy.parent == self._results / run.replaced:
                shutil.rmtree(copy)

    def write_manifest(
        self, model: Path, identity: str, text_form: dict[str, Any] | None, trained_with: dict[str, Any] | None = None
    ) -> None:
        write_json(model / MANIFEST, _manifest(identity, trained_with, text_form, self._checksums(model)).model_dump())

    def _checksums(self, model: Path) -> dict[str, str]:
        files = (file for file in files_in(model) if file.name != MANIFEST)
        return {str(file.relative_to(model)): checksum(file, self._cache) for file in files}


def _manifest(
    name: str, identity: dict[str, Any] | None, form: dict[str, Any] | None, sha256: dict[str, str]
) -> Manifest:
    return Manifest(format=RESULTS_FORMAT, identity=name, trained_with=identity, text_form=form, sha256=sha256)


def add_text_files(model: Path, codes: list[Path], valid: Path) -> None:
    """The subword models to translate with, and the validation set by which an export chooses its weights."""
    for source, name in {**{path: "/".join(path.parts[-2:]) for path in codes}, valid: VALID}.items():
        copy_file(source, model / name)


def weights_by(metric: Metric, weights: Path) -> Path:
    """The folder of the checkpoints that are best by this metric. chrF has its own only where it prefers others.

    Guides take those in `weights` itself, so that a change of the metric changes no ranking and no later training.
    """
    return weights / metric if (weights / metric).is_dir() else weights


def has_best_weights(checkpoints: Path) -> bool:
    """Whether a training has finished, and its model can still be made from its checkpoints."""
    finished = checkpoints / FINISHED
    steps = read_json(finished)["best_steps"] if finished.exists() else []
    return bool(steps) and all((checkpoints / f"step-{step}.pt").exists() for step in steps)


def without_line_numbers(pairs: Path) -> Iterator[bytes]:
    """For an identity. A title row added to a table moves the line numbers, and changes no weight."""
    with pairs.open("rb") as file:
        for row in file:
            yield row.partition(b"\t")[2]


def validation_curve(outcome: Path, metric: Metric = "bleu") -> list[tuple[int, float]]:
    """The step and score of each validation that has one, of the training whose `training.json` is `outcome`."""
    rows = read_table(outcome.with_name("validations.tsv"))
    return [(int(row["step"]), float(row[metric])) for row in rows if row.get(metric)]
