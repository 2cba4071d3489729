"""fairseq's models as plain arrays and JSON. No tool needs to unpickle anything to read them."""

import shutil
from pathlib import Path

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel

from sgcl.nmt.checkpoint_loading import build_model, load_checkpoint
from sgcl.nmt.decoding.fairseq_engine import for_decoding
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.adapted import is_adapted
from sgcl.pretrained.checkpoint_settings import ADAPTED, architecture_of
from sgcl.runtime.atomic import read_json, write_json

_ARCHITECTURE, _DICTIONARIES = "architecture.json", ("dict.source.txt", "dict.target.txt")


def save_plain_model(checkpoint: Path, weights: Path) -> None:
    """The architecture and the dictionaries go beside `weights`."""
    write_json(weights.with_name(_ARCHITECTURE), architecture_of(checkpoint))
    for name in _DICTIONARIES:
        shutil.copyfile(checkpoint.with_name(name), weights.with_name(name))
    state = load_checkpoint(checkpoint)["model"]
    np.savez(weights, **{name: tensor.numpy() for name, tensor in state.items()})


def load_plain_model(weights: Path, device: Device) -> FairseqEncoderDecoderModel:
    device.prepare_torch()
    architecture = read_json(weights.with_name(_ARCHITECTURE))
    settings = architecture | {"arch": ADAPTED if is_adapted(architecture) else "transformer"}
    with np.load(weights, allow_pickle=False) as arrays:
        state = {name: torch.from_numpy(array) for name, array in arrays.items()}
    return for_decoding(build_model(weights, settings, state), device)
