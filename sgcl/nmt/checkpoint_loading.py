"""The only place that opens a fairseq checkpoint with torch. Unless it is `trusted`, nothing in it can run.

fairseq's own loader is not used, since it lets a checkpoint's settings choose a task and reach Hydra and `eval`.
"""

import os
import pickle
from argparse import Namespace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from fairseq import checkpoint_utils, models
from fairseq.data import Dictionary, data_utils
from fairseq.models import FairseqEncoderDecoderModel

from sgcl.config.start import IF_TRUSTED, MORE_THAN_WEIGHTS
from sgcl.errors import UserError
from sgcl.nmt.pretrained import adapted  # noqa: F401 (registers its architecture)
from sgcl.pretrained.checkpoint_settings import ADAPTED, StandIn, harmless, names_in, settings_of, stand_in_for

_KINDS = ("transformer", ADAPTED, "lstm", "fconv", "lightconv")
# Their objects hold fairseq's settings, meters and arrays. Stand-ins are loaded in their place.
_USUAL_PACKAGES = ("fairseq.", "omegaconf.", "numpy.", "typing.")
_TYPES = ("bool", "bytes", "dict", "float", "int", "list", "object", "str", "tuple", "type")
_USUAL_NAMES = ("collections.defaultdict", "_operator.getitem", *(f"builtins.{name}" for name in _TYPES))


def load_checkpoint(path: Path, trusted: bool = False, mmap: bool = False) -> dict[str, Any]:
    if trusted:
        return torch.load(path, map_location="cpu", weights_only=False)
    names = {*_USUAL_NAMES, *(name for name in names_in(path) if name.startswith(_USUAL_PACKAGES))}
    try:
        with torch.serialization.safe_globals([Namespace, *((stand_in_for(name), name) for name in names)]):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=mmap)
    except pickle.UnpicklingError as error:
        raise UserError(f"{path} {MORE_THAN_WEIGHTS}") from error
    return {key: _with_arrays(value) for key, value in checkpoint.items()}


def _with_arrays(value: Any) -> Any:
    """NumPy's own unpickling would take arrays of pointers too, and `frombuffer` does not."""
    if type(value) is dict:
        return {key: _with_arrays(one) for key, one in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_with_arrays, value))
    if isinstance(value, StandIn) and value.name.endswith("multiarray.scalar"):
        kind, content = value.arguments
        return np.frombuffer(content, kind.arguments[0])[0]
    if isinstance(value, StandIn) and value.name.endswith("multiarray._reconstruct"):
        _, shape, kind, is_by_columns, content = value.state
        flat = np.frombuffer(content if all(shape) else b"", kind.arguments[0])
        return flat.reshape(shape, order="F" if is_by_columns else "C").copy()
    return value


def load_model(path: Path, trusted: bool = False) -> FairseqEncoderDecoderModel:
    """The dictionaries lie beside the checkpoint."""
    if trusted:
        # fairseq calls torch.load without saying what it may load.
        with patch.dict(os.environ, TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"):
            return checkpoint_utils.load_model_ensemble([str(path)], {"data": str(path.parent)})[0][0]
    return build_model(path, settings_of(path), load_checkpoint(path)["model"])


def build_model(path: Path, settings: dict[str, Any], weights: dict[str, Any]) -> FairseqEncoderDecoderModel:
    """`path` is where the weights come from."""
    options = Namespace(**harmless(settings) | {"_name": settings["arch"]})
    if models.ARCH_MODEL_NAME_REGISTRY.get(options._name) not in _KINDS:
        raise UserError(f"{path} has the architecture '{options._name}', whose settings could run code. {IF_TRUSTED}")
    # As in fairseq, a checkpoint that names no languages takes them from the binarized corpus beside it.
    source, target = (
        Dictionary.load(str(path.with_name(f"dict.{getattr(options, f'{side}_lang', None) or inferred or side}.txt")))
        for side, inferred in zip(("source", "target"), data_utils.infer_language_pair(str(path.parent)), strict=True)
    )
    model = models.build_model(options, Namespace(source_dictionary=source, target_dictionary=target))
    model.load_state_dict(weights)
    return model
