"""The architecture of a fairseq checkpoint, read without torch and without running anything that the pickle names."""

import pickle
import zipfile
from pathlib import Path
from typing import IO, Any

from sgcl.errors import UserError

ADAPTED = "adapted_transformer"
_OF_EACH_SIDE = ("layers", "embed_dim", "ffn_embed_dim", "attention_heads", "normalize_before", "learned_pos")
# All that sgcl takes over. A checkpoint with any other part fails when its weights are loaded.
_KEYS = (
    *(f"{side}_{key}" for side in ("encoder", "decoder") for key in _OF_EACH_SIDE),
    *("activation_fn", "share_all_embeddings", "share_decoder_input_output_embed", "no_scale_embedding"),
    *("layernorm_embedding", "no_decoder_final_norm", "max_source_positions", "max_target_positions"),
    *("marian", "silu", "source_prefix", "decoder_start", "source_lang", "target_lang"),
)
_REFUSED = ("no_token_positional_embeddings", "no_cross_attention", "cross_self_attention", "adaptive_softmax_cutoff")
_FAMILIES = ("transformer_wmt", "transformer_vaswani", "transformer_iwslt", "transformer_tiny")
# Before torch 1.6 a file was a row of pickles, of which the fourth is the checkpoint.
_PICKLES_OF_OLD_FORMAT = 4


class _Inert:
    """Stands for every class and function that a pickle names."""

    def __init__(self, *arguments: Any, **more: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def extend(self, items: Any) -> None:
        pass


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert

    def persistent_load(self, identity: Any) -> None:
        return None


def architecture_of(path: Path) -> dict[str, Any]:
    """fairseq's own options, by their names."""
    try:
        checkpoint = _read(path)
        stored = (checkpoint.get("args") or checkpoint["cfg"]["model"]).state
        name = str(stored["arch"])
    except Exception as error:  # A damaged pickle can fail in any way.
        raise UserError(f"{path} is damaged, or is no checkpoint that `fairseq-train` wrote") from error
    if name not in ("transformer", ADAPTED) and not name.startswith(_FAMILIES):
        raise UserError(f"{path} has the architecture '{name}', and only fairseq's `transformer` can be fine-tuned")
    unlike = [key for key in _OF_EACH_SIDE[1:] if stored.get(f"encoder_{key}") != stored.get(f"decoder_{key}")]
    if refused := [*filter(stored.get, _REFUSED), *(f"decoder_{key}" for key in unlike)]:
        raise UserError(f"{path} was trained with --{refused[0].replace('_', '-')}, which sgcl does not support")
    return {key: stored[key] for key in _KEYS if stored.get(key) is not None}


def _read(path: Path) -> Any:
    file: IO[bytes]
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            return [_Reader(file).load() for _ in range(_PICKLES_OF_OLD_FORMAT)][-1]
    with zipfile.ZipFile(path) as archive:
        [name] = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        with archive.open(name) as file:
            return _Reader(file).load()
