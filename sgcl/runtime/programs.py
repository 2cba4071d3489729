"""What a program of the user's is started with."""

import os
from pathlib import Path

from sgcl.runtime.gpus import reserve_gpus


def program_variables(gpus: int, cache: Path) -> dict[str, str]:
    """It sees only the GPU that no training holds. Without `machine.gpus`, it is free to choose."""
    return dict(os.environ) | ({"CUDA_VISIBLE_DEVICES": ",".join(reserve_gpus(gpus, cache))} if gpus else {})
