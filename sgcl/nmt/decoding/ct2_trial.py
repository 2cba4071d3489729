"""Whether CTranslate2 can translate on this machine. Its wheel lacks code for some GPUs, and then crashes.

`python -m sgcl.nmt.decoding.ct2_trial ENGINE GPUS` translates one sentence with a tiny model of random weights.
"""

import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from sgcl.errors import UserError
from sgcl.nmt.decoding.ct2_engine import beam_search, precision_of
from sgcl.nmt.devices import Device

_WORDS, _WIDTH = ["<s>", "<pad>", "</s>", "<unk>", "a", "b", "c", "d"], 16


def ctranslate2_fault(engine: str, gpus: int) -> str | None:
    """Why CTranslate2 cannot translate, if so. It is tried in a subprocess, which a crash in CUDA would kill."""
    answer = subprocess.run([sys.executable, "-m", __name__, engine, str(gpus)], capture_output=True, text=True)
    if not answer.returncode:
        return None
    cause = "".join(answer.stderr.strip().splitlines()[-1:]) or f"exit status {answer.returncode}"
    return (
        f"CTranslate2 cannot translate on {socket.gethostname()} ({cause}), so the work after training would fail. "
        "Set `recovery.engine: fairseq` and `evaluation.engine: fairseq`, or use a node with a newer NVIDIA driver."
    )


def require_ctranslate2(engine: str, gpus: int) -> None:
    if fault := ctranslate2_fault(engine, gpus):
        # Where the GPU does not work at all, another engine is no cure.
        Device(gpus, 1).prepare_torch()
        raise UserError(fault)


def _save_model(folder: Path) -> None:
    from ctranslate2.specs import TransformerSpec

    model, rng = TransformerSpec.from_config(num_layers=1, num_heads=2), np.random.default_rng(1)

    def matrix(rows: int) -> np.ndarray:
        return rng.standard_normal((rows, _WIDTH), np.float32)

    def fill_norm(norm: Any) -> None:
        norm.gamma, norm.beta = np.ones(_WIDTH, np.float32), np.zeros(_WIDTH, np.float32)

    def fill(block: Any, *linears: tuple[Any, int]) -> None:
        fill_norm(block.layer_norm)
        for linear, matrices in linears:
            linear.weight = matrix(matrices * _WIDTH)

    for stack in (model.encoder, model.decoder):
        [layer] = stack.layer
        fill_norm(stack.layer_norm)
        # Queries, keys and values share a matrix. Cross-attention's queries have their own.
        fill(layer.self_attention, *zip(layer.self_attention.linear, (3, 1), strict=True))
        fill(layer.ffn, (layer.ffn.linear_0, 1), (layer.ffn.linear_1, 1))
    fill(layer.attention, *zip(layer.attention.linear, (1, 2, 1), strict=True))
    for part in (model.encoder.embeddings[0], model.decoder.embeddings, model.decoder.projection):
        part.weight = matrix(len(_WORDS))
    model.register_source_vocabulary(_WORDS)
    model.register_target_vocabulary(_WORDS)
    model.validate()
    model.optimize()
    model.save(str(folder))


def _translate(engine: str, gpus: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _save_model(Path(folder))
        device = Device(min(1, gpus), 1)
        search = beam_search(Path(folder), device, 1, precision_of(engine, device))
        [[translation]] = search([["a", "b", "c"]])
    assert translation, "the translation is empty"


if __name__ == "__main__":
    _translate(sys.argv[1], int(sys.argv[2]))
