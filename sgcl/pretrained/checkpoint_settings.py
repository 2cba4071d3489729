"""A fairseq checkpoint's settings and weights, read without torch and without running anything that it names."""

import pickle
import re
import zipfile
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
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
_STORAGES = {"torch.FloatStorage": "<f4", "torch.HalfStorage": "<f2"}
# A word, or a list such as `[(512, 3)] * 20`.
_HARMLESS = re.compile(r"[\w.-]*|(True|False|None|[\d ,.*+()\[\]-])*", re.ASCII)


class StandIn:
    """Takes the place of a class or function that a pickle names, and only keeps what it is given."""

    name = ""
    arguments: tuple = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def extend(self, items: Any) -> None:
        pass


def stand_in_for(name: str) -> type[StandIn]:
    return type("StandIn", (StandIn,), {"name": name})


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.names: set[str] = set()

    def find_class(self, module: str, name: str) -> type:
        self.names.add(full := f"{module}.{name}")
        return OrderedDict if full == "collections.OrderedDict" else stand_in_for(full)

    def persistent_load(self, identity: Any) -> Any:
        return identity


def names_in(path: Path) -> set[str]:
    """The classes and functions that unpickling would import."""
    with _reading(path) as reader:
        reader.load()
        return reader.names


def settings_of(path: Path) -> dict[str, Any]:
    """fairseq's harmless options for the model, by their names. They are a Namespace, a dictionary or Hydra's."""
    with _reading(path) as reader:
        checkpoint = reader.load()
        sections = {"model": _plain(checkpoint.get("args"))} if checkpoint.get("args") else _plain(checkpoint["cfg"])
        settings = {key: value for key, value in sections.get("task", {}).items() if key.endswith("_lang")}
        for key, value in sections["model"].items():
            if isinstance(value, dict):
                settings |= {f"{key}_{inner}": one for inner, one in value.items()}
            elif value is not None or key not in settings:
                settings[key] = value
        return harmless(settings) | {"arch": str(settings.get("arch") or settings["_name"])}


def weights_of(path: Path) -> dict[str, Any]:
    """The model's tensors as NumPy's arrays. The checkpoint is one that sgcl wrote, and so a zip file."""
    import numpy as np

    with _reading(path) as reader, zipfile.ZipFile(path) as archive:
        folder, weights = archive.namelist()[0].partition("/")[0], {}
        # Tied weights share their storage.
        content = cache(lambda key: archive.read(f"{folder}/data/{key}"))
        for name, tensor in reader.load()["model"].items():
            (_, kind, key, *_), start, shape, strides, *_ = tensor.arguments
            size = (dtype := np.dtype(_STORAGES[kind.name])).itemsize
            stored = np.ndarray(shape, dtype, content(key), start * size, [stride * size for stride in strides])
            weights[name] = np.ascontiguousarray(stored, np.float32)
        return weights


def harmless(settings: dict[str, Any]) -> dict[str, Any]:
    """Leaves out whatever could call a function, since fairseq passes some options to `eval`. Paths go too."""

    def is_harmless(value: Any) -> bool:
        if isinstance(value, list | tuple):
            return all(map(is_harmless, value))
        return bool(_HARMLESS.fullmatch(value)) if isinstance(value, str) else isinstance(value, int | float | None)

    return {key: value for key, value in settings.items() if is_harmless(value)}


def _plain(value: Any) -> Any:
    if isinstance(value, StandIn) and isinstance(state := value.state, dict):
        # OmegaConf keeps a container's items in `_content`, and a leaf in `_val`.
        return _plain(state.get("_content", state.get("_val", state)))
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


def architecture_of(path: Path) -> dict[str, Any]:
    """Those of its settings that a fine-tuning takes over."""
    stored = settings_of(path)
    name = stored["arch"]
    if name not in ("transformer", ADAPTED) and not name.startswith(_FAMILIES):
        raise UserError(f"{path} has the architecture '{name}', and only fairseq's `transformer` can be fine-tuned")
    unlike = [key for key in _OF_EACH_SIDE[1:] if stored.get(f"encoder_{key}") != stored.get(f"decoder_{key}")]
    if refused := [*filter(stored.get, _REFUSED), *(f"decoder_{key}" for key in unlike)]:
        raise UserError(f"{path} was trained with --{refused[0].replace('_', '-')}, which sgcl does not support")
    return {key: stored[key] for key in _KEYS if stored.get(key) is not None}


@contextmanager
def _reading(path: Path) -> Iterator[_Reader]:
    """Yields a reader that stands before the checkpoint's pickle."""
    with path.open("rb") as file:
        try:
            if zipfile.is_zipfile(path):
                archive = zipfile.ZipFile(file)
                [name] = (name for name in archive.namelist() if name.endswith("/data.pkl"))
                yield _Reader(archive.open(name))
            else:
                for _ in range(_PICKLES_OF_OLD_FORMAT - 1):
                    _Reader(file).load()
                yield _Reader(file)
        except Exception as error:  # A damaged pickle can fail in any way.
            raise UserError(f"{path} is damaged, or is no checkpoint that `fairseq-train` wrote") from error
