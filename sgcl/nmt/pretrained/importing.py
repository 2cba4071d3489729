"""Writing a model from elsewhere as one of sgcl's checkpoints."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from fairseq import tasks
from fairseq.models.transformer import TransformerModel
from omegaconf import OmegaConf

from sgcl.config.training import Training
from sgcl.errors import UserError, one_line
from sgcl.nmt.checkpoint_loading import load_checkpoint
from sgcl.nmt.pretrained.start import StartedModel
from sgcl.nmt.training.fairseq_trainer import fairseq_config
from sgcl.pretrained.checkpoint_files import CheckpointFiles
from sgcl.runtime.checksums import digest, json_digest

Weights = dict[str, torch.Tensor]


def write_checkpoint(architecture: dict[str, Any], weights: Weights, folder: Path) -> tuple[TransformerModel, str]:
    """Adds `best-1.pt` to the dictionaries in `folder`. Returns the model, and a digest of its options and weights."""
    described, training = StartedModel(architecture=architecture), Training().with_shares_in_steps()
    config = fairseq_config(folder, folder, described, training, seed=1, workers=1, cuda=False)
    try:
        model = tasks.setup_task(config.task).build_model(config.model).eval()
        model.load_state_dict(weights)
    except (RuntimeError, ValueError) as error:
        reason = one_line(error, 400)
        raise UserError(f"the weights do not fit the dictionaries, or are no plain Transformer's: {reason}") from error
    state = model.state_dict()
    # fairseq never fills these, so they would make equal models differ.
    for name in state:
        if name.endswith("._float_tensor"):
            state[name].zero_()
    checkpoint = {
        "args": None,
        "cfg": OmegaConf.to_container(config, resolve=True, enum_to_str=True),
        "model": state,
        "optimizer_history": [{"criterion_name": None, "optimizer_name": None, "lr_scheduler_state": {}}],
        "extra_state": {},
    }
    with (folder / "best-1.pt").open("wb") as file:
        torch.save(checkpoint, file)
    deciding = {key: value for key, value in architecture.items() if value and not key.endswith("_lang")}
    return model, json_digest([deciding, digest(_blocks(state))])


def _blocks(state: Weights) -> Iterator[Any]:
    for name in sorted(state):
        yield from (name.encode(), state[name].contiguous().numpy().data)


def import_checkpoint(files: CheckpointFiles, trusted: bool, folder: Path) -> str:
    """Copy a fairseq model into `folder`. Returns the digest of its options and weights."""
    for side, dictionary in zip(("source", "target"), files.dictionaries, strict=True):
        shutil.copyfile(dictionary, folder / f"dict.{side}.txt")
    return write_checkpoint(files.architecture, load_checkpoint(files.checkpoint, trusted)["model"], folder)[1]
