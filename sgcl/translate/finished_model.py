"""The folder of one finished model, which holds all that it needs to translate."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sgcl.config.evaluation import Evaluation
from sgcl.corpus.text_form import TextForm
from sgcl.errors import UserError
from sgcl.results.models import VALID, WEIGHTS, Models
from sgcl.translate.engine import Engine, Translate
from sgcl.translate.text_files import TextFiles, dictionaries_in


class FinishedModel(NamedTuple):
    weights: Path
    text: TextFiles
    valid: Path
    """The validation set, with its sources as subwords."""

    def loader(self, evaluation: Evaluation, tag: str | None = None) -> Callable[[Engine], Translate]:
        self.text.known_tag(tag)
        # An untouched start has a single checkpoint.
        checkpoints = sorted(self.weights.glob(evaluation.checkpoint_pattern)) or [self.weights / "best-1.pt"]

        def load(engine: Engine) -> Translate:
            engine.ask("load_checkpoints", checkpoints=checkpoints, beam=evaluation.beam)
            return engine.translator(self.text, tag)

        return load


def open_model(
    folder: Path, models: Models, form: dict[str, Any] | None = None, text_files: tuple[Path, Path] | None = None
) -> FinishedModel:
    """`form` and `text_files` stand in for the model's own, where it has format 1."""
    if damaged := [name for name in models.damaged(folder) if not name.endswith(".tsv")]:
        raise UserError(
            f"{folder / damaged[0]} is missing or damaged. Restore it, or run the experiment, "
            "which restores the model from its checkpoints if it still has them."
        )
    manifest = models.manifest(folder)
    if not (form := form or (manifest.text_form if manifest else None)):
        raise UserError(
            f"the model in {folder} has no BPE codes of its own, and those of its results folder have been replaced "
            "or deleted. Run the experiment with the settings and the corpus that the model was trained with."
        )
    root, valid = text_files or (folder, folder / VALID)
    return FinishedModel(folder / WEIGHTS, TextFiles(TextForm(**form), root, dictionaries_in(folder / WEIGHTS)), valid)
