"""The folder of one finished model, which holds all that it needs to translate."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from sgcl.config.decoding import Decoding
from sgcl.config.evaluation import Evaluation
from sgcl.corpus.text_form import TextForm
from sgcl.errors import UserError
from sgcl.results.layout import DECODING
from sgcl.results.models import MANIFEST, VALID, WEIGHTS, Manifest, Models
from sgcl.runtime.atomic import read_json
from sgcl.translate.searches import Checkpoints, Model
from sgcl.translate.text_files import TextFiles, dictionaries_in


class FinishedModel(NamedTuple):
    weights: Path
    text: TextFiles
    valid: Path
    """The validation set, with its sources as subwords."""
    decoding: Decoding

    def to_translate(self, evaluation: Evaluation) -> Model:
        checkpoints = Checkpoints.of(self.weights, evaluation)
        return Model(self.text, partial(checkpoints.search, self.decoding.under(evaluation)), checkpoints.needs_fairseq)


def open_model(folder: Path, models: Models, view: Path | None = None) -> FinishedModel:
    """`view` is the same model in the migrated view of its results folder."""
    root = folder if (folder / MANIFEST).exists() else view or folder
    if damaged := [name for name in models.damaged(root) if not name.endswith(".tsv")]:
        raise UserError(
            f"{folder / damaged[0]} is missing or damaged. Restore it, or run the experiment, "
            "which restores the model from its checkpoints if it still has them."
        )
    manifest = models.manifest(root)
    if not (manifest and (form := manifest.text_form)):
        raise UserError(
            f"the model in {folder} has no BPE codes of its own, and those of its results folder have been replaced "
            "or deleted. Run the experiment with the settings and the corpus that the model was trained with."
        )
    text = TextFiles(TextForm(**form), root, dictionaries_in(folder / WEIGHTS))
    return FinishedModel(folder / WEIGHTS, text, root / VALID, _decoding(folder.resolve(), manifest))


def _decoding(model: Path, manifest: Manifest) -> Decoding:
    """That which the results around the model's folder hold, if it was tuned for these weights."""
    path = model / "../../../translations" / model.parent.name / model.name / DECODING
    stored = read_json(path) if path.exists() else {}
    return Decoding(**stored) if stored.get("checkpoint") in manifest.sha256.values() else Decoding()
