"""`python -m sgcl.nmt.self_test` prints, as JSON, what this interpreter can do for the model steps."""

import importlib
import json
from importlib.metadata import version
from typing import Any


def abilities() -> dict[str, Any]:
    import ctranslate2
    import torch

    importlib.import_module("sgcl.steps.training.train")
    gpus, fault = [], ""
    try:
        torch.cuda.init()
        for number in range(min(torch.cuda.device_count(), ctranslate2.get_cuda_device_count())):
            # A GPU that this build of torch does not support fails only when a kernel runs.
            torch.ones(2, device=f"cuda:{number}").sum().item()
            gpus.append(torch.cuda.get_device_name(number))
    except (RuntimeError, AssertionError) as error:
        fault = str(error).partition("\n")[0].partition(". ")[0]
    versions = {name: version(name) for name in ("fairseq", "torch", "ctranslate2")}
    return {"versions": versions, "cuda": torch.version.cuda, "gpus": gpus, "gpu_fault": fault}


if __name__ == "__main__":
    print(json.dumps(abilities()))
