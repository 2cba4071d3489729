"""The audit's sentence encoder: its files, and a process in the model environment that runs it."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sgcl.audit.encoder import Embed
from sgcl.config.audit import Audit
from sgcl.config.machine import Machine
from sgcl.config.start import SAFETENSORS, is_on_hub, matching
from sgcl.errors import UserError
from sgcl.pretrained import hub
from sgcl.runtime.model_process import ModelProcess


@contextmanager
def started_encoder(settings: Audit, machine: Machine, gpus: int, threads: int) -> Iterator[Embed | None]:
    """It is loaded at once, so that a faulty one is refused before the audit's work."""
    if not (place := settings.encoder_place):
        yield None
        return
    cache = machine.cache_folder
    folder = hub.fetch(hub.pinned(place, cache) if is_on_hub(place) else place, cache, weights=True)
    if not ((folder / "config.json").exists() and matching(folder, SAFETENSORS)):
        raise UserError(f"the encoder {place} needs config.json and model.safetensors. A pickle could run code.")
    with ModelProcess(machine, gpus, threads, is_quiet=False) as process:
        process.ask("load_encoder", folder=folder, cache=cache)

        def embed(sentences: list[str]) -> np.ndarray:
            vectors = np.frombuffer(base64.b64decode(process.ask("embed", sentences=sentences)), np.float16)
            return vectors.reshape(len(sentences), -1).astype(np.float32)

        yield embed
