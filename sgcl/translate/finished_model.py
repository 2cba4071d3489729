"""The folder of one finished model, which holds all that it needs to translate."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from sgcl.config.evaluation import Evaluation
from sgcl.corpus.text_form import TextForm
from sgcl.errors import UserError
from sgcl.results.models import MANIFEST, VALID, WEIGHTS, Models
from sgcl.translate.searches import Model, checkpoint_search
from sgcl.translate.text_files import TextFiles, dictionaries_in


class FinishedModel(NamedTuple):
    weights: Path
    text: TextFiles
    valid: Path
    """The validation set, with its sources as subwords."""

    def to_translate(self, evaluation: Evaluation) -> Model:
        return Model(
            self.text, partial(checkpoint_search, self.weights, evaluation.checkpoint_pattern, evaluation.beam)
        )


def open_model(folder: Path, models: Models, view: Path | None = None) -> FinishedModel:
    """`view` is the same model in the migrated view of its results folder."""
    root = folder if (folder / MANIFEST).exists() else view or folder
    if damaged := [name for name in models.damaged(root) if not name.endswith(".tsv")]:
        raise UserError(
            f"{folder / damaged[0]} is missing or damaged. Restore it, or run the experiment, "
            "which restores the model from its checkpoints if it still has them."
        )
    manifest = models.manifest(root)
    if not (form := manifest and manifest.text_form):
        raise UserError(
            f"the model in {folder} has no BPE codes of its own, and those of its results folder have been replaced "
            "or deleted. Run the experiment with the settings and the corpus that the model was trained with."
        )
    return FinishedModel(
        folder / WEIGHTS, TextFiles(TextForm(**form), root, dictionaries_in(folder / WEIGHTS)), root / VALID
    )
