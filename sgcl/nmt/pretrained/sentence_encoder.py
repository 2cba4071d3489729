"""A model of sentence-transformers, such as LaBSE. CTranslate2 runs it in int8, which is far quicker than torch."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from sgcl.config.audit import encoder_files
from sgcl.errors import UserError, one_line
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.loading import import_transformers, load_tokenizer
from sgcl.runtime.atomic import atomic_write, read_json
from sgcl.runtime.checksums import checksum, json_digest

log = logging.getLogger(__name__)
# This bounds the time of a pair.
_MOST_TOKENS = 128
_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"Tanh": np.tanh, "Identity": lambda vectors: vectors}


class SentenceEncoder:
    def __init__(self, folder: Path, cache: Path, device: Device) -> None:
        import ctranslate2

        import_transformers(cache)
        if device.gpus:
            device.require_gpus(ctranslate2.get_cuda_device_count())
        # A model of transformers alone has no list of modules, and sentence-transformers then takes the mean.
        self._takes_first, self._dense_layers = False, list[tuple]()
        for module in read_json(folder / "modules.json") if (folder / "modules.json").exists() else []:
            self._add_module(module["type"].rpartition(".")[2], folder / module["path"])
        self._tokenizer, self._batch = load_tokenizer(folder), 256 if device.gpus else 16
        self._model = ctranslate2.Encoder(
            str(_converted(folder, cache)),
            device="cuda" if device.gpus else "cpu",
            compute_type="auto",
            intra_threads=device.threads,
        )

    def embed(self, sentences: list[str]) -> np.ndarray:
        """[sentence, dimension], each of length 1."""
        tokens = self._tokenizer(sentences, truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        # Sentences of one length need no padding.
        order = np.argsort([len(ids) for ids in tokens], kind="stable")
        batches = (order[first : first + self._batch] for first in range(0, len(order), self._batch))
        vectors = np.concatenate([self._pooled([tokens[index] for index in batch]) for batch in batches])
        for weights, bias, activation in self._dense_layers:
            vectors = activation(vectors @ weights.T + bias)
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[np.argsort(order)]

    def _pooled(self, batch: list[list[int]]) -> np.ndarray:
        import ctranslate2

        output = self._model.forward_batch(batch).last_hidden_state
        states = np.array(output.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu))
        if self._takes_first:
            return states[:, 0].copy()
        return np.array([own[: len(ids)].mean(axis=0) for own, ids in zip(states, batch, strict=True)])

    def _add_module(self, kind: str, folder: Path) -> None:
        from safetensors.numpy import load_file

        if kind == "Pooling":
            config = read_json(folder / "config.json")
            self._takes_first = bool(config.get("pooling_mode_cls_token")) or config.get("pooling_mode") == "cls"
        elif kind == "Dense":
            activation = read_json(folder / "config.json")["activation_function"].rpartition(".")[2]
            if activation not in _ACTIVATIONS or not (folder / "model.safetensors").exists():
                raise UserError(f"the encoder's layer {folder} needs safetensors weights, and tanh or no activation")
            layer = load_file(folder / "model.safetensors")
            self._dense_layers.append((layer["linear.weight"], layer.get("linear.bias", 0), _ACTIVATIONS[activation]))
        elif kind not in ("Transformer", "Normalize"):
            raise UserError(f"the encoder has a module of the kind {kind}, which sgcl cannot run")


def _converted(folder: Path, cache: Path) -> Path:
    """The model in CTranslate2's form, which the cache keeps."""
    from ctranslate2.converters import TransformersConverter

    place = cache / "encoders" / json_digest([checksum(file, cache) for file in encoder_files(folder)])
    place.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{place}.lock"):
        if not place.exists():
            log.info("converting the encoder into %s; this happens once", place)
            with atomic_write(place) as aside:
                try:
                    TransformersConverter(str(folder)).convert(str(aside), quantization="int8")
                except Exception as error:  # A user's own files can fail to load in any way.
                    raise UserError(f"the encoder in {folder} cannot be loaded: {one_line(error, 200)}") from error
    return place
