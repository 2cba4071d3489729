"""fairseq's models as plain arrays and JSON. Unlike a checkpoint, which is a pickle, these can run no code."""

import re
import shutil
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.dataclass.configs import FairseqConfig
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.models.transformer import TransformerModel

from sgcl.errors import UserError
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.adapted import AdaptedTransformer, is_adapted
from sgcl.pretrained.checkpoint_settings import architecture_of
from sgcl.runtime.atomic import read_json, write_json

_ARCHITECTURE, _DICTIONARIES = "architecture.json", ("dict.source.txt", "dict.target.txt")


def save_plain_model(checkpoint: Path, weights: Path) -> None:
    """The architecture and the dictionaries go beside `weights`. The workflow wrote `checkpoint`, so it is trusted."""
    write_json(weights.with_name(_ARCHITECTURE), architecture_of(checkpoint))
    for name in _DICTIONARIES:
        shutil.copyfile(checkpoint.with_name(name), weights.with_name(name))
    state = torch.load(checkpoint, map_location="cpu")["model"]
    np.savez(weights, **{name: tensor.numpy() for name, tensor in state.items()})


def load_plain_model(weights: Path, device: Device) -> FairseqEncoderDecoderModel:
    device.prepare_torch()
    architecture = read_json(path := weights.with_name(_ARCHITECTURE))
    # fairseq passes some of its options to `eval`.
    if not all(re.fullmatch(r"[\w-]+|\[[\d, ]*\]", str(value)) for value in architecture.values()):
        raise UserError(f"{path} was not written by `sgcl export`")
    source, target = (Dictionary.load(str(weights.with_name(name))) for name in _DICTIONARIES)
    kind = AdaptedTransformer if is_adapted(architecture) else TransformerModel
    model = kind.build_model(Namespace(**architecture), Namespace(source_dictionary=source, target_dictionary=target))
    with np.load(weights, allow_pickle=False) as arrays:
        model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    model.prepare_for_inference_(FairseqConfig())
    return model.cuda() if device.gpus else model
