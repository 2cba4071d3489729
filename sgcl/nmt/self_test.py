"""`python -m sgcl.nmt.self_test` prints, as JSON, what this interpreter can do for the model steps."""

import importlib
import json
from importlib.metadata import version
from typing import Any

from sgcl.nmt.devices import Device, gpu_fault


def abilities() -> dict[str, Any]:
    importlib.import_module("ctranslate2")
    importlib.import_module("sgcl.steps.training.train")
    import torch

    from sgcl.nmt.decoding.ct2_trial import ctranslate2_fault

    Device(0, 1).prepare_torch()
    # First, because a GPU in exclusive mode takes one process at a time.
    decoding_fault = ctranslate2_fault("ctranslate2", 1) if torch.cuda.device_count() else None
    faults = [gpu_fault(number) for number in range(max(1, torch.cuda.device_count()))]
    gpus = [torch.cuda.get_device_name(number) for number, fault in enumerate(faults) if not fault]
    if gpus and not faults[0]:
        # What a training asks of torch before its first step. An unfit version raises here.
        Device(1, 1).prepare_torch()
        torch.cuda.is_bf16_supported(including_emulation=False)
    return {
        "versions": {name: version(name) for name in ("fairseq", "torch", "ctranslate2")},
        "cuda": torch.version.cuda,
        "gpus": gpus,
        "gpu_fault": next(filter(None, faults), ""),
        "ctranslate2_fault": decoding_fault if gpus else None,
    }


if __name__ == "__main__":
    print(json.dumps(abilities()))
