"""A training's checkpoint folder. All its files are ordinary fairseq checkpoints.

`resume-N.pt` holds all that is needed to go on after step N. `step-N.pt` holds the weights of a validated step, and
`early-P.pt` those at P% of the budget.
"""

import io
import logging
import shutil
import zipfile
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.trainer import Trainer

from sgcl.errors import UserError
from sgcl.nmt.checkpoint_loading import load_checkpoint
from sgcl.runtime.atomic import atomic_write
from sgcl.runtime.storage_faults import patiently

log = logging.getLogger(__name__)


def weights_of_step(folder: Path, step: int) -> Path:
    return folder / f"step-{step}.pt"


def save_weights(trainer: Trainer, path: Path) -> None:
    checkpoint = _checkpoint(trainer)
    del checkpoint["last_optimizer_state"]
    _save(checkpoint, path)


def save_for_resuming(trainer: Trainer, folder: Path, state: dict[str, Any]) -> None:
    checkpoint = _checkpoint(trainer)
    checkpoint["extra_state"]["sgcl"] = state
    _save(checkpoint, folder / f"resume-{trainer.get_num_updates()}.pt")


def prune(folder: Path, needed_steps: set[int]) -> None:
    """Keep two checkpoints to resume from, in case the newer is damaged, and the weights of `needed_steps`."""
    unneeded = [path for path in folder.glob("step-*.pt") if _step(path) not in needed_steps]
    for path in [*_resume_checkpoints(folder)[2:], *unneeded]:
        path.unlink()


def newest_intact(folder: Path) -> Path | None:
    """The checkpoint to resume from. Damaged newer ones are renamed to `.damaged`."""
    paths = _resume_checkpoints(folder)
    intact = next(filter(_is_intact, paths), None)
    if not intact and len(paths) > 1:
        raise UserError(f"all checkpoints to go on from are damaged. Restore one, or remove {folder} to train again.")
    for path in paths[: paths.index(intact) if intact else None]:
        log.warning("%s is damaged, so training goes on from an earlier point", path)
        path.replace(path.with_suffix(".damaged"))
    return intact


def export(folder: Path, best_steps: list[int], data: Path, target: Path) -> None:
    """Fill `target` with `best-1.pt` onward, their `average.pt` and the dictionaries."""
    target.mkdir()
    for dictionary in data.glob("dict.*.txt"):
        shutil.copyfile(dictionary, target / dictionary.name)
    sums: dict[str, torch.Tensor] = {}
    for rank, step in enumerate(best_steps, 1):
        path = weights_of_step(folder, step)
        if not _is_intact(path):
            raise UserError(f"{path} is missing or damaged. Restore it, or remove {folder} to train again.")
        checkpoint = load_checkpoint(shutil.copyfile(path, target / f"best-{rank}.pt"))
        for name, weights in checkpoint["model"].items():
            sums[name] = sums.get(name, 0) + weights.double()
    for name, weights in checkpoint["model"].items():
        weights.copy_(sums[name] / len(best_steps))
    _save(checkpoint, target / "average.pt")


def _checkpoint(trainer: Trainer) -> dict[str, Any]:
    trainer.consolidate_optimizer()
    checkpoint = utils.move_to_cpu(trainer.state_dict())
    # fairseq expects the state of its own batch iterator here.
    checkpoint["extra_state"]["train_iterator"] = {"version": 2, "epoch": 1, "iterations_in_epoch": 0}
    return checkpoint


def _save(checkpoint: dict[str, Any], path: Path) -> None:
    def write() -> None:
        with atomic_write(path) as aside, aside.open("wb") as file:
            torch.save(checkpoint, file)

    try:
        patiently(write)
    except (OSError, RuntimeError) as error:
        free = shutil.disk_usage(path.parent).free / 1e6
        raise UserError(
            f"could not write {path}; its disk has {free:,.0f} MB free ({error}). Earlier checkpoints are kept."
        ) from error


def _step(path: Path) -> int:
    return int(path.stem.rpartition("-")[2])


def _resume_checkpoints(folder: Path) -> list[Path]:
    return sorted(folder.glob("resume-*.pt"), key=_step, reverse=True)


def _is_intact(path: Path) -> bool:
    """Checks the zip's checksums, because torch loads a file with a zeroed block without complaint."""
    # Read the file first, because zipfile would report an I/O error as damage.
    content = io.BytesIO(patiently(lambda: path.read_bytes() if path.exists() else b""))
    try:
        with zipfile.ZipFile(content) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, EOFError, ValueError, RuntimeError):
        return False
