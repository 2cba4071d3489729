"""Opening a folder with transformers, without any code from it."""

from pathlib import Path
from typing import Any

import torch

from sgcl.config.start import MORE_THAN_WEIGHTS, SAFETENSORS, matching
from sgcl.errors import UserError, one_line
from sgcl.runtime.transformers_packages import make_importable

_SAFELY = {"local_files_only": True, "trust_remote_code": False}


def import_transformers(cache: Path) -> None:
    make_importable(cache)
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()


def load_tokenizer(folder: Path) -> Any:
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(folder, **_SAFELY)
    except Exception as error:  # A user's own files can fail to load in any way.
        raise UserError(f"transformers cannot load the tokenizer in {folder}: {one_line(error)}") from error


def load_model(folder: Path, trusted: bool = False) -> Any:
    from transformers import AutoModelForSeq2SeqLM

    weights = {"use_safetensors": bool(matching(folder, SAFETENSORS)), "weights_only": not trusted}
    try:
        model, found = AutoModelForSeq2SeqLM.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **weights, **_SAFELY
        )
    except Exception as error:
        if "weights_only" in str(error):
            raise UserError(f"the pickle in {folder} {MORE_THAN_WEIGHTS}") from error
        raise UserError(f"transformers cannot load the model in {folder}: {one_line(error)}") from error
    # transformers would fill them with random numbers.
    if missing := sorted(found["missing_keys"]):
        raise UserError(f"the model in {folder} lacks {len(missing)} of its weights, such as {missing[0]}")
    # Some of OPUS-MT's files hold a stray output matrix, which transformers would use in place of the embeddings.
    if model.config.model_type == "marian":
        model.tie_weights()
    return model.eval()
