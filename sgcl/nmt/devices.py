"""The processor that a model step runs on."""

import os
import socket
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sgcl.config.machine import BFLOAT16_VARIABLE, NODES_VARIABLE
from sgcl.errors import UserError

# Before it, a checkpoint could run code although it was loaded as weights only (CVE-2025-32434).
OLDEST_TORCH = "2.6"


class Device(NamedTuple):
    gpus: int
    """The GPUs on each node."""
    threads: int

    @property
    def processor(self) -> Literal["cpu", "gpu"]:
        return "gpu" if self.gpus else "cpu"

    @property
    def decoding_tokens(self) -> int:
        """Source tokens in a batch of greedy decoding with one model."""
        return 16_000 if self.gpus else 3_000

    @property
    def training_nodes(self) -> int:
        return int(os.environ.get(NODES_VARIABLE) or 1)

    @property
    def training_precision(self) -> str:
        """The type of a new training's matrix products, by its name in torch."""
        import torch

        # Without instructions for it, bfloat16 is emulated and far slower.
        is_allowed = os.environ.get(BFLOAT16_VARIABLE)
        if self.gpus:
            return "bfloat16" if is_allowed and torch.cuda.get_device_capability()[0] >= 8 else "float16"
        return "bfloat16" if is_allowed and torch.cpu._is_avx512_bf16_supported() else "float32"

    def beam_tokens(self, beam: int, models: int) -> int:
        return self.decoding_tokens * 4 // (beam * models + 3)

    def clock(self) -> float:
        """A training's GPU-seconds, or without a GPU this process's CPU time, which other jobs do not inflate."""
        return self.training_nodes * self.gpus * time.monotonic() if self.gpus else time.process_time()

    def require_gpus(self, usable: int, fault: str = "") -> None:
        if usable < self.gpus:
            reason = f" ({fault})" if fault else ""
            raise UserError(
                f"this step needs {self.gpus} GPU(s), but {usable} can be used on {socket.gethostname()}{reason}. "
                "Change `machine.gpus`; 0 runs on the CPU."
            )

    def prepare_torch(self, gpu: int = 0) -> None:
        """torch counts GPUs even where CUDA cannot start, and fairseq would then take the CPU without a word."""
        import torch

        if torch.__version__ < OLDEST_TORCH:
            raise UserError(f"sgcl needs torch {OLDEST_TORCH} or later, and this Python has {torch.__version__}")
        torch.set_num_threads(self.threads)
        if self.gpus:
            self.require_gpus(torch.cuda.device_count())
            if fault := gpu_fault(gpu):
                self.require_gpus(gpu, fault)
            torch.cuda.set_device(gpu)
            # cuDNN's attention makes a plan for each new shape, and nearly every batch has one.
            torch.backends.cuda.enable_cudnn_sdp(False)


def gpu_fault(number: int) -> str | None:
    """Why torch cannot compute on this GPU, if it cannot."""
    import torch

    try:
        torch.cuda.init()
        major, minor = torch.cuda.get_device_capability(number)
        if not has_code_for(major, minor, built := torch.cuda.get_arch_list()):
            return f"torch {torch.__version__} has code for {', '.join(built)}, and the GPU is sm_{major}{minor}"
        ones = torch.ones(8, 8, dtype=torch.float16, device=f"cuda:{number}")
        return None if (ones @ ones).sum().item() == 512 else "a product of two matrices came out wrong"
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0].partition(". ")[0]


def has_code_for(major: int, minor: int, architectures: Sequence[str]) -> bool:
    """Machine code, `sm_`, serves later GPUs of its own major version. PTX, `compute_`, serves all later ones."""
    for name in architectures:
        kind, _, number = name.partition("_")
        if kind not in ("sm", "compute"):
            # AMD's have other names, so computing must tell.
            return True
        built_for = divmod(int(number.rstrip("af")), 10)
        if built_for <= (major, minor) and (kind == "compute" or built_for[0] == major):
            return True
    return not architectures
