"""What a results folder holds that no finished model and no unfinished training needs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sgcl.results import layout, store
from sgcl.results.layout import Run
from sgcl.results.models import FINISHED, Models, has_best_weights

WORKING = "working checkpoints of finished trainings"
ROUNDS = "lists of MERT's finished rounds"
LEFTOVERS = "files that killed jobs left unfinished"
REPLACED = "replaced models, their translations of the training set, and deleted results"
UNFINISHED = "unfinished trainings, and work that the next run may take up again"


class Prunable(NamedTuple):
    path: Path
    kind: str


def prunable_files(results: Path, models: Models, is_fresh: Callable[[str], bool]) -> Iterator[Prunable]:
    """All that lies outside the results proper. Of these kinds, only `UNFINISHED` is always needed."""
    for run in layout.runs_in(results / layout.CHECKPOINTS):
        for folder in sorted(filter(Path.is_dir, (results / run.checkpoints).iterdir())):
            if run.system != "mert":
                yield from _of_training(results, run, folder, models, is_fresh)
            else:
                yield Prunable(folder, ROUNDS if is_fresh(run.outcome) else UNFINISHED)
    # Until the present result is fresh, the next run may bring the replaced one back.
    for run in layout.runs_in(results / layout.REPLACED / layout.MODELS):
        yield from (Prunable(path, _replaced_if(is_fresh(run.folder))) for path in (results / run.replaced).iterdir())
    for path in sorted((results / layout.REPLACED).glob("decoded/**/*.pairs.*")):
        yield Prunable(path, _replaced_if(is_fresh(str(path.relative_to(results / layout.REPLACED).with_suffix("")))))
    for path, place in store.deleted_files(results):
        # Snakemake may have been killed just after it deleted a model.
        is_model = place.startswith((f"{layout.MODELS}/", "mert/"))
        yield Prunable(path, UNFINISHED if is_model else REPLACED)
    yield from (
        Prunable(path, LEFTOVERS) for path in sorted(results.rglob(".*.partial")) if not _is_export(results, path)
    )


def _of_training(
    results: Path, run: Run, folder: Path, models: Models, is_fresh: Callable[[str], bool]
) -> Iterator[Prunable]:
    """The small files stay, which tell what was trained."""
    if not (folder / FINISHED).exists():
        yield Prunable(folder, UNFINISHED)
        return
    yield from (Prunable(path, WORKING) for path in folder.glob("resume-*"))
    whole = [path for path in models.copies(folder.name) if not models.damaged(path)]
    is_present = any(path.is_relative_to(results / layout.MODELS) for path in models.copies(folder.name))
    # Without a whole copy, these weights are the model.
    only_copy = _replaced_if(not is_present and is_fresh(run.folder)) if has_best_weights(folder) else UNFINISHED
    yield from (Prunable(path, WORKING if whole else only_copy) for path in folder.glob("step-*.pt"))
    # An early guide can be added later only if the vanilla still has these.
    if run.tried_system != layout.VANILLA:
        yield from (Prunable(path, WORKING) for path in folder.glob("early-*.pt"))
    elif not is_present:
        yield from (Prunable(path, _replaced_if(is_fresh(run.folder))) for path in folder.glob("early-*.pt"))


def _replaced_if(successor_is_fresh: bool) -> str:
    return REPLACED if successor_is_fresh else UNFINISHED


def _is_export(results: Path, path: Path) -> bool:
    """An export takes no lock, so it may be under way."""
    return path.is_relative_to(results / layout.EXPORTS)
